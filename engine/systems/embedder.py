"""The short way for a user's package to supply a system: a face to a vector."""

import inspect
import zlib
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats, Pixels
from engine.errors import LivError, ModelError
from engine.files.model_file import Arrays
from engine.norms import unit_length
from engine.progress import Progress
from engine.settings import setting
from engine.systems.contract import RawScores, Scorer, TrainingSet
from engine.vision.face import FaceImage
from engine.vision.registration import Window, register

_PUPIL_DISTANCE, _EYE_ROW = 0.315, 0.46  # as shares of the side, as networks of the ArcFace kind expect


@dataclass(frozen=True)
class EmbedderSettings:
    seed: int = setting(0, "Decides which people calibrate the model.", 0)


class Embedder(Scorer[Floats, Sequence[Floats]]):
    """The base class for a system in another package, which turns a face into a vector.

    A subclass defines `summary` and `embed`, and `compare` if the cosine does not suit. It is created without
    arguments, and several threads may call it at once. Training learns only its calibration. An entry point
    in the group "liv_studio.systems" makes it available by name.

    Attributes
    ----------
    summary : str
        One sentence for the lists of systems.
    version : object
        Change it when the weights change, so that cached vectors are computed again. Editing the subclass's
        file has the same effect.

    Examples
    --------
    >>> from engine import Embedder, FaceImage, Localiser, read_image, sample_folder
    >>> class Thumbnails(Embedder):
    ...     summary = "The correlation of two small grey faces."
    ...
    ...     def embed(self, face):
    ...         grey = self.aligned(face, 32).mean(axis=2).ravel()
    ...         return grey - grey.mean()
    >>> image = read_image(sample_folder() / "s3" / "1.pgm")
    >>> face = FaceImage.cut(image, Localiser.shipped().locate(image)[0].points)
    >>> Thumbnails().embed(face).shape
    (1024,)
    """

    Settings = EmbedderSettings
    version: ClassVar[object] = 1

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        source = b""
        with suppress(OSError, TypeError):  # a class that was typed at a prompt has no file
            source = Path(inspect.getfile(cls)).read_bytes()
        cls.features_version = zlib.crc32(source + f"{cls.version} {cls.features_version}".encode())

    @abstractmethod
    def embed(self, face: FaceImage) -> ArrayLike:
        """Turn a face into a vector.

        Parameters
        ----------
        face : FaceImage
            Its `image` is RGB, and its `points` are the (68, 2) landmarks.

        Returns
        -------
        array_like
            Finite numbers, as many for every face. They are flattened to shape (d,).
        """

    def compare(self, enrolled: Floats, probe: Floats) -> float:
        """Score one person's vectors against a probe's. By default, the cosine of the mean unit vectors.

        Parameters
        ----------
        enrolled : ndarray of shape (n, d)
        probe : ndarray of shape (k, d)

        Returns
        -------
        float
            A finite similarity: higher is more alike.
        """
        first, second = (unit_length(unit_length(rows).mean(axis=0)) for rows in (enrolled, probe))
        return float(first @ second)

    @staticmethod
    def aligned(face: FaceImage, size: int = 112) -> Pixels:
        """The face upright, as (size, size, 3) RGB, with its pupils level."""
        return register(face, Window(size, size, _PUPIL_DISTANCE * size, _EYE_ROW * size))

    @classmethod
    def learn(cls, data: TrainingSet, settings: Any, progress: Progress) -> Arrays:
        return {}

    @classmethod
    def load(cls, arrays: Arrays, settings: Any) -> Self:
        with _as_model_error(cls, "__init__"):
            return cls()

    def extract(self, face: FaceImage) -> Floats:
        with _as_model_error(type(self), "embed"):
            vector = np.asarray(self.embed(face), np.float32).ravel()
            if not vector.size or not np.isfinite(vector).all():
                raise ValueError("its vector is empty, or not finite")
            if self.__dict__.setdefault("_vector_length", vector.size) != vector.size:
                raise ValueError("its vectors differ in length")
        return vector

    def enrol(self, features: Floats) -> Floats:
        return features

    def stack(self, templates: Sequence[Floats]) -> Sequence[Floats]:
        return templates

    def score(self, people: Sequence[Floats], probe: Floats) -> RawScores:
        with _as_model_error(type(self), "compare"):
            scores = np.array([float(self.compare(person, probe)) for person in people])
            if not np.isfinite(scores).all():
                raise ValueError("its score is not finite")
        return RawScores(scores)

    @property
    def parameter_count(self) -> int:
        return 0


@contextmanager
def _as_model_error(owner: type, method: str) -> Iterator[None]:
    try:
        yield
    except LivError:
        raise
    except Exception as error:
        where = f"{owner.__module__}.{owner.__qualname__}.{method}"
        raise ModelError(
            f"{where} failed: {type(error).__name__}: {error}. Mend it in its package."
        ) from error
