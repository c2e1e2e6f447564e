"""Simulated fits on training scenes: their starting shapes, and the network inputs at their current ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Pixels
from engine.progress import Progress, ProgressStep
from engine.vision import scheme
from engine.vision.augmentation.annotated import Example
from engine.vision.features import gradients
from engine.vision.landmarks.network_training import Components, Inputs
from engine.vision.landmarks.shape_model import OUTLINE_MODES
from engine.vision.patches import FacePatches
from engine.vision.pose import BOX_EYES, Complex, Pose, to_complex, to_points
from engine.vision.shape_space import ShapeSpace

_PCA_SAMPLES = 3000  # many times a histogram's length
_DETECTED, _TRACKED = 0.5, 0.35  # the shares of starts as from a detector and a tracker; the rest are refits


@dataclass
class FitTrial:
    """A fit in progress. `truth` is None if the picture shows no face."""

    image: Pixels
    shape: Complex
    truth: Example | None

    def errors(self) -> Floats:
        """(68,): each landmark's error, in pupil distances."""
        if self.truth is None:
            return np.full(scheme.POINT_COUNT, np.inf)
        return np.abs(self.shape - self.truth.shape) / Pose.of_box(self.truth.shape).scale

    def error(self) -> float:
        """The mean error of the visible inner landmarks."""
        shown = [point for point in scheme.ME17 if self.truth is None or not self.truth.hidden[point]]
        return float(self.errors()[shown or list(scheme.ME17)].mean())


@dataclass(frozen=True, eq=False)
class FitSimulator:
    """Makes and perturbs the trials on which the regression stages and the fit estimator are trained."""

    space: ShapeSpace
    random: np.random.Generator
    progress: Progress

    def start(self, scene: Example, error_scale: float = 1) -> FitTrial:
        """A trial that starts as from a detector, a tracker's last outline, or a full earlier fit."""
        random, space = self.random, self.space
        if (kind := random.random()) > _DETECTED + _TRACKED and error_scale == 1:
            self.perturb([trial := FitTrial(scene.image, scene.shape, scene)], 0.1)
            return trial
        if kind < _DETECTED:
            start = space.at_eyes(Pose.of_box(scene.shape).apply(BOX_EYES))
        else:
            outline = space.coefficients(to_points(scene.shape))[:OUTLINE_MODES]
            earlier = space.shape(outline + random.random() * random.standard_normal(len(outline)))
            start = space.pose(scene.shape).apply(to_complex(earlier))
        pose = space.pose(start)
        across, down, zoom, turn = random.normal(0, error_scale * random.uniform(0.3, 1.4), 4)
        moved = pose.moved(0.11 * complex(across, down), np.exp(0.08 * np.clip(zoom, -6, 6)), 0.15 * turn)
        return FitTrial(scene.image, moved.apply(pose.undo(start)), scene)

    def perturb(self, trials: Sequence[FitTrial], size: float) -> None:
        """Add errors of pose and shape, of up to about `size` pupil distances."""
        for trial in trials:
            noise = self.random.standard_normal(self.space.mode_count + 4) * size * self.random.random()
            pose = self.space.pose(trial.shape)
            bend = (6 * noise[4:] * self.space.deviations) @ self.space.modes
            moved = pose.moved(complex(*noise[:2]), np.exp(0.7 * noise[2]), 0.7 * noise[3])
            trial.shape = moved.apply(pose.undo(trial.shape) + bend.view(np.complex128))

    def inputs(self, trials: Sequence[FitTrial], resolution: float, stage: str) -> Inputs:
        some = [trials[index] for index in self.random.permutation(len(trials))[:_PCA_SAMPLES]]
        histograms = np.array([each for each, _ in self._views(some, resolution, stage)])
        components = Components.learn(resolution, histograms, self.space.mean)
        return components.inputs(self._views(trials, resolution, stage), len(trials))

    def with_progress(self, trials: Sequence[FitTrial], stage: str) -> Iterator[FitTrial]:
        for done, trial in enumerate(trials):
            if done % 200 == 0:
                self.progress(ProgressStep(stage, done, len(trials)))
            yield trial

    def _views(
        self, trials: Sequence[FitTrial], resolution: float, stage: str
    ) -> Iterator[tuple[Floats, Complex]]:
        for trial in self.with_progress(trials, stage):
            pose = self.space.pose(trial.shape)
            upright = pose.undo(trial.shape)
            yield gradients.describe(FacePatches(trial.image, pose), pose, upright, resolution), upright
