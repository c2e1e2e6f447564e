"""One identity behind several poses. The landmarks label the training poses; a probe's pose is inferred."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Floats, Integers
from engine.files.model_file import Arrays
from engine.models.liv.basis import Basis, shrunk
from engine.models.liv.linear import LinearModel
from engine.models.liv.plda import PLDA
from engine.models.liv.tied import TiedModel
from engine.models.liv.tied_em import PoseModel, TiedLearner
from engine.progress import Progress, ProgressStep
from engine.settings import inherited, setting
from engine.systems.capabilities import HasPoses
from engine.systems.contract import TrainingSet
from engine.systems.pixels.factors import PLDASettings
from engine.systems.pixels.learning import doubles, registered_samples, singles
from engine.systems.pixels.observer import Observer
from engine.systems.pixels.scorer import PixelScorer
from engine.systems.pixels.values import LENGTH, SHAPE
from engine.vision.registration import SQUARE, transform_points, window_transform
from engine.vision.scheme import mirror_points
from engine.vision.turning import flow, resample, yaw

_POSE_EDGES = np.array([14.0, 27.0])
"""Degrees of `yaw` at which the next pose begins."""
_FEWEST_IN_A_POSE = 8  # faces; fewer give an unreliable mean
_MOST_FOR_THE_BASIS = 2000  # faces; more cost memory and change little


@dataclass(frozen=True)
class TiedSettings(PLDASettings):
    identity_factors: int = inherited(PLDASettings, "identity_factors", 100)
    basis: int = inherited(PLDASettings, "basis", 300)
    least_component_noise: float = inherited(PLDASettings, "least_component_noise", 50.0)
    shrinkage: float = inherited(PLDASettings, "shrinkage", 0.3)
    iterations: int = inherited(PLDASettings, "iterations", 3)
    turns: int = setting(
        2, "How many poses lie on each side of the frontal one, if the faces show them.", 0, 2
    )
    factor_shrinkage: float = setting(
        1000.0,
        "How many pictures it takes to move a pose's F from the common F.",
        1,
        1e6,
    )
    noise_shrinkage: float = setting(1000.0, "The same for a pose's noise.", 1, 1e6)


class _Pose(NamedTuple):
    """The training faces of one pose. A mirrored face counts as that of another person, a twin."""

    samples: Floats
    person: Integers
    shape: Floats

    @property
    def mean(self) -> Floats:
        return self.samples.mean(axis=0)


@dataclass(frozen=True, eq=False)
class TiedScorer(PixelScorer, HasPoses):
    """All poses share one basis, which each warps to its own mean shape."""

    pose_yaws: Floats

    summary = "One identity behind several poses, each with its own mean, factors and noise."
    Settings = TiedSettings

    @classmethod
    def learn(cls, data: TrainingSet, settings: TiedSettings, progress: Progress) -> Arrays:
        samples, colour = registered_samples(data, progress)
        shapes = np.array(
            [transform_points(face.points, window_transform(face, SQUARE)) for face in data.faces]
        )
        poses = _by_pose(samples, shapes, np.unique(data.people, return_inverse=True)[1], settings.turns)
        return {**_fit_poses(poses, settings, progress), **colour}

    @classmethod
    def load(cls, arrays: Arrays, settings: TiedSettings) -> Self:
        def build() -> TiedModel:
            columns = arrays["basis"].astype(np.float32)
            stacks = doubles(arrays, "mean", "identity_factors", "noise_factors", "noise_variance", "flows")
            poses = [
                LinearModel.of(mean, identity, noise, variance, resample(columns, places))
                for mean, identity, noise, variance, places in zip(*stacks, strict=True)
            ]
            return TiedModel.of(arrays["weights"].astype(np.float64).reshape(len(poses)), poses)

        return cls(Observer.load(arrays, build), arrays["yaws"].reshape(len(arrays["mean"])))


def _by_pose(samples: Floats, shapes: Floats, person: Integers, turns: int) -> list[_Pose]:
    """The faces of each pose, from facing left to facing right. Rare poses are merged with neighbours."""
    angles = yaw(shapes)
    steps = np.digitize(np.abs(angles), _POSE_EDGES)
    while turns and np.bincount(np.minimum(steps, turns), minlength=turns + 1).min() < _FEWEST_IN_A_POSE:
        turns -= 1
    labels = np.sign(angles) * np.minimum(steps, turns)
    flipped = np.array([mirror_points(shape, SQUARE.width) for shape in shapes])

    def pose(label: int) -> _Pose:
        in_pose, twins = labels == label, labels == -label
        mirrored = samples[twins].reshape(-1, *SHAPE)[:, :, ::-1].reshape(-1, LENGTH)
        return _Pose(
            np.vstack([samples[in_pose], mirrored]),
            np.concatenate([person[in_pose], person[twins] + person.max() + 1]),
            np.median(np.vstack([shapes[in_pose], flipped[twins]]), axis=0),
        )

    return [pose(label) for label in range(-turns, turns + 1)]


def _fit_poses(poses: list[_Pose], settings: TiedSettings, progress: Progress) -> Arrays:
    progress(ProgressStep("Finding principal components", 0, 1))
    frontal = poses[len(poses) // 2].shape
    basis = _frontal_basis(poses, frontal, settings)
    flows = np.array([flow(pose.shape, frontal) for pose in poses], np.float16)
    views = [_PoseView.of(basis, pose, places, settings) for pose, places in zip(poses, flows, strict=True)]
    coordinates = np.linalg.solve(basis.to_columns, np.vstack([view.weights for view in views]).T).T
    person, counts = np.concatenate([pose.person for pose in poses]), [len(pose.person) for pose in poses]
    common = PLDA(settings.identity_factors, settings.noise_factors, **settings.em_parameters).fit(
        coordinates, person
    )
    labels = np.repeat(np.arange(len(poses)), counts)
    learner = TiedLearner(
        coordinates,
        person,
        labels,
        shrunk(common.model_, settings.shrinkage),
        settings.factor_shrinkage,
        settings.noise_shrinkage,
    )
    learned = [
        _in_columns(each, basis, settings.shrinkage) for each in learner.fit(settings.iterations, progress)
    ]
    return {
        "basis": basis.columns,
        "flows": flows,
        **singles(
            weights=np.array(counts) / sum(counts),
            yaws=yaw(np.array([pose.shape for pose in poses])),
            mean=np.array(
                [v.basis.mean + v.basis.columns @ e.mean for v, e in zip(views, learned, strict=True)]
            ),
            identity_factors=np.array([each.factors for each in learned]),
            noise_factors=np.linalg.cholesky([each.covariance for each in learned]),
            noise_variance=np.array([view.basis.noise_variance for view in views]),
        ),
    }


def _frontal_basis(poses: list[_Pose], frontal: Floats, settings: TiedSettings) -> Basis:
    """The principal components of all faces, each warped from its pose's shape to the frontal one."""
    every = -(-sum(len(pose.samples) for pose in poses) // _MOST_FOR_THE_BASIS)
    warped = [resample((pose.samples[::every] - pose.mean).T, flow(frontal, pose.shape)).T for pose in poses]
    random = np.random.default_rng(settings.seed)
    return Basis.learn(np.vstack(warped), settings.basis, settings.least_noise**2, random)


class _PoseView(NamedTuple):
    basis: Basis
    """The frontal basis as it lies in this pose, with the pose's own mean and noise."""
    weights: Floats
    """(n, q): the weights of the basis's columns for each of the pose's faces."""

    @classmethod
    def of(cls, frontal: Basis, pose: _Pose, places: Floats, settings: TiedSettings) -> "_PoseView":
        columns = resample(frontal.columns.astype(np.float32), places)
        basis = Basis(pose.mean, columns, resample(frontal.noise_variance, places))
        weights = basis.coordinates(pose.samples) @ basis.to_columns.T
        errors = pose.samples - basis.mean - weights.astype(np.float32) @ columns.T
        variance = np.maximum((errors**2).mean(axis=0), settings.least_noise**2)
        return cls(replace(basis, noise_variance=variance), weights)


def _in_columns(pose: PoseModel, basis: Basis, shrinkage: float) -> PoseModel:
    """From coordinates to weights of the columns, with the pose's own noise shrunk as the common one was."""
    turn, covariance = basis.to_columns, pose.covariance
    covariance = covariance + shrinkage * np.diag(np.diag(covariance))
    return PoseModel(turn @ pose.mean, turn @ pose.factors, turn @ covariance @ turn.T)
