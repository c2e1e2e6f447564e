"""Training the fit estimator, on good fits, failed fits, and fits to pictures without faces."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from engine.arrays import Floats, Integers
from engine.progress import ProgressStep
from engine.vision.augmentation.annotated import Example
from engine.vision.augmentation.backgrounds import Backgrounds, stencilled
from engine.vision.augmentation.camera import recorded
from engine.vision.detection.detector import UPRIGHT, Detector
from engine.vision.landmarks.local_models import WHOLE_FACE, LocalNetwork, advance
from engine.vision.landmarks.network_training import NetworkTrainer, Widths
from engine.vision.landmarks.trials import FitSimulator, FitTrial
from engine.vision.patches import FacePatches
from engine.vision.pose import BOX_EYES, Pose
from engine.vision.scheme import POINT_COUNT

_RESOLUTION = 24.0  # pixels per pupil distance, as in the smallest useful face
# The local linear units are the appearance features by which a tracker recognises a face again.
_WIDTHS = Widths(local_linear=24, local_rectified=12, hidden_linear=8, hidden_rectified=104)
# errors in pupil distances: a fit below the first is a positive, above the second a negative
_ON_THE_FACE, _OFF_THE_FACE = 0.15, 0.25
_EPOCHS, _DECAY = 10, 0.1
_LOGISTIC = np.r_[True, False, False, [True] * POINT_COUNT, [False] * POINT_COUNT]
# The occluded share is small beside a log error, so it is weighted up. The outputs for all the landmarks
# together weigh about as much as those for the whole face.
_LOSS_WEIGHTS = np.r_[2, 1, 5, [0.1] * POINT_COUNT, [0.02] * POINT_COUNT].astype(np.float32)


def train_fit_estimator(
    stages: Sequence[LocalNetwork],
    scenes: Sequence[Example],
    backgrounds: Backgrounds,
    detector: Detector,
    simulator: FitSimulator,
) -> LocalNetwork:
    """Train the fit estimator. What `detector` finds in the backgrounds serves as negative examples."""
    trials = [simulator.start(scene) for scene in scenes]
    trials += [simulator.start(scene, error_scale=4) for scene in scenes[::3]]
    trials += _false_alarms(backgrounds, detector, len(scenes), simulator)
    trials += [
        FitTrial(stencilled(scene.as_face(), simulator.random), simulator.start(scene).shape, None)
        for scene in scenes[::6]
    ]
    for trial in simulator.with_progress(trials, "Trying fits"):
        patches = FacePatches(trial.image, simulator.space.pose(trial.shape))
        for stage in stages:
            moved = advance(stage, patches, simulator.space.pose(trial.shape), trial.shape)
            trial.shape = simulator.space.constrain(moved)
    rough = [replace(trial) for trial in trials[::4]]
    simulator.perturb(rough, 0.06)
    trials += rough
    targets = np.array([_targets(trial) for trial in trials], np.float32)

    def loss_gradients(outputs: Floats, rows: Integers) -> Floats:
        outputs[:, _LOGISTIC] = expit(outputs[:, _LOGISTIC])
        return np.nan_to_num(outputs - targets[rows]) * _LOSS_WEIGHTS

    means = np.nan_to_num(targets).sum(axis=0) / np.maximum(np.isfinite(targets).sum(axis=0), 1)
    inputs = simulator.inputs(trials, _RESOLUTION, "Looking at fits")
    trainer = NetworkTrainer(inputs, _WIDTHS, means * ~_LOGISTIC, simulator.random, freeze_components=True)
    trainer.fit(
        loss_gradients,
        _EPOCHS,
        _DECAY,
        lambda *count: simulator.progress(ProgressStep("Learning to judge fits", *count)),
    )
    return trainer.network()


def _targets(trial: FitTrial) -> Floats:
    """The target outputs for one trial, in the order that `assess` reads. NaN targets are ignored."""
    targets, error = np.full(WHOLE_FACE + 2 * POINT_COUNT, np.nan), trial.error()
    targets[0] = 1 if error < _ON_THE_FACE else 0 if error > _OFF_THE_FACE else np.nan
    if error < 2 * _OFF_THE_FACE:
        targets[1] = np.log(error + 1e-3)
    if trial.truth is not None and error < _OFF_THE_FACE:
        log_errors = np.where(trial.truth.known, np.log(trial.errors() + 1e-2), np.nan)
        targets[2:] = trial.truth.occluded, *~trial.truth.hidden, *log_errors
    return targets


def _false_alarms(
    backgrounds: Backgrounds, detector: Detector, count: int, simulator: FitSimulator
) -> list[FitTrial]:
    """Negative trials: the lenient detector's strongest hits, and a random position in each picture."""
    random, trials, lenient = simulator.random, list[FitTrial](), detector.lenient
    while len(trials) < count:
        simulator.progress(ProgressStep("Collecting false alarms", len(trials), count))
        picture = recorded(backgrounds.view(random, 384, (0.6, 2.0)), random)
        poses = [Pose(random.uniform(16, 60), complex(*random.uniform(60, 324, 2)))]
        poses += [hit.pose for hit in lenient.detect(picture, 32, UPRIGHT, stride=1)[:10]]
        trials += [FitTrial(picture, simulator.space.at_eyes(pose.apply(BOX_EYES)), None) for pose in poses]
    return trials
