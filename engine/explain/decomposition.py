"""Faces taken apart by a generative model, alone and in pairs.

Pictures are RGB floats in levels out of 255, unclipped, so that parts add up exactly.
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
    """`face = mean + signal + structured + residual`, at the most probable h and w, as flat pictures.

    A pixel model's mean is at the brightness, contrast and tint of this picture. A model with a standard
    light counts the picture's as structured noise. `drawn` and `person` also have the shape, where the model
    has one.
    """

    canvas: Canvas
    values: Parts
    """Each (d,)."""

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
        """The mean with the first so many parts."""
        if parts == 0:
            return self.canvas.mean_picture(self.values.mean)
        canvas = self.canvas if parts > 1 else self.canvas.standard
        return canvas.picture(reduce(add, self.values[: parts + 1]))

    def moves(self, change: Floats) -> Floats | None:
        return self.canvas.moves(self.values.mean, change)

    def save(self, path: Path) -> None:
        """Write the five pictures for `numpy.load`. With a shape, also the person and the shapes."""
        arrays = {name: getattr(self, name) for name in ("face", *Parts._fields)}
        if (mean := self.canvas.landmarks(self.values.mean)) is not None:
            arrays["person"] = picture_pixels(self.person)
            side = len(arrays["person"])
            moves = [np.diff(np.asarray(self.moves(part)), axis=0)[0] * side for part in self.values[1:]]
            shapes = [mean * side - 0.5 + sum(moves), mean * side - 0.5, *moves]
            arrays |= {
                f"{name}_shape": each for name, each in zip(("face", *Parts._fields), shapes, strict=True)
            }
        with replacing(path, private=True) as scratch, scratch.open("wb") as file:
            np.savez(file, **arrays)


@dataclass(frozen=True, eq=False)
class ExplainedPair:
    """Two faces as each hypothesis explains them."""

    same: tuple[Decomposition, Decomposition]
    different: tuple[Decomposition, Decomposition]
    log_same: float
    log_different: float
    regions: EvidenceMap


def split(seen: Observation, identity: Any) -> Decomposition:
    """The parts of one face, under the pooled statistics of the faces that share its identity."""
    mean, signal, structured, residual = seen.model.split(seen.values[None], identity)
    return Decomposition(seen.level, Parts(mean, signal, structured[0], residual[0]))


def identity_of(seen: Sequence[Observation], track: Any = None) -> Any:
    """What faces of one person say together. A `track`'s statistics stand in for the first face."""
    if track is None:
        return pooled(seen)
    return track + pooled(seen[1:]) if seen[1:] else track


def decompose(
    scorer: Generative, face: FaceImage, others: Sequence[FaceImage] = (), track: Any = None
) -> Decomposition:
    """The parts of a face. `others` are further pictures of the person, which help to tell who it is."""
    seen = [scorer.observe(each) for each in (face, *others)]
    return split(seen[0], identity_of(seen, track))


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
    """The donor's registered face, and the host's parts with the donor's signal in place of its own.

    Where some of the structured noise has names, the rest counts as residual: it holds much of the host's
    look. So do its exposure and tint, which are left out too.
    """
    giving, taking = scorer.observe(donor), scorer.observe(host)
    signal = split(giving, identity_of([giving], tracks[0])).values.signal
    parts = split(taking, identity_of([taking], tracks[1]))
    values = parts.values._replace(signal=signal)
    if isinstance(scorer, NamesNoise):
        named = scorer.named_part(taking, parts.values.signal)
        parts = replace(parts, canvas=parts.canvas.standard)
        values = values._replace(structured=named, residual=values.residual + values.structured - named)
    return giving.level.picture(giving.values), replace(parts, values=values)


def picture_pixels(picture: Floats, gain: float = 1.0, offset: float = 0.0) -> Pixels:
    """`gain * picture + offset`, rounded and clipped to bytes."""
    row = picture.reshape(1, -1)
    return np.asarray(cv2.addWeighted(row, gain, row, 0, offset, dtype=cv2.CV_8U), np.uint8).reshape(
        picture.shape
    )
