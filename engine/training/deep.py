"""Getting weights for `liv-deep`, and learning the PLDA and calibration that belong to them."""

import bz2
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np

from engine.errors import InputError, ModelError
from engine.files.atomic import write_bytes
from engine.files.databases.protocol import ListedPicture
from engine.files.downloads import fetch
from engine.files.guard import note_inputs
from engine.files.locations import cache_folder
from engine.files.model_file import Card, ModelFile, read_model
from engine.progress import Progress, ProgressStep, silent
from engine.systems.deep.published import Published
from engine.systems.deep.scorer import DeepScorer, DeepSettings, unlearned_arrays
from engine.systems.deep.weights import (
    DLIB_RESNET,
    SYSTEM,
    Chosen,
    Weights,
    chosen,
    require_chosen,
    save_choice,
)
from engine.systems.system import System
from engine.training.databases import TrainingDatabase, train_on_database
from engine.training.deep_data import train_on_best
from engine.training.recipe import Recipe
from engine.vision.features.dlib_file import is_dlib_network
from engine.vision.features.networks import Convention, read_convention

LARGEST_BYTES = 1 << 30
# a file of this size with another checksum is corrupt, which parsing would not detect
_RESNET_BYTES = 22_466_066
_PICTURES_EACH = 3  # further studio pictures of a person add little to an embedding's covariances
_WHAT_RUNS = "Choose an ONNX face model that takes 112x112 colour pictures, or dlib's ResNet."
RESNET_TERMS = (
    "For dlib_face_recognition_resnet_model_v1, which Davis King trained and released into the public "
    "domain. This file holds none of its weights."
)


class UnclearConvention(InputError):
    """The pixel range that an ONNX network expects cannot be inferred, so the user has to give it."""


@dataclass(frozen=True)
class Status:
    """The weights that `liv-deep` currently uses, and the state of their model."""

    chosen: Chosen | None
    remedy: str | None
    """What would make the system available, if it is not."""
    calibrated: bool = False
    facts: tuple[str, ...] = ()
    """How its PLDA and calibration were learned."""

    @property
    def can_learn(self) -> bool:
        return self.chosen is not None and self.remedy is None and self.chosen.weights != DLIB_RESNET


def status() -> Status:
    choice, remedy = chosen(), DeepScorer.missing_requirement()
    if choice is None or remedy is not None:
        return Status(choice, remedy)
    try:
        system = System.of(read_model(choice.weights.model_path, SYSTEM), DeepScorer)
    except ModelError as error:
        return Status(choice, None, facts=(str(error),))
    return Status(choice, None, system.calibrated, tuple(system.card.data))


def choose_weights(path: Path, convention: Convention | None = None, progress: Progress = silent) -> Status:
    """Make `liv-deep` use the network in this file. If the network cannot be run, nothing changes."""
    progress(ProgressStep("Checking the weights", 0, 0))
    weights, length = _adopt(path, convention)
    progress(ProgressStep("Checking the weights", 1, 1))
    if weights != DLIB_RESNET and not weights.model_path.is_file():
        card = Card(
            DeepScorer.summary, ["Nothing is learned yet: pairs of faces are ranked by their cosine."]
        )
        ModelFile(SYSTEM, unlearned_arrays(weights, length), asdict(DeepSettings()), card).save(
            weights.model_path
        )
    save_choice(Chosen(weights, path.name))
    return status()


def download_weights(published: Published, progress: Progress = silent) -> Status:
    """Fetch a published network, check it and choose it."""
    target, stage = cache_folder() / "downloads" / published.url.rpartition("/")[2], "Downloading, kB"
    progress(ProgressStep("Connecting", 0, 0))
    fetch(
        published.url,
        published.sha256,
        target,
        lambda done, total: progress(ProgressStep(stage, done // 1000, total // 1000)),
    )
    result = choose_weights(target, published.convention, progress)
    with suppress(OSError):
        target.unlink()
    return result


def learn_weights_model(
    source: TrainingDatabase | str | None = None, gallery: Path | None = None, progress: Progress = silent
) -> Status:
    """Train a PLDA for the chosen weights, calibrate it on other people, and save it.

    `source` is a database, a name in `deep_data.SOURCES`, or None for the best installed public database.
    """
    weights = require_chosen().weights
    if weights == DLIB_RESNET:
        raise InputError(
            "These weights come with their PLDA and calibration. "
            "For a model of your own, use the Models page or `liv train liv-deep`."
        )
    if isinstance(source, TrainingDatabase):
        model = train_on_database(SYSTEM, source, progress=progress)
    else:
        model = train_on_best(gallery, source, progress)
    model.save(weights.model_path)
    return status()


def resnet_recipe(weights_file: Path) -> Recipe:
    """The recipe of the shipped model, which uses dlib's ResNet whichever weights the user has chosen."""
    weights, _ = _adopt(weights_file, None)
    if weights != DLIB_RESNET:
        raise InputError(
            f"{weights_file} is another network. Give dlib_face_recognition_resnet_model_v1.dat."
        )
    return Recipe(SYSTEM, DeepSettings(second_opinion=True), learner=partial(DeepScorer.learn_for, weights))


def a_few_each(pictures: Sequence[ListedPicture]) -> list[ListedPicture]:
    people: dict[str, list[ListedPicture]] = defaultdict(list)
    for index in np.random.default_rng(0).permutation(len(pictures)):
        people[pictures[index].subject].append(pictures[index])
    return [picture for shuffled in people.values() for picture in shuffled[:_PICTURES_EACH]]


def _adopt(path: Path, convention: Convention | None) -> tuple[Weights, int]:
    """Store a copy of the weights if they run. Returns them with the length of their embedding."""
    content = _content(path)
    sha256 = hashlib.sha256(content).hexdigest()
    weights = Weights(_convention(path, content, sha256, convention), sha256)
    known = weights.path.is_file()
    write_bytes(weights.path, content)
    try:
        return weights, weights.network().length()
    except ModelError as error:
        if not known:
            weights.path.unlink(missing_ok=True)
        raise ModelError(f"{path}: {error} {_WHAT_RUNS}") from error


def _convention(path: Path, content: bytes, sha256: str, given: Convention | None) -> Convention:
    """The input convention: as given, else as read from the network, else as previously used."""
    altered = is_dlib_network(content) and len(content) == _RESNET_BYTES and sha256 != DLIB_RESNET.sha256
    if altered and given is not Convention.DLIB:
        raise ModelError(
            f"{path} has the size of dlib's published ResNet but not its checksum, so it is damaged. "
            "Download it again. If it is a network that you trained yourself, give `--convention dlib`."
        )
    if given is not None and not is_dlib_network(content):
        return given
    try:
        if inferred := read_convention(content):
            return inferred
    except ModelError as error:
        raise ModelError(f"{path}: {error} {_WHAT_RUNS}") from error
    used = [each for each in Convention if Weights(each, sha256).model_path.is_file()]
    if len(used) != 1:
        raise UnclearConvention(
            f"{path} does not show which range of pixel values and order of colours it expects, and the "
            "wrong ones cost accuracy. Look them up in its publisher's example code."
        )
    return used[0]


def _content(path: Path) -> bytes:
    """The bytes of a weights file. A `.bz2` file, as dlib publishes them, is decompressed."""
    note_inputs(path)
    try:
        with bz2.open(path) if path.suffix.lower() == ".bz2" else path.open("rb") as file:
            content = b"" if path.stat().st_size > LARGEST_BYTES else file.read(LARGEST_BYTES + 1)
    except (OSError, EOFError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}. Check the path, or download it again.") from error
    if not 0 < len(content) <= LARGEST_BYTES:
        raise InputError(
            f"{path} is empty or larger than 1 GB, so it is not a face network. Choose another file."
        )
    return content
