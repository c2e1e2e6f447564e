"""What bears on a face's scores besides who it is: where and when it was taken, and how well it shows.

A system that allows for the condition keeps these few numbers at the end of a face's features.
"""

import zlib
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Integers
from engine.files.media.occasion import Occasion
from engine.systems.vectors import VectorLayout
from engine.vision import scene
from engine.vision.face import FaceImage
from engine.vision.quality import Quality

VERSION = 1
"""Raised whenever these numbers change, so that cached features are made again."""
_YEAR_2000 = 946_684_800  # minutes are counted from it, since single precision must hold them
_SOURCE_CODES = 1 << 24


class Shortfall(IntEnum):
    SMALL = 0
    BLURRED = 1
    COVERED = 2
    TURNED = 3
    DARK = 4


class Circumstances(NamedTuple):
    scene: Floats
    shortfalls: Floats
    """For each `Shortfall`, from 0 for none of it to 1 for about the most that enrolment allows."""
    source: Floats
    """A code: positive for a camera, negative for a video file that names none, 0 if unknown."""
    minutes: Floats
    """When, or 0 if unknown."""


LAYOUT = VectorLayout(Circumstances, (scene.LENGTH,), (len(Shortfall),), (), ())
LENGTH = scene.LENGTH + len(Shortfall) + 2


def circumstances_of(face: FaceImage, occasion: Occasion, covered: float) -> Floats:
    """(LENGTH,), for a face of which the share `covered` is hidden."""
    seen = Quality.of(face)
    shortfalls = (
        _between(np.log(seen.pupil_distance + 1e-3), np.log(40), np.log(16)),
        _between(seen.sharpness, 0.42, 0.24),
        _between(covered, 0, 0.6),
        _between(abs(seen.pose[0]), 0.1, 0.45),
        _between(np.log(seen.highlight + 1), np.log(110), np.log(36)),
    )
    code = 1 + zlib.crc32(occasion.camera.encode(errors="replace")) % (_SOURCE_CODES - 1)
    source = 0 if not occasion.source else code if occasion.names_camera else -code
    minutes = 0 if occasion.time is None else (occasion.time - _YEAR_2000) / 60
    return LAYOUT.pack(
        np.asarray(each) for each in (scene.describe_scene(face, seen), shortfalls, source, minutes)
    )


def of_clip(rows: Floats) -> Floats:
    """One row for the frames of a clip: their mean, on the occasion of the last."""
    frames = LAYOUT.unpack(rows)
    means = frames.scene.mean(axis=0), frames.shortfalls.mean(axis=0)
    return LAYOUT.pack(Circumstances(*means, frames.source[-1], frames.minutes[-1]))


class Sessions:
    """The circumstances of every session of m people, arranged so that a probe meets them all at once."""

    def __init__(self, people: Sequence[Floats]) -> None:
        counts = np.array([len(own) for own in people])
        starts, every = np.cumsum(counts) - counts, LAYOUT.unpack(np.concatenate(people))
        self.scenes = np.ascontiguousarray(every.scene.T)
        self.sources, self.minutes = every.source.copy(), every.minutes.copy()
        self.shortfalls: Floats = (np.add.reduceat(every.shortfalls, starts) / counts[:, None]).T.astype(
            "f4", "C"
        )
        """(shortfalls, m): each person's mean."""
        self.by_count: list[tuple[Integers, Integers]] = [
            (who := np.flatnonzero(counts == count), np.arange(count)[:, None] + starts[who])
            for count in np.unique(counts)
        ]
        """For each number n of sessions, the k people who have as many, and their (n, k) sessions."""


def _between(value: float, none: float, most: float) -> float:
    return min(max((value - none) / (most - none), 0.0), 1.0)
