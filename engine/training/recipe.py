"""The procedure of training and then calibrating, shared by `liv train`, evaluations and rebuilds."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from engine.acquisition.cached import AUTOMATIC
from engine.acquisition.localisation import Localisation
from engine.errors import InputError, ModelError, StorageError
from engine.files.cache import digest
from engine.files.databases.protocol import ListedPicture
from engine.files.model_file import SUFFIX
from engine.progress import Progress, silent
from engine.systems.contract import TrainingSet
from engine.systems.registry import load_system
from engine.systems.system import System
from engine.training.calibration_trials import calibrate
from engine.training.learning import AcquiredSet, Learner, check_trainable, train_system, training_set


class HeldOut(NamedTuple):
    """People to calibrate on, who take no part in training."""

    conditions: Sequence[Sequence[ListedPicture]]
    localisation: Localisation = AUTOMATIC
    words: str = ""
    """A description of these people, for the card."""
    method: Callable[[System, Sequence[TrainingSet], Progress], System] = calibrate


@dataclass(frozen=True, eq=False)
class Trained:
    system: System
    data: AcquiredSet
    held_out: HeldOut | None = None
    """The people on whom the system was calibrated, if any."""
    held_out_people: int = 0
    refusal: str = ""
    """Why calibration failed, if it did."""


@dataclass(frozen=True)
class Recipe:
    kind: str
    settings: Any = None
    options: Sequence[str] = ()
    """The options with which the system is calibrated and returned."""
    learner: Learner | None = None
    """Replaces the scorer's `learn`."""

    def train(
        self,
        pictures: Sequence[ListedPicture],
        held_out: Iterable[HeldOut],
        localisation: Localisation = AUTOMATIC,
        progress: Progress = silent,
        checkpoints: Path | None = None,
    ) -> Trained:
        """Train on `pictures`, and calibrate on the first of `held_out` for which calibration succeeds.

        If an interrupted run left the trained model in the folder `checkpoints`, it is loaded from there.
        """
        if self.learner is None:
            check_trainable(self.kind)
        data = training_set(pictures, localisation, progress)
        system, refusal = self._learned(data, progress, checkpoints).with_options(self.options), ""
        for people in held_out:
            try:
                conditions = [training_set(each, people.localisation, progress) for each in people.conditions]
                count = sum(len(set(each.people)) for each in conditions)
                return Trained(people.method(system, conditions, progress), data, people, count)
            except InputError as error:
                refusal = str(error)
        return Trained(system, data, refusal=refusal)

    def _learned(self, data: AcquiredSet, progress: Progress, checkpoints: Path | None) -> System:
        key = digest(self.kind, self.settings, data.faces.keys, data.people)
        if checkpoint := checkpoints and checkpoints / f"{key}{SUFFIX}":
            with suppress(ModelError):
                return load_system(checkpoint)
        system = train_system(self.kind, data, self.settings, progress, self.learner)
        if checkpoint:
            with suppress(StorageError):
                system.save(checkpoint)
        return system
