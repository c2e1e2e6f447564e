"""The experiments of the BNFace paper: every system learns from one training list and takes the same trials.

Scores are raw, as in the paper's Equation 6. Calibration would not change an error rate by itself.
"""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from engine import __version__
from engine.acquisition.cached import AUTOMATIC
from engine.acquisition.localisation import Localisation, LocalisationMode
from engine.errors import InputError, NoFaceError, StorageError
from engine.evaluation.results.analysis import Analysis, analyse
from engine.evaluation.results.result import Result
from engine.evaluation.results.saved_runs import SUFFIX, read_run, save_run
from engine.evaluation.running.scoring import acquire_tested, score_protocol
from engine.files import cache
from engine.files.cache import Cache, digest
from engine.files.databases.protocol import Protocol, name_some
from engine.progress import Progress, silent
from engine.systems.capabilities import AdaptsClients
from engine.systems.registry import scorer_class
from engine.systems.system import System
from engine.training.catalogue import make_settings
from engine.training.learning import train_system, training_set
from engine.vision.face import FaceImage

BASELINES = ("eigenfaces", "fisherfaces", "gmm", "hmm", "p2dhmm")
BNFACE = "bnface"
SYSTEMS = (*BASELINES, BNFACE)
WITHOUT_TOP_NODES = "bnface, no top nodes"
_TIMED_PEOPLE = 10
_CHECKPOINTS = "resume-experiments"

Value = TypeVar("Value")


class Crop(StrEnum):
    """The source of the landmarks that register the faces, in training, enrolment and test alike."""

    SHAPE_MODEL = "shape-model"
    DETECTOR = "detector-eyes"
    MANUAL = "manual"


@dataclass(frozen=True)
class Study:
    protocols: Sequence[Protocol]
    """The first one's training list trains every system."""
    landmarks: Path | None = None
    """Manual landmarks of the first protocol, and of any other that they cover."""
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By system: values that replace the defaults."""


@dataclass(frozen=True)
class Cost:
    """A system's size, and its times in seconds of one core.

    The times of adaptation and of a claim include feature extraction, but not localisation.
    """

    training: float
    adaptation: float
    claim: float
    parameters: int
    client_parameters: int | None
    """None for a system that adapts no model."""


@dataclass(eq=False)
class Findings:
    study: Study
    analyses: dict[tuple[Crop, str], dict[str, Analysis]] = field(default_factory=dict)
    """By crop and protocol, then by system."""
    costs: dict[str, Cost] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    """The reason for each picture that gave no face under some crop, by its path."""

    def as_in_the_paper(self, protocol: str) -> dict[str, Analysis]:
        """The baselines cropped from the detector's eyes, and BNFace on the shape model's landmarks."""
        return {**self.analyses[Crop.DETECTOR, protocol], BNFACE: self.by_default(protocol)[BNFACE]}

    def by_default(self, protocol: str) -> dict[str, Analysis]:
        return {name: self.analyses[Crop.SHAPE_MODEL, protocol][name] for name in SYSTEMS}


def run_experiments(study: Study, progress: Progress = silent) -> Findings:
    """After a cancellation or a crash, the same study goes on from the last system that it finished."""
    recipes = _recipes(study)
    _check(study.protocols)
    crops = {Crop.SHAPE_MODEL: AUTOMATIC, Crop.DETECTOR: Localisation(LocalisationMode.EYES)}
    if study.landmarks is not None:
        crops = {Crop.MANUAL: Localisation(LocalisationMode.GIVEN, study.landmarks), **crops}
    findings, checkpoints = Findings(study), Cache.named(_CHECKPOINTS)
    for crop, localisation in crops.items():
        experiment = _CropExperiment(study.protocols, localisation, checkpoints, progress)
        findings.failures |= experiment.failures
        for name in {Crop.SHAPE_MODEL: tuple(recipes), Crop.DETECTOR: BASELINES, Crop.MANUAL: SYSTEMS}[crop]:
            results, cost = experiment.measure(name, *recipes[name])
            for protocol, result in zip(experiment.protocols, results, strict=True):
                findings.analyses.setdefault((crop, protocol.name), {})[name] = analyse(result)
            if crop == Crop.SHAPE_MODEL:
                findings.costs[name] = cost
    return findings


def forget_checkpoints() -> None:
    """Delete the checkpoints, so that the next study measures afresh. Call it after saving the findings."""
    Cache.named(_CHECKPOINTS).clear()
    cache.trim()


def _recipes(study: Study) -> dict[str, tuple[str, Any]]:
    if unknown := set(study.settings).difference(SYSTEMS):
        raise InputError(f"{min(unknown)!r} is not one of the paper's systems: {', '.join(SYSTEMS)}.")
    recipes = {name: (name, make_settings(name, study.settings.get(name, {}))) for name in SYSTEMS}
    unrelated = make_settings(BNFACE, {**study.settings.get(BNFACE, {}), "top_states": 1})
    return {**recipes, WITHOUT_TOP_NODES: (BNFACE, unrelated)}


def _check(protocols: Sequence[Protocol]) -> None:
    if len({protocol.name for protocol in protocols}) < len(protocols):
        raise InputError("Two of the databases have the same name. Give each once, or rename a folder.")
    trained = {sample.path.resolve() for sample in protocols[0].train}
    for protocol in protocols:
        protocol.check(training=protocol is protocols[0])
        tested = (sample for group in protocol.groups.values() for sample in group.samples)
        if both := [sample.key for sample in tested if sample.path.resolve() in trained]:
            raise InputError(
                f"{protocol.name} tests on pictures that {protocols[0].name} trains on: {name_some(both)}. "
                "Leave that database out."
            )


class _CropExperiment:
    """The training set and the protocols under one kind of registration."""

    def __init__(
        self,
        protocols: Sequence[Protocol],
        localisation: Localisation,
        checkpoints: Cache,
        progress: Progress,
    ) -> None:
        self._localisation, self._checkpoints, self._progress = localisation, checkpoints, progress
        self._data = training_set(protocols[0].train, localisation, progress)
        self.failures = dict(self._data.failures)
        self._key = digest(__version__, self._data.faces.keys, self._data.people)
        self.protocols: list[Protocol] = []
        tested = []
        for protocol in protocols:
            try:
                faces = acquire_tested(protocol, localisation, progress)
            except NoFaceError:
                if localisation.mode == LocalisationMode.GIVEN and self.protocols:
                    continue  # the manual landmarks need cover only the first database
                raise
            self.protocols.append(protocol)
            tested.append(faces)
            self.failures |= faces.reasons
            self._key = digest(self._key, protocol.name, protocol.groups, faces.keys)
        self._faces = tested[0]

    def measure(self, name: str, kind: str, settings: Any) -> tuple[list[Result], Cost]:
        """Train a system, and score each protocol with it."""
        key = digest(self._key, name, settings, scorer_class(kind).features_version)
        run = self._checkpoints.folder / f"{key}{SUFFIX}"
        if checkpoint := self._checkpoints.get(key):
            with suppress(InputError):
                return read_run(run), Cost(*json.loads(str(checkpoint["cost"])))
        with threadpool_limits(1):  # so that this thread's CPU time includes all the work
            system, seconds = _timed(partial(train_system, kind, self._data, settings, self._progress))
            cost = self._cost(system, seconds)
        results = [self._result(name, system, protocol) for protocol in self.protocols]
        with suppress(StorageError):
            save_run(run, results)
        self._checkpoints.put(key, {"cost": np.array(json.dumps(astuple(cost)))})
        return results, cost

    def _result(self, name: str, system: System, protocol: Protocol) -> Result:
        record = {
            "Protocol": protocol.name,
            "Localisation": str(self._localisation),
            "Model": f"{system.name}, {system.model.fingerprint}",
            "Settings": ", ".join(f"{setting}={value}" for setting, value in system.model.settings.items()),
            "Training": f"{len(self._data.faces)} faces of {len(set(self._data.people))} people",
            "Version": f"LIV Studio {__version__}",
        }
        groups = score_protocol(system, protocol, self._localisation, progress=self._progress)
        return Result(name, groups, record, protocol.notes, calibrated=False)

    def _cost(self, system: System, training: float) -> Cost:
        def enrol(faces: Sequence[FaceImage]) -> Any:
            return system.stack([system.enrol(np.array([system.describe(face) for face in faces]))])

        def claim(person: Any, face: FaceImage) -> None:
            system.score(person, system.describe(face))

        adaptations, claims = [], []
        for template in self.protocols[0].groups["dev"].enrolled:
            acquired = (self._faces[self._faces.paths.index(sample.path)] for sample in template.samples)
            if faces := [face for face in acquired if face is not None]:
                person, seconds = _timed(partial(enrol, faces))
                adaptations.append(seconds)
                claims.append(_timed(partial(claim, person, faces[0]))[1])
            if len(claims) == _TIMED_PEOPLE:
                break
        times = float(np.median(adaptations)), float(np.median(claims))
        adapted = system.scorer.client_parameter_count if isinstance(system.scorer, AdaptsClients) else None
        return Cost(training, *times, system.scorer.parameter_count, adapted)


def _timed(work: Callable[[], Value]) -> tuple[Value, float]:
    start = time.thread_time()
    return work(), time.thread_time() - start
