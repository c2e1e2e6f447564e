"""Training the shape model: the shape space, regression stages, fit estimator and LBP models."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from engine.arrays import Floats, Integers
from engine.files.model_file import Card, ModelFile
from engine.progress import Progress, ProgressStep, silent
from engine.settings import check_ranges, setting
from engine.vision import scheme
from engine.vision.augmentation.annotated import AnnotatedImage, Example, load_examples
from engine.vision.augmentation.backgrounds import Backgrounds
from engine.vision.augmentation.scenes import make_scenes
from engine.vision.detection.detector import Detector
from engine.vision.features import gradients
from engine.vision.landmarks import lbp_search
from engine.vision.landmarks.fit_estimator_training import train_fit_estimator
from engine.vision.landmarks.local_models import LocalNetwork
from engine.vision.landmarks.network_training import PCA_COMPONENTS, NetworkTrainer, Widths
from engine.vision.landmarks.shape_model import packed
from engine.vision.landmarks.trials import FitSimulator, FitTrial
from engine.vision.patches import FacePatches
from engine.vision.shape_space import ShapeSpace

# The weight of each landmark's error. The jaw's points may slide along it, and the lips move most. Landmarks
# that are missing from the annotation, or occluded, are only estimates and weigh less.
_POINT_WEIGHTS = np.ones(scheme.POINT_COUNT, np.float32)
_POINT_WEIGHTS[list(scheme.JAW)], _POINT_WEIGHTS[[*scheme.MOUTH_OPENING, 51, 57]] = 0.4, 2.5
_MISSING_WEIGHT, _HIDDEN_WEIGHT = 0.15, 0.4
_SOFT_ERROR = 0.015  # the loss is quadratic below this error in pupil distances, by which annotators differ
_SWAPPED = 0.4  # the share of trials that start a stage with another trial's error


@dataclass(frozen=True)
class ShapeSettings:
    scenes_per_face: int = setting(20, "Varied copies of each annotated picture.", 1, 500)
    starts_per_scene: int = setting(2, "Starting shapes from which each copy is fitted.", 1, 20)
    stages: int = setting(5, "Stages of regression, from coarse to fine.", 1, 12)
    coarsest: float = setting(12.0, "Pixels between the pupils in the first stage.", 4, 128)
    finest: float = setting(50.0, "Pixels between the pupils in the last stage.", 4, 128)
    components: int = setting(24, "Features kept for each landmark in the last stage.", 2, gradients.LENGTH)
    hidden: int = setting(192, "Units in each stage's layer over all the landmarks.", 8, 1024)
    epochs: float = setting(7.0, "Passes of each stage's training over the copies.", 0.1, 200)
    ridge: float = setting(0.1, "The penalty on large weights. Raise it for few people.", 0.001, 100)
    modes: int = setting(80, "Ways in which the shape may vary.", 1, 2 * scheme.POINT_COUNT - 4)
    limit: float = setting(5.0, "The most that a mode may vary, in standard deviations.", 0.5, 10)
    seed: int = setting(0, "The same seed and data give the same model.", 0, 2**31 - 1)

    def __post_init__(self) -> None:
        check_ranges(self)


def train_shape_model(
    faces: Sequence[AnnotatedImage],
    negatives: Sequence[Path],
    settings: ShapeSettings | None = None,
    *,
    detector: Detector | None = None,
    card: Card | None = None,
    progress: Progress = silent,
) -> ModelFile:
    """Train a shape model on annotated faces. `card` credits the data.

    The fit estimator learns to reject what `detector` (by default the shipped one) finds in `negatives`.
    """
    settings = settings or ShapeSettings()
    random = np.random.default_rng(settings.seed)
    examples = load_examples(faces, progress)
    backgrounds = Backgrounds(negatives, random, progress)
    scenes = make_scenes(examples, settings.scenes_per_face * len(examples), backgrounds, random, progress)
    space = ShapeSpace.learn(np.array([scene.shape for scene in scenes]), settings.modes, settings.limit)
    simulator = FitSimulator(space, random, progress)
    stages, error = train_stages(scenes, settings, simulator)
    scenes = make_scenes(examples, max(len(scenes) // 3, len(examples)), backgrounds, random, progress)
    fit_estimator = train_fit_estimator(
        stages, scenes, backgrounds, detector or Detector.shipped(), simulator
    )
    arrays = packed(space, stages, fit_estimator, _search_models(examples, space, progress))
    summary = (
        f"An Active Shape Model of {scheme.POINT_COUNT} landmarks and {space.mode_count} modes, with "
        f"{settings.stages} stages of regression, LBP local models and a judge of fits, trained on varied "
        f"copies of {len(faces)} faces."
    )
    card = card or Card()
    figures = {"Mean landmark error on the training scenes": f"{error:.3f} pupil distances", **card.figures}
    return ModelFile(
        "shape", arrays, asdict(settings), replace(card, summary=card.summary or summary, figures=figures)
    )


def train_stages(
    scenes: Sequence[Example], settings: ShapeSettings, simulator: FitSimulator
) -> tuple[list[LocalNetwork], float]:
    """Each stage learns from the errors that the ones before it leave. Also returns the last mean error."""
    scenes = [*scenes] * settings.starts_per_scene
    trials, stages = [simulator.start(scene) for scene in scenes], list[LocalNetwork]()
    truths = np.array([scene.shape for scene in scenes])
    weights = _POINT_WEIGHTS * np.where([scene.known for scene in scenes], 1, _MISSING_WEIGHT)
    weights *= np.where([scene.hidden for scene in scenes], _HIDDEN_WEIGHT, 1)
    for resolution in np.geomspace(settings.coarsest, settings.finest, settings.stages).astype(np.float32):
        if stages:
            _swap_errors(trials, truths, simulator)
            simulator.perturb(trials, 0.4 / resolution)
        name = f"Regression stage {len(stages) + 1} of {settings.stages}"
        stages.append(_train_stage(trials, truths, weights, float(resolution), settings, simulator, name))
    return stages, float(np.mean([trial.error() for trial in trials]))


def _swap_errors(trials: Sequence[FitTrial], truths: np.ndarray, simulator: FitSimulator) -> None:
    """Errors on training faces shrink faster than on new ones, so some trials take another's error."""
    factors = np.array([simulator.space.pose(truth).factor for truth in truths])[:, None]
    errors = ([trial.shape for trial in trials] - truths) / factors
    swapped = truths + factors * simulator.random.permutation(errors)
    for row in np.flatnonzero(simulator.random.random(len(trials)) < _SWAPPED).tolist():
        trials[row].shape = simulator.space.constrain(swapped[row])


def _train_stage(
    trials: Sequence[FitTrial],
    truths: np.ndarray,
    weights: Floats,
    resolution: float,
    settings: ShapeSettings,
    simulator: FitSimulator,
    name: str,
) -> LocalNetwork:
    """Learn one stage, and move the trials by it."""
    factors = np.array([simulator.space.pose(trial.shape).factor for trial in trials])[:, None]
    targets = (truths - [trial.shape for trial in trials]) / factors
    unit = float(np.median(np.abs(targets)))
    targets = (targets / unit).astype(np.complex64)

    def loss_gradients(outputs: Floats, rows: Integers) -> Floats:
        residuals = outputs.view(np.complex64) - targets[rows]
        return (residuals * (weights[rows] / np.hypot(np.abs(residuals), _SOFT_ERROR / unit))).view(
            np.float64
        )

    # Coarse patches overlap so much that fewer features of each will do.
    local = int(np.ceil(settings.components * min(resolution / settings.finest, 1) ** 0.5))
    linear, hidden_linear = min(local // 3, PCA_COMPONENTS), settings.hidden // 3
    widths = Widths(linear, local - linear, hidden_linear, settings.hidden - hidden_linear)
    inputs = simulator.inputs(trials, resolution, name)
    trainer = NetworkTrainer(inputs, widths, np.zeros(2 * scheme.POINT_COUNT), simulator.random)
    trainer.fit(
        loss_gradients,
        settings.epochs,
        settings.ridge,
        lambda *count: simulator.progress(ProgressStep(f"{name}: learning", *count)),
    )
    for trial, step in zip(trials, trainer.outputs().view(np.complex64) * factors * unit, strict=True):
        trial.shape = simulator.space.constrain(trial.shape + step)
    return trainer.network(unit)


def _search_models(examples: Sequence[Example], space: ShapeSpace, progress: Progress) -> Floats:
    """(resolutions, landmarks, histogram): the mean LBP histograms at the true landmarks."""
    totals = np.zeros((len(lbp_search.RESOLUTIONS), scheme.POINT_COUNT, lbp_search.LENGTH))
    for done, example in enumerate(examples):
        progress(ProgressStep("Averaging LBP histograms", done, len(examples)))
        for face in (example, example.mirrored()):
            pose = space.pose(face.shape)
            patches = FacePatches(face.image, pose)
            for total, resolution in zip(totals, lbp_search.RESOLUTIONS, strict=True):
                total += lbp_search.CodedView(patches, pose, resolution).histograms(face.shape)
    return totals / (2 * len(examples))
