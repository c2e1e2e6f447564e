"""Training the judge, on fits of new scenes, fits that went astray, and fits of things that are not faces."""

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
from engine.vision.landmarks.network_training import Learner, Widths
from engine.vision.landmarks.trials import FitTrial, Practice
from engine.vision.patches import FacePatches
from engine.vision.pose import BOX_EYES, Pose
from engine.vision.scheme import POINT_COUNT

_RESOLUTION = 24.0  # what the smallest useful face has
# The linear units are the appearance by which a tracker knows a face again.
_WIDTHS = Widths(local_linear=24, local_rectified=12, hidden_linear=8, hidden_rectified=104)
_ON_THE_FACE, _OFF_THE_FACE = 0.15, 0.25  # errors, in pupil distances, that the judge learns to tell apart
_EPOCHS, _DECAY = 10, 0.1
_LOGISTIC = np.r_[True, False, False, [True] * POINT_COUNT, [False] * POINT_COUNT]
# The share is small beside a log error, and all the landmarks together count about as much as the whole face.
_LOSS_WEIGHTS = np.r_[2, 1, 5, [0.1] * POINT_COUNT, [0.02] * POINT_COUNT].astype(np.float32)


def train_fit_estimator(
    stages: Sequence[LocalNetwork],
    scenes: Sequence[Example],
    backgrounds: Backgrounds,
    detector: Detector,
    practice: Practice,
) -> LocalNetwork:
    """The judge learns to refuse what `detector` finds in the backgrounds."""
    trials = [practice.start(scene) for scene in scenes]
    trials += [practice.start(scene, wildness=4) for scene in scenes[::3]]
    trials += _false_alarms(backgrounds, detector, len(scenes), practice)
    trials += [
        FitTrial(stencilled(scene.as_face(), practice.random), practice.start(scene).shape, None)
        for scene in scenes[::6]
    ]
    for trial in practice.reporting(trials, "Trying fits"):
        patches = FacePatches(trial.image, practice.space.pose(trial.shape))
        for stage in stages:
            moved = advance(stage, patches, practice.space.pose(trial.shape), trial.shape)
            trial.shape = practice.space.constrain(moved)
    rough = [replace(trial) for trial in trials[::4]]
    practice.shake(rough, 0.06)
    trials += rough
    targets = np.array([_targets(trial) for trial in trials], np.float32)

    def slopes(outputs: Floats, rows: Integers) -> Floats:
        outputs[:, _LOGISTIC] = expit(outputs[:, _LOGISTIC])
        return np.nan_to_num(outputs - targets[rows]) * _LOSS_WEIGHTS

    means = np.nan_to_num(targets).sum(axis=0) / np.maximum(np.isfinite(targets).sum(axis=0), 1)
    inputs = practice.inputs(trials, _RESOLUTION, "Looking at fits")
    learner = Learner(inputs, _WIDTHS, means * ~_LOGISTIC, practice.random, keep_components=True)
    learner.fit(
        slopes,
        _EPOCHS,
        _DECAY,
        lambda *count: practice.progress(ProgressStep("Learning to judge fits", *count)),
    )
    return learner.network()


def _targets(trial: FitTrial) -> Floats:
    """In the order of `assess`. NaN is ignored."""
    targets, error = np.full(WHOLE_FACE + 2 * POINT_COUNT, np.nan), trial.error()
    targets[0] = 1 if error < _ON_THE_FACE else 0 if error > _OFF_THE_FACE else np.nan
    if error < 2 * _OFF_THE_FACE:
        targets[1] = np.log(error + 1e-3)
    if trial.truth is not None and error < _OFF_THE_FACE:
        log_errors = np.where(trial.truth.known, np.log(trial.errors() + 1e-2), np.nan)
        targets[2:] = trial.truth.occluded, *~trial.truth.hidden, *log_errors
    return targets


def _false_alarms(
    backgrounds: Backgrounds, detector: Detector, count: int, practice: Practice
) -> list[FitTrial]:
    """The strongest of a shortened cascade, which raises more, and a random place in each picture."""
    random, trials, lenient = practice.random, list[FitTrial](), detector.lenient
    while len(trials) < count:
        practice.progress(ProgressStep("Collecting false alarms", len(trials), count))
        picture = recorded(backgrounds.view(random, 384, (0.6, 2.0)), random)
        poses = [Pose(random.uniform(16, 60), complex(*random.uniform(60, 324, 2)))]
        poses += [found.pose for found in lenient.detect(picture, 32, UPRIGHT, stride=1)[:10]]
        trials += [FitTrial(picture, practice.space.at_eyes(pose.apply(BOX_EYES)), None) for pose in poses]
    return trials
