"""Training a model, and then testing it beside the shipped one on people whom it did not learn from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from engine.acquisition.cached import AUTOMATIC
from engine.acquisition.given import is_usable
from engine.acquisition.localisation import Localisation
from engine.errors import Cancelled, LivError
from engine.evaluation.measures import verification
from engine.evaluation.running.scoring import acquire_tested, score_protocol
from engine.files.databases.protocol import Protocol
from engine.files.databases.reading import open_database
from engine.files.databases.samples import samples_installed
from engine.files.media.images import read_image
from engine.files.model_file import ModelFile
from engine.progress import Progress, ProgressStep, silent
from engine.systems import registry
from engine.systems.system import System
from engine.training.databases import TrainingDatabase, divide, train_on_database
from engine.training.face_fingerprints import fingerprints, matching_fingerprints
from engine.training.localiser import PARTS, Annotations, annotated_faces, train_on_annotations
from engine.vision.augmentation.annotated import AnnotatedImage
from engine.vision.localiser import Localiser
from engine.vision.scheme import pupil_distance

_FEWEST_PEOPLE, _MOST_HELD_OUT = 20, 100  # the second limits both people and pictures
_SAME_FACE = 0.5  # the largest landmark error, in pupil distances, at which a face counts as found
_HELD_OUT = "Held-out test"
YOURS, SHIPPED = "Yours", "Shipped"


@dataclass(frozen=True)
class Tested:
    model: ModelFile
    whom: str
    """Sentences on who was tested, or on why nobody was."""
    errors: dict[str, dict[str, float]] = field(default_factory=dict)
    """Fractions, by measure, for `YOURS` and, if it can be used, for `SHIPPED`."""

    @property
    def figures(self) -> dict[str, str]:
        """The card's figures from training, without those of the held-out test."""
        return {
            name: text for name, text in self.model.card.figures.items() if not name.startswith(_HELD_OUT)
        }


def train_and_test_system(
    kind: str, database: TrainingDatabase, settings: Any = None, progress: Progress = silent
) -> Tested:
    """Train a system and test it. If the test fails, the model is still returned, with the reason."""
    model = train_on_database(kind, database, settings, progress)
    systems = {YOURS: System.of(model, registry.scorer_class(kind))}
    try:
        if any(each.name == kind and each.available for each in registry.list_systems()):
            systems[SHIPPED] = registry.load_system(kind)
        for protocol, localisation in _test_protocols(database):
            if (tested := _test_systems(systems, protocol, localisation, progress)) is not None:
                return tested
    except Cancelled:
        return Tested(model, "Its test was cancelled.")
    except LivError as error:
        return Tested(model, f"It could not be tested. {error}")
    return Tested(model, "Nobody was held out of its training, so it was not tested.")


def train_and_test_part(
    kind: str, annotations: Annotations, settings: Any = None, progress: Progress = silent
) -> Tested:
    """Every tenth person is held out, or every tenth picture where nobody is named."""
    faces = [face for face in annotated_faces(annotations) if is_usable(face.points)]
    held_out = _held_out_paths(faces)
    model = train_on_annotations(kind, annotations, settings, progress, held_out)
    if not held_out:
        return Tested(
            model, f"With fewer than {_FEWEST_PEOPLE} people none is held out, so it was not tested."
        )
    faces = [face for face in faces if face.path in held_out][:_MOST_HELD_OUT]
    shipped = Localiser.shipped()
    localisers = {YOURS: PARTS[kind].fit_into(shipped, model), SHIPPED: shipped}
    try:
        distances = {
            name: _landmark_errors(localiser, faces, progress) for name, localiser in localisers.items()
        }
    except Cancelled:
        return Tested(model, "Its test was cancelled.")
    errors = {"Faces missed": {name: float(np.mean(each > _SAME_FACE)) for name, each in distances.items()}}
    if (found := np.maximum(*distances.values()) <= _SAME_FACE).any():
        errors["Landmark error, of the pupil distance"] = {
            n: float(g[found].mean()) for n, g in distances.items()
        }
    whom = f"On {len(faces)} faces that were held out of its training. The shipped model may have seen them."
    return _with_results_on_card(Tested(model, whom, errors))


def _test_protocols(database: TrainingDatabase) -> Iterator[tuple[Protocol, Localisation]]:
    """Best first: the database's eval people, its dev people, and the dev people of the sample faces."""
    _, train, dev = divide(database)
    if database.path is not None and dev:
        protocol, trained = (
            open_database(database.path, database.root, database.seed),
            {s.subject for s in train},
        )
        for name, group in reversed(list(protocol.groups.items())):
            if trained.isdisjoint(sample.subject for sample in group.samples):
                yield protocol.only(name), database.localisation
    if samples_installed():
        yield open_database(None).only("dev"), AUTOMATIC


def _test_systems(
    systems: dict[str, System], protocol: Protocol, localisation: Localisation, progress: Progress
) -> Tested | None:
    """None if the new model was trained on these faces, or they lack genuine or impostor trials."""
    ((group, listed),) = protocol.groups.items()
    faces = acquire_tested(protocol, localisation, progress)
    marks = fingerprints(faces.take([place for place in range(len(faces)) if place not in faces.failures]))
    used_for = {
        name: [purpose for purpose, which in matching_fingerprints(system.card, marks).items() if which.any()]
        for name, system in systems.items()
    }
    if "training" in used_for[YOURS]:
        return None
    errors = {}
    for name, system in systems.items():
        scores = score_protocol(system, protocol, localisation, progress=progress)[group]
        if not scores.has_both_kinds_scored:
            return None
        trials = verification.Trials.of(*scores.split())
        errors[name] = verification.eer(trials)
    people = len({sample.subject for sample in listed.samples})
    whom = [
        f"On the {people} {group} people of {protocol.name}, who took no part in its training: "
        f"{len(trials.genuine):,} true and {len(trials.impostor):,} false claims."
    ]
    whom += ["It was calibrated on them."] * bool(used_for[YOURS])
    whom += [f"The shipped model saw some of them in its {each}." for each in used_for.get(SHIPPED, ())]
    return _with_results_on_card(Tested(systems[YOURS].model, " ".join(whom), {"Equal error rate": errors}))


def _held_out_paths(faces: Sequence[AnnotatedImage]) -> set[Path]:
    people = list(dict.fromkeys(face.person or face.path for face in faces))
    chosen = set(people[9::10][:_MOST_HELD_OUT]) if len(people) >= _FEWEST_PEOPLE else set()
    return {face.path for face in faces if (face.person or face.path) in chosen}


def _landmark_errors(localiser: Localiser, faces: Sequence[AnnotatedImage], progress: Progress) -> np.ndarray:
    """The mean distance of each face's landmarks from the nearest fit, in pupil distances."""
    errors = []
    for done, face in enumerate(faces):
        progress(ProgressStep("Testing on held-out faces", done, len(faces)))
        fits = [fit.points for fit in localiser.locate(read_image(face.path))]
        distances = [
            np.nanmean(np.linalg.norm(fit - face.points, axis=1)) / pupil_distance(fit) for fit in fits
        ]
        errors.append(min(distances, default=np.inf))
    return np.array(errors)


def _with_results_on_card(tested: Tested) -> Tested:
    """The same outcome, with the test's errors added to the model's card."""
    model = tested.model
    figures = {
        f"{_HELD_OUT}: {measure.lower()}": ", ".join(
            f"{name.lower()} {error:.1%}" for name, error in errors.items()
        )
        for measure, errors in tested.errors.items()
    }
    card = replace(model.card, figures={**model.card.figures, **figures, _HELD_OUT: tested.whom})
    return replace(tested, model=replace(model, card=card))
