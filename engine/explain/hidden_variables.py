"""What a model believes about a face's hidden pixels, occlusion, alignment and pose, as pictures and numbers.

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

_FADE = 4  # pixels


@dataclass(frozen=True, eq=False)
class Completion:
    face: Floats
    hidden: Booleans
    """(70, 70)."""
    expected: Floats
    """The face where it is visible, and what the model expects where it is not."""
    spread: Floats
    """The posterior standard deviation of brightness. It is 0 where the face is visible."""

    @property
    def uncertainty(self) -> float:
        return float(np.sqrt((self.spread**2).sum() / max(np.count_nonzero(self.spread), 1)))


def complete(seen: Observation, others: Sequence[Observation] = ()) -> Completion:
    """Fill in a face's hidden pixels. `others` are further pictures of the person."""
    hidden = np.zeros(SHAPE[:2], bool) if seen.hidden is None else seen.hidden
    identity = pooled([seen, *others])
    parts = split(seen, identity)
    missing = seen.level.under(hidden) & hidden.any()
    expected = seen.level.picture(np.where(missing, np.sum(parts.values[:3], axis=0), seen.values))
    if seen.level.landmarks(seen.values) is not None and hidden.any():
        expected = _with_person(seen, identity, hidden)
    return Completion(parts.drawn(), hidden, expected, seen.level.spread(missing * _variance(seen, identity)))


def _with_person(seen: Observation, identity: Any, hidden: Booleans) -> Floats:
    """The noise behind a mask can only be guessed, and in a model with a shape the guess distorts the face.

    So the face fades into the person without noise. That is the PLDA's own posterior mean: `split` trusts the
    picture more, and would continue the mask's rim into spectacles and coloured hair.
    """
    model: Any = seen.model
    own = LAYOUT.unpack(model.mean + model.signal(identity.posterior()))
    # In the picture's light, shadows that are less red or more blue than the skin would look green or violet.
    red = own.tint[..., 0].clip(0)
    tint = np.dstack([red, np.minimum(own.tint[..., 1], red)])
    # The tone stays, since it also sets the brightness of what is visible.
    person = LAYOUT.pack(own._replace(tint=tint, tone=LAYOUT.unpack(seen.values).tone))
    rings = [seen.level.under(binary_dilation(hidden, iterations=width)) for width in range(1, _FADE + 1)]
    missing = np.mean([seen.level.under(hidden), *rings], axis=0, dtype=np.float32)
    return seen.level.picture(missing * person + (1 - missing) * seen.values)


def _variance(seen: Observation, identity: Any) -> Floats:
    """Of missing values, in the component or pose that `split` takes."""
    model: Any = seen.model
    if isinstance(model, MixtureModel):
        best = identity.log_posterior.argmax()
        model, identity = model.components[best], identity.components[best]
    elif isinstance(model, TiedModel):
        model, identity = model.components[_pose_posterior(seen).argmax()], identity.terms[0]
    if isinstance(model, LinearModel):
        return model.predictive_variance(identity)
    return model.signal_variance(identity) + model.noise_variance


def misaligned(face: FaceImage, motion: Floats) -> FaceImage:
    """The face with its landmarks so far off that `motion`, in the units of `SPREADS`, puts them right."""
    to_window = np.vstack([window_transform(face, SQUARE), [0, 0, 1]])
    spoiling = np.linalg.solve(
        to_window, np.vstack([motion_transform(motion / SPREADS), [0, 0, 1]]) @ to_window
    )
    if face.aligned:
        height, width = face.image.shape[:2]
        return replace(face, image=warp(face.image, np.linalg.inv(spoiling)[:2], width, height))
    return replace(face, points=transform_points(face.points, spoiling[:2]).astype(np.float32))


class MotionBelief(NamedTuple):
    """A Gaussian posterior's marginals, each (4,) and in the units of `SPREADS`."""

    mean: Floats
    spread: Floats

    def densities(self, part: int, reach: float) -> tuple[Floats, Floats, Floats]:
        """Values of one part of the motion, and its prior and posterior, each scaled to a peak of 1."""
        close = self.mean[part] + self.spread[part] * np.linspace(-5, 5, 61)
        values = np.union1d(np.linspace(-reach, reach, 121), close)
        prior, posterior = values / SPREADS[part], (values - self.mean[part]) / self.spread[part]
        return values, np.exp(-(prior**2) / 2), np.exp(-(posterior**2) / 2)


def motion_belief(seen: Observation) -> MotionBelief:
    marginal = seen.over_motions
    assert marginal is not None
    return MotionBelief(marginal.mean * SPREADS, np.sqrt(np.diag(marginal.covariance)) * SPREADS)


class InPose(NamedTuple):
    yaw: float
    probability: float
    """That the face which was shown is in this pose."""
    person: Floats
    spread: Floats


def in_every_pose(
    scorer: HasPoses, faces: Sequence[FaceImage], track: Any = None
) -> tuple[Floats, list[InPose]]:
    """The first face, and the person of all of them as the model expects them in each pose."""
    seen = [scorer.observe(face) for face in faces]
    model, identity, level = seen[0].model, identity_of(seen, track), seen[0].level
    assert isinstance(model, TiedModel)
    people = [level.picture(pose.mean + pose.signal(identity.posterior())) for pose in model.components]
    spreads = [level.spread(model.signal_variance(identity, pose)) for pose in range(len(people))]
    columns = zip(scorer.pose_yaws.tolist(), _pose_posterior(seen[0]).tolist(), people, spreads, strict=True)
    return level.picture(seen[0].values), [InPose(*column) for column in columns]


def _pose_posterior(seen: Observation) -> Floats:
    assert isinstance(seen.model, TiedModel)
    return seen.model.pose_posterior(seen.model.encode(seen.values[None])[0])
