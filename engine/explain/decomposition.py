"""A generative model's decomposition of faces into signal and noise, singly and in pairs.

Pictures are RGB floats on a scale of 0 to 255. They are not clipped, so that the parts add up exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from engine.arrays import Floats, Pixels
from engine.files.atomic import replacing
from engine.models.liv.evidence import Hypotheses
from engine.models.liv.latent import Parts
from engine.systems.canvas import Canvas
from engine.systems.capabilities import Generative, NamesNoise
from engine.systems.pixels.observation import EvidenceMap, Observation, pooled
from engine.vision.face import FaceImage

PART_NAMES = ("Identity signal", "Structured noise", "Residual")


@dataclass(frozen=True, eq=False)
class Decomposition:
    """`face = mean + signal + structured + residual`, at the most probable h and w.

    These five are flat pictures, which leave out the face's shape. `drawn` and `person` include the shape, if
    the model has one. A pixel model's mean takes the brightness, contrast and tint of the input picture. A
    model that standardises the light counts the picture's lighting as structured noise.
    """

    canvas: Canvas
    values: Parts
    """The mean and the three parts in the model's feature space, each of shape (d,)."""

    @cached_property
    def face(self) -> Floats:
        return self.canvas.flat(np.sum(self.values, axis=0))

    @cached_property
    def mean(self) -> Floats:
        return self.canvas.standard.flat(self.values.mean)

    @cached_property
    def parts(self) -> tuple[Floats, Floats, Floats]:
        """In the order of PART_NAMES."""
        signal, structured, residual = map(self.canvas.difference, self.values[1:])
        return signal, structured + self.canvas.lighting, residual

    @property
    def signal(self) -> Floats:
        return self.parts[0]

    @property
    def structured(self) -> Floats:
        return self.parts[1]

    @property
    def residual(self) -> Floats:
        return self.parts[2]

    @property
    def shares(self) -> Floats:
        """Each part's sum of squares, as a share of the three together."""
        energy = np.array([np.vdot(part, part) for part in self.parts])
        return energy / (energy.sum() or 1.0)

    @property
    def identity(self) -> Floats:
        return self.mean + self.signal

    @property
    def noise(self) -> Floats:
        return self.structured + self.residual

    @property
    def person(self) -> Floats:
        """The face without its noise."""
        return self.drawn(1)

    def drawn(self, parts: int = 3) -> Floats:
        """The picture of the mean plus the first `parts` of signal, structured noise and residual."""
        if parts == 0:
            return self.canvas.mean_picture(self.values.mean)
        canvas = self.canvas if parts > 1 else self.canvas.standard
        return canvas.picture(reduce(add, self.values[: parts + 1]))

    def moves(self, change: Floats) -> Floats | None:
        return self.canvas.moves(self.values.mean, change)

    def save(self, path: Path) -> None:
        """Write the five pictures as `.npz`. A model with a shape adds `person` and each part's landmarks."""
        arrays = {name: getattr(self, name) for name in ("face", *Parts._fields)}
        if (mean := self.canvas.landmarks(self.values.mean)) is not None:
            arrays["person"] = picture_pixels(self.person)
            side = len(arrays["person"])
            moves = [np.diff(np.asarray(self.moves(part)), axis=0)[0] * side for part in self.values[1:]]
            shapes = [mean * side - 0.5 + sum(moves), mean * side - 0.5, *moves]
            arrays |= {
                f"{name}_shape": shape for name, shape in zip(("face", *Parts._fields), shapes, strict=True)
            }
        with replacing(path, private=True) as scratch, scratch.open("wb") as file:
            np.savez(file, **arrays)


@dataclass(frozen=True, eq=False)
class ExplainedPair:
    """The decompositions of two faces under the same-person and different-people hypotheses."""

    same: tuple[Decomposition, Decomposition]
    different: tuple[Decomposition, Decomposition]
    log_same: float
    log_different: float
    regions: EvidenceMap


def split(observation: Observation, identity: Any) -> Decomposition:
    """The parts of one face, under the pooled statistics of the faces that share its identity."""
    mean, signal, structured, residual = observation.model.split(observation.values[None], identity)
    return Decomposition(observation.level, Parts(mean, signal, structured[0], residual[0]))


def identity_of(observations: Sequence[Observation], track: Any = None) -> Any:
    """The pooled identity statistics of one person's faces. Those of a `track` replace the first face's."""
    if track is None:
        return pooled(observations)
    return track + pooled(observations[1:]) if observations[1:] else track


def decompose(
    scorer: Generative, face: FaceImage, others: Sequence[FaceImage] = (), track: Any = None
) -> Decomposition:
    """Decompose a face. `others` are further pictures of the person, which sharpen the identity estimate."""
    observations = [scorer.observe(each) for each in (face, *others)]
    return split(observations[0], identity_of(observations, track))


def compare(scorer: Generative, first: FaceImage, second: FaceImage) -> ExplainedPair:
    a, b = scorer.observe(first), scorer.observe(second)
    both, hypotheses = pooled([a, b]), Hypotheses.of(a.statistics, b.statistics)
    return ExplainedPair(
        same=(split(a, both), split(b, both)),
        different=(split(a, a.statistics), split(b, b.statistics)),
        log_same=hypotheses.same,
        log_different=hypotheses.different,
        regions=scorer.evidence_map(a, b),
    )


def transplant(
    scorer: Generative, donor: FaceImage, host: FaceImage, tracks: tuple[Any, Any] = (None, None)
) -> tuple[Floats, Decomposition]:
    """The donor's registered face, and the host's decomposition with the donor's identity signal.

    If the model has named noise directions, such as turn and smile, the unnamed structured noise counts as
    residual, because it holds much of the host's appearance. The host's exposure and tint are left out for
    the same reason.
    """
    donor_observation, host_observation = scorer.observe(donor), scorer.observe(host)
    signal = split(donor_observation, identity_of([donor_observation], tracks[0])).values.signal
    parts = split(host_observation, identity_of([host_observation], tracks[1]))
    values = parts.values._replace(signal=signal)
    if isinstance(scorer, NamesNoise):
        named = scorer.named_part(host_observation, parts.values.signal)
        parts = replace(parts, canvas=parts.canvas.standard)
        values = values._replace(structured=named, residual=values.residual + values.structured - named)
    return donor_observation.level.picture(donor_observation.values), replace(parts, values=values)


def picture_pixels(picture: Floats, gain: float = 1.0, offset: float = 0.0) -> Pixels:
    """`gain * picture + offset`, rounded and clipped to bytes."""
    row = picture.reshape(1, -1)
    return np.asarray(cv2.addWeighted(row, gain, row, 0, offset, dtype=cv2.CV_8U), np.uint8).reshape(
        picture.shape
    )
