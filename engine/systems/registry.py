"""Every system by name. A line here, or an entry point, puts one on every page and in every command."""

import pkgutil
import re
import threading
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from weakref import WeakValueDictionary

from engine.errors import InputError, ModelError
from engine.files.locations import cache_folder, data_folder
from engine.files.model_file import SUFFIX, Card, ModelFile, read_model
from engine.systems.contract import Option, Scorer
from engine.systems.embedder import Embedder
from engine.systems.plugins import plugin_class, plugins
from engine.systems.system import System

DEFAULT_SYSTEM = "liv-landmarks"
_loaded = WeakValueDictionary[tuple[Path, int, frozenset[str]], System]()
_loaded_lock = threading.Lock()
_reading_locks = WeakValueDictionary[Path, threading.Semaphore]()

# name: "module:class", imported when first needed
SCORERS = {
    "liv-landmarks": "engine.systems.landmarks.scorer:LandmarkScorer",
    "liv-appearance": "engine.systems.appearance.scorer:AppearanceScorer",
    "liv-pixels": "engine.systems.pixels.local:IndependentPixelScorer",
    "liv-fa": "engine.systems.pixels.factors:FactorScorer",
    "liv-plda": "engine.systems.pixels.plda:PLDAScorer",
    "liv-mog": "engine.systems.pixels.local:PatchScorer",
    "liv-mfa": "engine.systems.pixels.factors:FactorMixtureScorer",
    "liv-mplda": "engine.systems.pixels.factors:PLDAMixtureScorer",
    "liv-tied": "engine.systems.pixels.tied:TiedScorer",
    "liv-deep": "engine.systems.deep.scorer:DeepScorer",
    "bnface": "engine.systems.baselines.bnface:BNFaceScorer",
    "gmm": "engine.systems.baselines.block_models:GMMScorer",
    "hmm": "engine.systems.baselines.block_models:HMMScorer",
    "p2dhmm": "engine.systems.baselines.block_models:P2DHMMScorer",
    "eigenfaces": "engine.systems.baselines.subspace_faces:EigenfaceScorer",
    "fisherfaces": "engine.systems.baselines.subspace_faces:FisherfaceScorer",
}


@dataclass(frozen=True)
class SystemListing:
    name: str
    summary: str
    remedy: str | None
    """What makes an unavailable system available."""
    options: tuple[Option, ...]
    takes_masks: bool

    @property
    def available(self) -> bool:
        return self.remedy is None


def names() -> list[str]:
    """The names of the shipped systems, then those of other packages, which are not imported for this."""
    return [*SCORERS, *plugins(SCORERS)]


def scorer_class(name: str) -> type[Scorer]:
    if name in SCORERS:
        return pkgutil.resolve_name(SCORERS[name])
    if entry := plugins(SCORERS).get(name):
        return plugin_class(name, entry)
    raise InputError(
        f"There is no system called {name!r}. Choose a model file or one of: {', '.join(names())}."
    )


def model_path(name: str) -> Path:
    """The file that a name stands for. Another package's system may bring one, or the user trains it.

    Until then an `Embedder` has an empty, uncalibrated model.
    """
    scorer, trained = scorer_class(name), data_folder() / "systems" / f"{name}{SUFFIX}"
    if name in SCORERS or (scorer.model_path(name).is_file() and not trained.is_file()):
        return scorer.model_path(name)
    if trained.is_file() or not issubclass(scorer, Embedder):
        return trained
    empty = cache_folder() / "systems" / f"{name}-{scorer.features_version}{SUFFIX}"
    if not empty.is_file():
        ModelFile(name, {}, asdict(scorer.Settings()), Card(scorer.summary)).save(empty)
    return empty


def list_systems() -> list[SystemListing]:
    """Every system, available or not."""
    classes = {name: scorer_class(name) for name in names()}
    return [
        SystemListing(name, each.summary, _remedy(name), each.offered_options, each.takes_masks)
        for name, each in classes.items()
    ]


def load_system(system: str | Path = DEFAULT_SYSTEM) -> System:
    """Load a recognition system by name, or from a model file.

    Parameters
    ----------
    system : str or Path
        A name that `liv systems` lists, or the path of a model file. Options follow, as in "liv-plda+mask".

    Returns
    -------
    System
        An immutable system, which threads may share. Its `describe` turns a face into features, and its
        `compare` scores them.

    Raises
    ------
    InputError
        If the name or an option is unknown.
    ModelError
        If the system is not available, or its model file cannot be used.

    Examples
    --------
    >>> from engine import FaceImage, Localiser, load_system, read_image, sample_folder
    >>> system, localiser = load_system("liv-landmarks"), Localiser.shipped()
    >>> def features(name):
    ...     image = read_image(sample_folder() / name)
    ...     return system.describe(FaceImage.cut(image, localiser.locate(image)[0].points))
    >>> bool(system.compare(features("s3/1.pgm"), features("s3/2.pgm")).llr[0] > 0)
    True
    """
    source, options = _split_options(str(system))
    if source in SCORERS or source in names() or not (Path(source).is_file() or source.endswith(SUFFIX)):
        if remedy := _remedy(source):
            raise ModelError(f"{source} is not available. {remedy}")
        path = model_path(source)
    else:
        path = Path(source)
    changed = path.stat().st_mtime_ns if path.is_file() else 0
    return _load_cached(path.resolve(), changed, frozenset(options))


def loaded_systems() -> list[System]:
    """The systems in memory. A system is not read again while anything refers to it."""
    with _loaded_lock:
        return list(_loaded.values())


def _split_options(text: str) -> tuple[str, list[str]]:
    match = re.fullmatch(r"(.+?)((?:\+[a-z-]+)*)", text, re.DOTALL)
    if match is None or Path(text).is_file():
        return text, []
    return match[1], match[2].split("+")[1:]


def _remedy(name: str) -> str | None:
    if missing := scorer_class(name).missing_requirement():
        return missing
    if issubclass(scorer_class(name), Embedder) or (path := model_path(name)).is_file():
        return None
    if name not in SCORERS:
        return f'Train it first: liv train {name} DATABASE --out "{path}"'
    return "Its model file is missing: install LIV Studio again."


@lru_cache(maxsize=2)  # a system takes up to 110 MB
def _load_cached(path: Path, changed: int, options: frozenset[str]) -> System:
    """Systems of one file share its model, whatever their options, and however many threads ask at once."""
    key = path, changed, options
    with _loaded_lock:
        reading = _reading_locks.setdefault(path, threading.Semaphore())
    with reading:
        with _loaded_lock:
            same_file = {other[2]: system for other, system in _loaded.items() if other[:2] == key[:2]}
        system = same_file.get(options) or next(iter(same_file.values()), None) or _read(path)
        with _loaded_lock:
            return _loaded.setdefault(key, system.with_options(options))


def _read(path: Path) -> System:
    model = read_model(path)
    if model.kind not in SCORERS and model.kind not in names():
        raise ModelError(
            f"{path} holds a {model.kind!r} model, which is no recognition system of this version. "
            "If it comes from another package, install that."
        )
    try:
        return System.of(model, _scorer_class_of(model))
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from error


def _scorer_class_of(model: ModelFile) -> type[Scorer]:
    if model.kind == "liv-landmarks" and "code_basis" in model.arrays:  # a model of format 1
        return pkgutil.resolve_name("engine.systems.old_landmarks:LbpScorer")
    return scorer_class(model.kind)
