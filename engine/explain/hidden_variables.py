"""Posteriors over a face's occluded pixels, alignment and pose, as pictures and numbers.

Pictures are as in `decomposition`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import binary_dilation

from engine.arrays import Booleans, Floats
from engine.explain.decomposition import identity_of, split
from engine.models.liv.linear import LinearModel
from engine.models.liv.mixture import MixtureModel
from engine.models.liv.tied import TiedModel
from engine.systems.appearance.reference_frame import LAYOUT
from engine.systems.capabilities import HasPoses
from engine.systems.pixels.alignment import SPREADS, motion_transform
from engine.systems.pixels.observation import Observation, pooled
from engine.systems.pixels.values import SHAPE
from engine.vision.face import FaceImage
from engine.vision.registration import SQUARE, transform_points, warp, window_transform

_FADE = 4  # the width in pixels of the blend around a mask


@dataclass(frozen=True, eq=False)
class Completion:
    face: Floats
    hidden: Booleans
    """(70, 70): true where the face is occluded."""
    expected: Floats
    """The face where it is visible, and what the model expects where it is not."""
    spread: Floats
    """The posterior standard deviation of brightness. It is 0 where the face is visible."""

    @property
    def uncertainty(self) -> float:
        return float(np.sqrt((self.spread**2).sum() / max(np.count_nonzero(self.spread), 1)))


def complete(observation: Observation, others: Sequence[Observation] = ()) -> Completion:
    """Fill in a face's hidden pixels. `others` are further pictures of the person."""
    hidden = np.zeros(SHAPE[:2], bool) if observation.hidden is None else observation.hidden
    identity = pooled([observation, *others])
    parts = split(observation, identity)
    missing = observation.level.under(hidden) & hidden.any()
    expected = observation.level.picture(
        np.where(missing, np.sum(parts.values[:3], axis=0), observation.values)
    )
    if observation.level.landmarks(observation.values) is not None and hidden.any():
        expected = _filled_with_person(observation, identity, hidden)
    return Completion(
        parts.drawn(), hidden, expected, observation.level.spread(missing * _variance(observation, identity))
    )


def _filled_with_person(observation: Observation, identity: Any, hidden: Booleans) -> Floats:
    """Fill the occlusion with the noise-free person, blended in at its edge.

    Noise behind a mask can only be guessed, and in a model with a shape the guess distorts the face. The
    person is the PLDA's posterior mean: `split` follows the picture more closely, and would extend the mask's
    rim into spectacles and coloured hair.
    """
    model: Any = observation.model
    posterior_mean = LAYOUT.unpack(model.mean + model.signal(identity.posterior()))
    # In the picture's light, shadows that are less red or more blue than the skin would look green or violet.
    red = posterior_mean.tint[..., 0].clip(0)
    tint = np.dstack([red, np.minimum(posterior_mean.tint[..., 1], red)])
    # The tone stays, since it also sets the brightness of what is visible.
    person = LAYOUT.pack(posterior_mean._replace(tint=tint, tone=LAYOUT.unpack(observation.values).tone))
    rings = [
        observation.level.under(binary_dilation(hidden, iterations=width)) for width in range(1, _FADE + 1)
    ]
    missing = np.mean([observation.level.under(hidden), *rings], axis=0, dtype=np.float32)
    return observation.level.picture(missing * person + (1 - missing) * observation.values)


def _variance(observation: Observation, identity: Any) -> Floats:
    """The predictive variance of missing values, in the component or pose that `split` uses."""
    model: Any = observation.model
    if isinstance(model, MixtureModel):
        best = identity.log_posterior.argmax()
        model, identity = model.components[best], identity.components[best]
    elif isinstance(model, TiedModel):
        model, identity = model.components[_pose_posterior(observation).argmax()], identity.terms[0]
    if isinstance(model, LinearModel):
        return model.predictive_variance(identity)
    return model.signal_variance(identity) + model.noise_variance


def misaligned(face: FaceImage, motion: Floats) -> FaceImage:
    """The face with displaced landmarks, such that `motion`, in the units of `SPREADS`, realigns it."""
    to_window = np.vstack([window_transform(face, SQUARE), [0, 0, 1]])
    displacement = np.linalg.solve(
        to_window, np.vstack([motion_transform(motion / SPREADS), [0, 0, 1]]) @ to_window
    )
    if face.aligned:
        height, width = face.image.shape[:2]
        return replace(face, image=warp(face.image, np.linalg.inv(displacement)[:2], width, height))
    return replace(face, points=transform_points(face.points, displacement[:2]).astype(np.float32))


class MotionBelief(NamedTuple):
    """The marginals of the Gaussian posterior over the alignment: (4,) arrays in the units of `SPREADS`."""

    mean: Floats
    spread: Floats

    def densities(self, part: int, reach: float) -> tuple[Floats, Floats, Floats]:
        """A grid over one parameter of the motion, and its prior and posterior densities with a peak of 1."""
        close = self.mean[part] + self.spread[part] * np.linspace(-5, 5, 61)
        values = np.union1d(np.linspace(-reach, reach, 121), close)
        prior, posterior = values / SPREADS[part], (values - self.mean[part]) / self.spread[part]
        return values, np.exp(-(prior**2) / 2), np.exp(-(posterior**2) / 2)


def motion_belief(observation: Observation) -> MotionBelief:
    marginal = observation.over_motions
    assert marginal is not None
    return MotionBelief(marginal.mean * SPREADS, np.sqrt(np.diag(marginal.covariance)) * SPREADS)


class InPose(NamedTuple):
    yaw: float
    probability: float
    """The posterior probability that the input face has this pose."""
    person: Floats
    spread: Floats


def in_every_pose(
    scorer: HasPoses, faces: Sequence[FaceImage], track: Any = None
) -> tuple[Floats, list[InPose]]:
    """The first face, and the model's prediction of the person in each pose, given all the faces."""
    observations = [scorer.observe(face) for face in faces]
    model, identity, level = observations[0].model, identity_of(observations, track), observations[0].level
    assert isinstance(model, TiedModel)
    people = [level.picture(pose.mean + pose.signal(identity.posterior())) for pose in model.components]
    spreads = [level.spread(model.signal_variance(identity, pose)) for pose in range(len(people))]
    columns = zip(
        scorer.pose_yaws.tolist(), _pose_posterior(observations[0]).tolist(), people, spreads, strict=True
    )
    return level.picture(observations[0].values), [InPose(*column) for column in columns]


def _pose_posterior(observation: Observation) -> Floats:
    assert isinstance(observation.model, TiedModel)
    return observation.model.pose_posterior(observation.model.encode(observation.values[None])[0])
