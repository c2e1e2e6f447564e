"""The systems that the user can choose from: those that ship, their options, and trained models."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from engine.errors import LivError
from engine.files.model_file import SUFFIX, read_model
from engine.recognition.decision import DEFAULT_TOLERANCE, Tolerance
from engine.systems import registry
from engine.systems.capabilities import NeedsWeights
from engine.systems.conditions import Condition
from engine.systems.contract import Option, Scorer
from engine.vision.registration import as_aligned
from liv_gui.state.notices import Notices
from liv_gui.workers.worker import Worker

if TYPE_CHECKING:
    from engine.vision.localiser import Localiser

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SystemChoice:
    name: str
    """The name that `load_system` takes, with any options."""
    scorer_class: type[Scorer]
    summary: str
    remedy: str | None = None
    """What the user must do to make the system available. None if it is available."""
    options: tuple[Option, ...] = ()
    """The options that are switched on."""

    @property
    def base(self) -> str:
        """The name without the options."""
        return self.name.removesuffix("".join(f"+{option.name}" for option in self.options))

    @property
    def lacks_weights(self) -> bool:
        return self.remedy is not None and issubclass(self.scorer_class, NeedsWeights)

    @property
    def title(self) -> str:
        state = " (download)" if self.lacks_weights else " (unavailable)" if self.remedy else ""
        return system_title(self.name) + state


def system_title(name: str) -> str:
    """A system's name as it is shown: a trained model goes by its file's name."""
    return Path(name).name.replace(SUFFIX, "")


class Assumptions(NamedTuple):
    """The settings of the Live page that a verdict depends on, besides the system."""

    prior: float = 0.5
    tolerance: Tolerance = DEFAULT_TOLERANCE
    condition: Condition = Condition.AUTO
    adapting: bool = False


class Systems(QObject):
    changed = Signal()
    assumed = Signal()
    listed = Signal()
    weights_wanted = Signal()

    def __init__(self, parent: QObject, notices: Notices) -> None:
        super().__init__(parent)
        self.current = registry.DEFAULT_SYSTEM
        self.assumptions = Assumptions()
        self.choices: list[SystemChoice] = []
        self._notices, self._held = notices, False
        self._added_models: list[Path] = []
        self._awaited: tuple[str, Callable[[], object]] | None = None
        self._lister = Worker(self, notices.report)

    def choose(self, name: str) -> None:
        if name != self.current:
            self.current = name
            self.changed.emit()

    def assume(self, assumptions: Assumptions) -> None:
        if assumptions != self.assumptions:
            self.assumptions = assumptions
            self.assumed.emit()

    def find(self, name: str) -> SystemChoice | None:
        return next((choice for choice in self.choices if choice.name == name), None)

    def name_of(self, title: str) -> str:
        return next((each.name for each in self.choices if system_title(each.name) == title), title)

    def check(self, name: str, then: Callable[[], object] = lambda: None) -> bool:
        """Whether a system can be used. If not, the user is told why, or offered the weights that it lacks.

        `then` is called once the weights have arrived, to finish what the user began.
        """
        if (choice := self.find(name)) is None or choice.remedy is None:
            return True
        if choice.lacks_weights:
            self._awaited = name, then
            self.weights_wanted.emit()
        else:
            self._notices.notify(f"{name} is not available. {choice.remedy}", "warning")
        return False

    @property
    def awaits_weights(self) -> bool:
        return self._awaited is not None

    def stop_awaiting(self) -> None:
        self._awaited = None

    def add_model(self, path: Path) -> None:
        self._added_models.append(path)
        self.refresh()

    def refresh(self) -> None:
        """List the systems again. `listed` follows."""
        self._lister.submit(_list_choices, tuple(self._added_models), done=self._take)

    @property
    def listing(self) -> bool:
        return self._lister.busy

    def list_once(self) -> None:
        if not self.choices and not self._held:
            self.refresh()

    def hold(self, held: bool) -> None:
        """While held, the first listing waits. The localiser loads first, since the user needs it sooner."""
        self._held = held
        self.list_once()

    def warm_up(self, localiser: "Localiser", name: str = "") -> None:
        """For worker threads: load a system, by default the current one, and compile its kernels."""
        blank = as_aligned(np.full((70, 70, 3), 128, np.uint8), localiser.mean_shape)
        registry.load_system(name or self.current).warm_up(blank)

    def _take(self, choices: list[SystemChoice]) -> None:
        self.choices = choices
        self.listed.emit()
        if self._awaited and (choice := self.find(self._awaited[0])) and choice.remedy is None:
            then, self._awaited = self._awaited[1], None
            then()


def _list_choices(added_models: Iterable[Path]) -> list[SystemChoice]:
    """List the choices. This imports every system, so call it on a worker thread."""
    from engine.training.catalogue import user_models

    choices = []
    for listing in registry.list_systems():
        scorer_class = registry.scorer_class(listing.name)
        choices.append(SystemChoice(listing.name, scorer_class, listing.summary, listing.remedy))
        if listing.available:
            choices += _with_options(listing.name, scorer_class)
    for path in dict.fromkeys([*user_models(), *added_models]):
        try:
            kind = read_model(path).kind
        except LivError as error:
            _log.warning("Not listed: %s", error)
            continue
        if kind in registry.names():
            choices.append(
                SystemChoice(str(path), registry.scorer_class(kind), f"Your own {kind} model, {path}")
            )
    return choices


def _with_options(name: str, scorer_class: type[Scorer]) -> list[SystemChoice]:
    """A choice for each option alone, and then for each combination of options."""
    offered = sorted(scorer_class.offered_options, key=lambda option: option.name)
    return [
        SystemChoice(
            "+".join([name, *(option.name for option in options)]),
            scorer_class,
            " ".join(f"{option.label}. {option.explanation}" for option in options),
            options=options,
        )
        for count in range(1, len(offered) + 1)
        for options in combinations(offered, count)
    ]
