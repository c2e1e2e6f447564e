"""Rules that choose among a picture's several faces, in runs where the user cannot be asked."""

import re
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

import numpy as np

from engine.arrays import Pixels
from engine.vision.face import Box


class FaceRule(StrEnum):
    LARGEST = "largest"
    CENTRAL = "central"

    @classmethod
    def usual_for(cls, path: Path) -> "FaceRule":
        """Central for a path like LFW's `Ann_Lee/Ann_Lee_0001.jpg`, as LFW labels that face; else largest."""
        is_lfw = re.fullmatch(rf"{re.escape(path.parent.name)}_\d{{4}}", path.stem)
        return cls.CENTRAL if is_lfw else cls.LARGEST

    def pick(self, boxes: Sequence[Box], image: Pixels) -> int:
        """The index of the box that the rule chooses."""
        sides = np.array(boxes)
        if self is FaceRule.LARGEST:
            return int(sides[:, 2].argmax())
        offsets = sides[:, :2] + sides[:, 2:] / 2 - (np.array(image.shape[1::-1]) - 1) / 2
        return int(np.hypot(*offsets.T).argmin())
