"""What a system's module supplies: features and a model. `System` adds the calibration.

Optional abilities are the mixins in `capabilities`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

from engine.arrays import Floats
from engine.files.locations import shipped_model
from engine.files.model_file import Arrays
from engine.parallel import map_in_order
from engine.progress import Progress
from engine.vision.face import FaceImage

One = TypeVar("One")
"""One person's template."""
Many = TypeVar("Many")
"""The templates of m people, arranged for scoring."""


@dataclass(frozen=True)
class TrainingSet:
    """Faces, and the person whom each shows. `faces` may read from disk, so pass over it few times."""

    faces: Sequence[FaceImage]
    people: Sequence[str]


@dataclass(frozen=True)
class Option:
    """A way of scoring that is switched on by name, as in `liv-plda+mask`."""

    name: str
    label: str
    explanation: str


@dataclass(frozen=True, eq=False)
class RawScores:
    """One probe against m people, before calibration."""

    llr: Floats
    """(m,): the model's own log-likelihood ratios, or similarities where it has no likelihood."""
    coverage: Floats | float = 1.0
    """The share of the face that could be compared. At 0 there is no evidence, and `llr` is 0."""
    cues: Floats | None = None
    """(m, k): further measurements for calibration to weigh. They are 0 where there is no evidence."""
    steady: Floats | None = None
    """(m,): the ratio with each side's samples counted as one, since their noise is correlated.

    Calibration uses it instead of `llr`. With one sample on each side the two are equal.
    """


class Scorer(ABC, Generic[One, Many]):
    """A feature extractor and a model that gives raw scores. Immutable, so any thread may use it."""

    summary: ClassVar[str]
    """One sentence in plain words."""
    Settings: ClassVar[type[Any]]
    """A frozen dataclass whose fields are `setting`s of type int, float or bool, a `seed` among them."""
    features_version: ClassVar[int] = 1
    """Increase it whenever `extract` changes, so that cached features are computed again."""
    offered_options: ClassVar[tuple[Option, ...]] = ()
    takes_masks: ClassVar[bool] = False
    """Whether `extract` honours `FaceImage.hidden`."""
    search_space: ClassVar[Mapping[str, Sequence[float]]] = {}
    """The values of some settings that a search tries unless it is told otherwise."""
    enrolment_settings: ClassVar[frozenset[str]] = frozenset()
    """The settings that `learn` ignores, so that a search may change them without training again."""

    @classmethod
    @abstractmethod
    def learn(cls, data: TrainingSet, settings: Any, progress: Progress) -> Arrays:
        """Train, and return the arrays of the model file, large ones in half precision."""

    @classmethod
    @abstractmethod
    def load(cls, arrays: Arrays, settings: Any) -> Self:
        """Build from what `learn` returned. Arrays that do not fit raise KeyError or ValueError."""

    @abstractmethod
    def extract(self, face: FaceImage) -> Floats:
        """The face's features: all that scoring needs, as a float32 vector of fixed length."""

    @abstractmethod
    def enrol(self, features: Floats) -> One:
        """One person's template, from (n, d) features."""

    @abstractmethod
    def stack(self, templates: Sequence[One]) -> Many:
        """Arrange the templates of m people for `score`."""

    @abstractmethod
    def score(self, people: Many, probe: Floats) -> RawScores:
        """Compare stacked templates with (n, d) features of one person. Scores are always finite."""

    @property
    @abstractmethod
    def parameter_count(self) -> int:
        """How many numbers the model learned."""

    def extract_all(self, faces: Sequence[FaceImage], stage: str, progress: Progress) -> list[Floats]:
        return map_in_order(self.extract, faces, stage, progress)

    def summarise(self, features: Floats) -> Floats:
        """The (d,) features that stand for the (n, d) frames of one clip: by default the most typical."""
        return features[most_typical(features)]

    def warm_up(self) -> None:
        """Prepare whatever a later frame of a video would have to wait for."""

    def with_options(self, options: frozenset[str]) -> Self:
        """A scorer that shares this model and has exactly these of `offered_options` switched on."""
        return self

    @classmethod
    def missing_requirement(cls) -> str | None:
        """What the user must install or choose before this can run, if anything."""
        return None

    @classmethod
    def model_path(cls, name: str) -> Path:
        """The model file that the system's name stands for."""
        return shipped_model(name)


def most_typical(rows: Floats) -> int:
    """The index of the row nearest the mean."""
    return int(((rows - rows.mean(axis=0)) ** 2).sum(axis=1).argmin())
