"""Scores from a user's own embeddings: by cosine, or by a PLDA that is learned from the training list."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine.arrays import Floats
from engine.evaluation.measures.fusion import Fusion, fit_fusion
from engine.evaluation.running.scoring import unscored
from engine.files.databases.protocol import Group, ListedPicture, ListedTemplate, Protocol
from engine.files.scores.score_set import ScoreSet
from engine.models.liv.diagonal import fit_diagonal_plda
from engine.models.liv.labelled import check_people
from engine.models.liv.trials import listed_products
from engine.norms import unit_length
from engine.progress import Progress
from engine.settings import setting


@dataclass(frozen=True)
class EmbeddingSettings:
    shrinkage: float = setting(
        1.0,
        "How many samples a dimension it takes to move a covariance halfway from a sphere.",
        0.001,
        1000.0,
    )
    dimensions: int = setting(512, "Longer vectors are reduced to this many principal components.", 1)
    iterations: int = setting(10, "The most rounds of EM.", 1, 1000)
    seed: int = setting(0, "Chooses the point that training starts from.", 0)


@dataclass(frozen=True, eq=False)
class EmbeddingScorer:
    """Scores templates: a medium is the mean of its unit-length vectors, a template the mean of its media."""

    vectors: Mapping[str, Floats]
    """By the key of a listed picture."""
    plda: tuple[Floats, Floats, Floats] | None = None
    """The PLDA's mean, axes and gains, or None to score by cosine."""
    calibration: Fusion | None = None

    def trained(
        self, pictures: Sequence[ListedPicture], settings: EmbeddingSettings, progress: Progress
    ) -> Self:
        known = [picture for picture in pictures if picture.key in self.vectors]
        people = [picture.subject for picture in known]
        check_people(len(set(people)), len(people))
        rows = unit_length(np.array([self.vectors[picture.key] for picture in known], np.float64))
        centre, basis = rows.mean(axis=0), None
        if rows.shape[1] > settings.dimensions:
            basis = np.linalg.svd(rows - centre, full_matrices=False)[2][: settings.dimensions].T
        reduced = rows - centre if basis is None else (rows - centre) @ basis
        mean, axes, gains = fit_diagonal_plda(
            reduced, people, settings.shrinkage, settings.iterations, settings.seed, progress
        )
        if basis is not None:
            mean, axes = basis @ mean, basis @ axes
        return replace(self, plda=(centre + mean, axes, gains))

    def calibrated(self, dev: Group) -> Self:
        scores = self._score(dev)
        return replace(self, calibration=fit_fusion(scores.scores, scores.genuine))

    def score(self, protocol: Protocol) -> dict[str, ScoreSet]:
        """A trial scores NaN if either side has no vector."""
        return {name: self._score(group) for name, group in protocol.groups.items()}

    def _score(self, group: Group) -> ScoreSet:
        enrolled, presented = self._factors(self._means(group.enrolled), self._means(group.probes))
        claimed, probes = group.trial_places()
        scores = listed_products(presented, enrolled, probes, claimed)
        return replace(unscored(group), scores=self.calibration.apply(scores) if self.calibration else scores)

    def _means(self, templates: Sequence[ListedTemplate]) -> Floats:
        means = np.full((len(templates), len(next(iter(self.vectors.values())))), np.nan)
        for place, template in enumerate(templates):
            media = (
                [self.vectors[s.key] for s in medium if s.key in self.vectors] for medium in template.media
            )
            if rows := [unit_length(np.array(medium, np.float64)).mean(axis=0) for medium in media if medium]:
                means[place] = np.mean(rows, axis=0)
        return means

    def _factors(self, enrolled: Floats, presented: Floats) -> tuple[Floats, Floats]:
        """Rows whose inner products are the scores."""
        if self.plda is None:
            return unit_length(enrolled), unit_length(presented)
        # Along an axis of gain g, llr = g x y / (1 + 2g) - g^2 (x^2 + y^2) / (2 (1 + g) (1 + 2g)) + constant.
        mean, axes, gains = self.plda
        shared = gains / (1 + 2 * gains)
        constant = np.log1p(gains).sum() - np.log1p(2 * gains).sum() / 2
        x, y = (enrolled - mean) @ axes, (presented - mean) @ axes
        quadratic_x, quadratic_y = (
            (constant - side**2 @ (shared * gains / (1 + gains))) / 2 for side in (x, y)
        )
        return np.column_stack([x * shared, quadratic_x, np.ones(len(x))]), np.column_stack(
            [y, np.ones(len(y)), quadratic_y]
        )
