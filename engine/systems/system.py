"""A system: a scorer with its calibration, as a model file holds them."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Self, cast

import numpy as np

from engine.arrays import Floats, Integers
from engine.errors import InputError, ModelError
from engine.files.media.occasion import UNKNOWN_OCCASION, Occasion
from engine.files.model_file import Card, ModelFile
from engine.files.old_names import present_settings
from engine.models.liv.evidence import Hypotheses
from engine.systems import features as packing
from engine.systems.calibration import Calibration, CalibrationTrials
from engine.systems.capabilities import AdaptsToCondition, ComparesLikeness, FindsOcclusion, HasLikelihoods
from engine.systems.conditions import Condition, Conditioned
from engine.systems.contract import Many, One, RawScores, Scorer
from engine.systems.features import Features, FeaturesLike, on_one_occasion
from engine.systems.vectors import mean_row
from engine.vision.face import FaceImage
from engine.vision.quality import COVERED_INDEX, UNUSUAL_INDEX, Quality
from engine.vision.regions import Region


@dataclass(frozen=True, eq=False)
class Template(Generic[One]):
    """One enrolled person, from `count` samples."""

    content: One
    count: int
    distinct: int
    """The number of different samples: copies count once."""
    quality_losses: Floats
    """(quality factors,): the mean over the samples."""
    occasions: Floats


@dataclass(frozen=True, eq=False)
class StackedTemplates(Generic[Many]):
    """The templates of m people, arranged for scoring."""

    content: Many
    counts: Integers
    distinct: Integers
    quality_losses: Floats
    occasions: Floats
    """The occasions of all the samples, one person after another."""


@dataclass(frozen=True, eq=False)
class Scores:
    """One probe against m people: calibrated and raw natural-log likelihood ratios, each (m,)."""

    llr: Floats
    raw_llr: Floats
    conditioned: Conditioned | None = None
    """The ratios under each condition, or None if the system is uncalibrated."""

    def of(self, person: int) -> "Scores":
        row = slice(person, person + 1)
        conditioned = self.conditioned and Conditioned(*(each[row] for each in self.conditioned))
        return Scores(self.llr[row], self.raw_llr[row], conditioned)


@dataclass(frozen=True, eq=False)
class System:
    """Immutable, so any thread may use it. Get one from `load_system` or `train_system`."""

    model: ModelFile
    settings: Any
    scorer: Scorer
    calibrations: Mapping[str, Calibration]
    """By combination of options."""
    options: frozenset[str] = frozenset()

    @classmethod
    def of(cls, model: ModelFile, scorer_class: type[Scorer], options: Iterable[str] = ()) -> Self:
        try:
            settings = scorer_class.Settings(**present_settings(model.kind, model.settings))
            scorer = scorer_class.load(model.arrays, settings)
            stored = model.extras.get("calibrations", {})
            calibrations = {options: Calibration.stored(values) for options, values in stored.items()}
        except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
            raise ModelError(
                f"This {model.kind} model is incomplete or comes from a newer version ({error!r}). "
                "Upgrade LIV Studio or train the model again."
            ) from error
        return cls(model, settings, scorer, calibrations).with_options(options)

    def __reduce__(self) -> tuple[Any, ...]:
        return System.of, (self.model, type(self.scorer), self.options)

    @property
    def kind(self) -> str:
        """The name without options."""
        return self.model.kind

    @property
    def name(self) -> str:
        return "+".join([self.kind, *sorted(self.options)])

    @property
    def card(self) -> Card:
        return self.model.card

    @property
    def fingerprint(self) -> str:
        """Changes whenever features would: with the model, the preprocessing or the options."""
        parts = f"{self.model.fingerprint} {self.scorer.features_version} {packing.VERSION} {self.name}"
        if not isinstance(self.scorer, FindsOcclusion):
            parts += f" {self._default_system.fingerprint}"
        return hashlib.sha256(parts.encode()).hexdigest()[:16]

    @cached_property
    def _default_system(self) -> "System":
        """Detects occlusion for the scorers that cannot, which would take a shared mask for identity."""
        from engine.systems.registry import load_system

        return load_system()

    @property
    def calibration(self) -> Calibration | None:
        """The calibration of these options, or else that of the plain system."""
        return self.calibrations.get("+".join(sorted(self.options)), self.calibrations.get(""))

    @property
    def calibrated(self) -> bool:
        """Whether there is a calibration. Without one, `llr` is the raw score, and is overconfident."""
        return self.calibration is not None

    @property
    def knows_conditions(self) -> bool:
        """Whether the calibration depends on the `condition`."""
        return self.calibration is not None and self.calibration.same != self.calibration.different

    def with_options(self, names: Iterable[str]) -> Self:
        """The same model with exactly these options switched on."""
        options = frozenset(names)
        check_options(self.kind, type(self.scorer), options)
        if options == self.options:
            return self
        return replace(self, options=options, scorer=self.scorer.with_options(options))

    def with_calibration(self, calibration: Calibration) -> Self:
        """The same model, with this calibration for its present options."""
        calibrations = {**self.calibrations, "+".join(sorted(self.options)): calibration}
        stored = {options: asdict(each) for options, each in calibrations.items()}
        model = replace(self.model, extras={**self.model.extras, "calibrations": stored})
        return replace(self, model=model, calibrations=calibrations)

    def with_card(self, card: Card) -> Self:
        return replace(self, model=replace(self.model, card=card))

    def save(self, path: Path | str) -> None:
        self.model.save(Path(path))

    def features(self, face: FaceImage, occasion: Occasion = UNKNOWN_OCCASION) -> Features:
        return self.with_embedding(self.scorer.extract(face), face, occasion)

    def with_embedding(
        self, embedding: Floats, face: FaceImage, occasion: Occasion = UNKNOWN_OCCASION
    ) -> Features:
        """As `features`, for a face whose `embedding` the scorer has already extracted."""
        if isinstance(self.scorer, FindsOcclusion):
            texture_losses = self.scorer.texture_losses(face, embedding)
        elif face.aligned and not isinstance(self.scorer, ComparesLikeness):
            texture_losses = {}  # guessed landmarks would look like occlusion, and spoil the ranking
        else:
            texture_losses = cast(FindsOcclusion, self._default_system.scorer).texture_losses(face)
        quality_losses = Quality.of(face).quality_losses()
        for factor, loss in texture_losses.items():
            quality_losses[factor] = max(quality_losses[factor], loss)
        return Features.of_face(embedding, quality_losses, occasion)

    def describe(self, face: FaceImage, occasion: Occasion = UNKNOWN_OCCASION) -> Floats:
        """Extract a face's features, as one vector for `compare` or a `Recogniser`.

        Parameters
        ----------
        face : FaceImage
            The face, with its landmarks and any mask.
        occasion : Occasion
            The camera and time of the picture, if known. They decide the condition of a comparison.

        Returns
        -------
        ndarray of shape (d,)
            The scorer's features, followed by the quality losses and the occasion, in single precision.
        """
        return self.features(face, occasion).packed()[0]

    def summarise(self, frames: FeaturesLike) -> Features:
        """One row for the frames of a clip, which are worth about one sample."""
        features = Features.of(frames)
        if len(features) == 1:
            return features
        embedding = self.scorer.summarise(features.embeddings)
        return Features(embedding[None], mean_row(features.quality_losses)[None], features.occasions[-1:])

    def traits(self, features: Features) -> Floats:
        """(n, k): the measurements that show whether faces are like those of the calibration."""
        if isinstance(self.scorer, ComparesLikeness):
            return self.scorer.traits(features.embeddings)
        return np.empty((len(features), 0))

    def quality_losses(self, features: Features) -> Floats:
        """(quality factors,): the faces' mean losses, including that for being unlike the calibration's."""
        losses = mean_row(features.quality_losses).copy()
        if self.calibration is not None:
            unusual = mean_row(self.calibration.familiar.quality_losses(self.traits(features)))
            # An occluded face is expected to be unusual.
            losses[UNUSUAL_INDEX] = unusual * max(1 - losses[COVERED_INDEX], 0)
        return losses

    def enrol(self, samples: FeaturesLike) -> Template:
        features = Features.of(samples)
        return Template(
            self.scorer.enrol(features.embeddings),
            len(features),
            features.distinct,
            self.quality_losses(features),
            features.occasions,
        )

    def stack(self, templates: Sequence[Template]) -> StackedTemplates:
        return StackedTemplates(
            self.scorer.stack([each.content for each in templates]),
            np.array([each.count for each in templates]),
            np.array([each.distinct for each in templates]),
            np.array([each.quality_losses for each in templates]),
            np.concatenate([each.occasions for each in templates]),
        )

    def raw_scores(self, people: StackedTemplates, probe: Features) -> RawScores:
        return self.scorer.score(people.content, probe.embeddings)

    def trials(self, people: StackedTemplates, probe: Features, raw: RawScores) -> CalibrationTrials:
        sides = people.quality_losses, self.quality_losses(probe)
        ordered = np.array([np.minimum(*sides), np.maximum(*sides)]).swapaxes(0, 1)
        return CalibrationTrials.of(raw, people.distinct, probe.distinct, ordered)

    def score(self, people: StackedTemplates, probe: FeaturesLike, condition: str = Condition.AUTO) -> Scores:
        """Compare every person with the faces of one probe.

        `condition` says whether they share a camera, room and light: "same", "different", or "auto".
        """
        features = Features.of(probe)
        return self.calibrate(self.raw_scores(people, features), people, features, condition)

    def calibrate(
        self, raw: RawScores, people: StackedTemplates, probe: Features, condition: str = Condition.AUTO
    ) -> Scores:
        chosen = Condition.named(condition)
        if self.calibration is None:
            return Scores(raw.llr, raw.llr)
        together = on_one_occasion(people.occasions, probe.occasions)
        starts = people.counts.cumsum() - people.counts
        shared = np.add.reduceat(mean_row(together.T), starts, dtype=float) / people.counts
        llr, conditioned = self.calibration.apply(self.trials(people, probe, raw), shared, chosen)
        return Scores(llr, raw.llr, conditioned)

    def compare(self, gallery: FeaturesLike, probe: FeaturesLike, condition: str = Condition.AUTO) -> Scores:
        """Score the claim that the faces on two sides show one person.

        Parameters
        ----------
        gallery, probe : ndarray of shape (d,) or (n, d)
            Each side's vector from `describe`, or several as rows. The sides may differ in their number.
        condition : {"auto", "same", "different"}
            Whether the sides share a camera, room and light. With "auto", their occasions decide.

        Returns
        -------
        Scores
            The calibrated natural-log likelihood ratio `llr` and the model's `raw_llr`, each of shape (1,).
            `conditioned` has the ratios under each condition, or is None if the system is uncalibrated.

        Raises
        ------
        InputError
            If a side is empty, or the condition is unknown.
        """
        return self.score(self.stack([self.enrol(gallery)]), probe, condition)

    def hypotheses(self, gallery: Sequence[FaceImage], probe: Sequence[FaceImage]) -> Hypotheses | None:
        """The two log-likelihoods behind the raw ratio, if the model has any."""
        if not isinstance(self.scorer, HasLikelihoods):
            return None
        sides = (
            np.array([self.scorer.extract(face) for face in faces], np.float32) for faces in (gallery, probe)
        )
        return self.scorer.hypotheses(*sides)

    def hidden_regions(self, faces: FeaturesLike) -> tuple[Region, ...]:
        """The regions that the system found occluded, and leaves out, in every one of the faces."""
        if not isinstance(self.scorer, FindsOcclusion):
            return ()
        by_face = (set(self.scorer.hidden_regions(row)) for row in Features.of(faces).embeddings)
        return tuple(sorted(set.intersection(*by_face)))

    def adapted(self, features: Features, others: Features) -> Features:
        """The features, minus the offset that the faces of other people in the same condition share."""
        assert isinstance(self.scorer, AdaptsToCondition)
        return features.with_embeddings(self.scorer.without_condition(features.embeddings, others.embeddings))

    def warm_up(self, face: FaceImage) -> None:
        """Compile and prepare whatever a comparison needs."""
        self.scorer.warm_up()
        features = self.features(face)
        self.compare(features, features)


def check_options(kind: str, scorer_class: type[Scorer], options: Iterable[str]) -> None:
    offered = [option.name for option in scorer_class.offered_options]
    if unknown := set(options).difference(offered):
        raise InputError(f"{kind} has no option {min(unknown)!r}. It has: {', '.join(offered) or 'none'}.")
