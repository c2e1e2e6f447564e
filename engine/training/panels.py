"""People to calibrate on, as they came and as a class might see them."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.parallel import map_in_order
from engine.progress import Progress, silent
from engine.systems.contract import TrainingSet
from engine.vision.augmentation.damage import DAMAGE
from engine.vision.face import FaceImage
from engine.vision.localiser import Localiser

_MOST_PICTURES, _DAMAGED_PICTURES = 8, 3  # of a person
_BATCH = 13  # people who suffer the same damage: more impostors would add less than more kinds do


class Batch(NamedTuple):
    """Some people's first pictures, all damaged alike."""

    kind: str
    people: range
    faces: list[list[FaceImage]]


@dataclass(frozen=True, eq=False)
class Panel:
    """People who did not train the system."""

    data: TrainingSet
    across_days: bool = False
    """Each picture has its own camera, room and light."""
    seed: int = 0
    most_people: int = 60
    weight: float = 1.0

    @cached_property
    def people(self) -> list[list[FaceImage]]:
        """Those with several pictures first."""
        rows: dict[str, list[int]] = defaultdict(list)
        for row, person in enumerate(self.data.people):
            rows[person].append(row)
        chosen = sorted(rows.values(), key=lambda own: len(own) < 2)[: self.most_people]
        random = np.random.default_rng(self.seed)
        return [
            [self.data.faces[row] for row in random.permutation(own)[:_MOST_PICTURES].tolist()]
            for own in chosen
        ]

    @cached_property
    def groups(self) -> list[range]:
        """The people in batches of about equal size."""
        edges = np.linspace(0, len(self.people), max(round(len(self.people) / _BATCH), 1) + 1).astype(int)
        return [range(start, end) for start, end in pairwise(edges)]

    def damaged(self, rounds: int, progress: Progress = silent) -> list[Batch]:
        """In each round every batch suffers its next kind of damage, and its landmarks are fitted again."""
        missing = [(turn, place) for turn in range(rounds) for place in range(len(self.groups))]
        missing = [each for each in missing if each not in self._batches]
        made = map_in_order(
            lambda each: self._batch(*each), missing, "Simulating cameras and covers", progress
        )
        self._batches.update(zip(missing, made, strict=True))
        return [batch for (turn, _), batch in self._batches.items() if turn < rounds]

    @cached_property
    def _batches(self) -> dict[tuple[int, int], Batch]:
        return {}

    def _batch(self, turn: int, place: int) -> Batch:
        kind = list(DAMAGE)[(turn + 5 * (place + self.seed)) % len(DAMAGE)]
        own, localiser = np.random.default_rng([self.seed, turn, place, 1]), Localiser.shipped()

        def damage(face: FaceImage) -> FaceImage:
            face = DAMAGE[kind](face, np.random.default_rng([self.seed, turn, place]), own)
            return (
                face
                if face.aligned
                else replace(face, points=localiser.refit(face.image, face.points).points)
            )

        people = self.groups[place]
        return Batch(kind, people, [[*map(damage, self.people[each][:_DAMAGED_PICTURES])] for each in people])
