"""Finding the faces in many picture files. The faces are cached on disk, and loaded only when used."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.acquisition.localisation import Localisation, LocalisationMode, perturbed
from engine.errors import InputError, NoFaceError, StorageError, as_file_failure
from engine.files.cache import Cache, Entry, digest
from engine.files.guard import note_inputs
from engine.files.media.images import decode_image
from engine.parallel import map_in_order
from engine.progress import Progress, silent
from engine.vision.face import FaceImage

AUTOMATIC = Localisation()


class _Outcome(NamedTuple):
    """The cache key of one picture's face, with the reason for a failure or the counts of `TakenFace`."""

    key: str
    failure: str | None = None
    among: int = 0
    turns: int = 0


class _Acquirer:
    """Finds the face in a picture, through a cache keyed by the file's content and the localiser."""

    def __init__(self, localisation: Localisation) -> None:
        self.localisation = localisation
        self._source = localisation.source()
        self._cache = Cache.named("faces")

    def __reduce__(self) -> tuple[Any, ...]:
        return _Acquirer, (self.localisation,)

    def attempt(self, path: Path) -> _Outcome:
        try:
            key, entry = self._entry(path)
        except Exception as error:
            return _Outcome("", str(as_file_failure(error)))
        if "failure" in entry:
            return _Outcome(key, str(entry["failure"]))
        return _Outcome(key, None, int(entry["among"]), int(entry["turns"]))

    def load(self, path: Path, key: str) -> FaceImage:
        entry = self._cache.get(key) or self._entry(path)[1]
        if "failure" in entry:
            raise StorageError(f"{path} changed during the run. Run it again.")
        localisation = self.localisation
        face = FaceImage(
            entry["image"], entry["points"], aligned=localisation.mode == LocalisationMode.ALIGNED
        )
        return (
            perturbed(face, localisation.perturbation, localisation.seed)
            if localisation.perturbation
            else face
        )

    def _entry(self, path: Path) -> tuple[str, Entry]:
        note_inputs(path)
        try:
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
        localisation = self.localisation
        key = digest(
            content, str(localisation.mode), str(localisation.rule(path)), self._source.fingerprint(path)
        )
        entry = self._cache.get(key)
        if entry is None:
            try:
                face, among, turns = self._source.face(path, decode_image(content, str(path)))
                entry = {
                    "image": face.image,
                    "points": face.points,
                    "among": np.array(among),
                    "turns": np.array(turns),
                }
            except NoFaceError as error:
                entry = {"failure": np.array(str(error))}
            self._cache.put(key, entry)
        return key, entry


@dataclass(frozen=True, eq=False)
class Faces(Sequence[Any]):
    """For each path a `FaceImage`, read when it is asked for, or None for a failure to acquire."""

    paths: tuple[Path, ...]
    _outcomes: tuple[_Outcome, ...]
    _acquirer: _Acquirer

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(outcome.key for outcome in self._outcomes)

    @cached_property
    def failures(self) -> Mapping[int, str]:
        """The reason for each failure to acquire, by index in `paths`."""
        return {place: each.failure for place, each in enumerate(self._outcomes) if each.failure is not None}

    @property
    def reasons(self) -> dict[str, str]:
        """The reason for each failure to acquire, by path."""
        return {str(self.paths[place]): reason for place, reason in self.failures.items()}

    @property
    def several(self) -> int:
        """How many of the pictures have more than one face."""
        return sum(outcome.among > 1 for outcome in self._outcomes)

    @property
    def rule(self) -> str:
        """The rule that chose among several faces: "largest", "central", or both joined by "or"."""
        rules = sorted(set(map(self._acquirer.localisation.rule, self.paths)))
        return " or ".join(rules)

    @property
    def notes(self) -> list[str]:
        """Notes on how many pictures had several faces, and how many had to be turned upright."""
        turned = sum(outcome.turns > 0 for outcome in self._outcomes)
        counted = (
            (self.several, f"had several faces, of which the {self.rule} was taken"),
            (turned, "had to be turned to show a face"),
        )
        return [f"{count} of {len(self)} pictures {what}." for count, what in counted if count]

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, place: Any) -> Any:
        places = range(len(self))[place]
        if isinstance(places, range):
            return self.take(places)
        return None if places in self.failures else self._acquirer.load(self.paths[places], self.keys[places])

    def take(self, places: Sequence[int]) -> "Faces":
        paths = tuple(self.paths[place] for place in places)
        return replace(self, paths=paths, _outcomes=tuple(self._outcomes[place] for place in places))


def acquire(
    paths: Sequence[Path], localisation: Localisation = AUTOMATIC, progress: Progress = silent
) -> Faces:
    """Find the face of each picture, on every core. An unreadable picture is a failure to acquire."""
    acquirer = _Acquirer(localisation)
    outcomes = map_in_order(acquirer.attempt, paths, "Finding faces", progress)
    return Faces(tuple(paths), tuple(outcomes), acquirer)


def require_some(faces: Faces) -> None:
    """Raise `NoFaceError` if every picture was a failure to acquire."""
    if len(faces.failures) == len(faces) > 0:
        raise NoFaceError(
            f"None of the {len(faces)} pictures gave a face. {faces.paths[0]}: {faces.failures[0]} "
            "Check the localisation: pictures that are cropped faces already are evaluated as aligned."
        )
