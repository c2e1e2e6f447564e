"""Panels: sets of people to calibrate on, with their original pictures and with simulated damage."""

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

_MOST_PICTURES, _DAMAGED_PICTURES = 8, 3  # for each person
_BATCH = 13  # people who share one damage; more kinds of damage help more than more impostors


class Batch(NamedTuple):
    """The first few pictures of one group of people, all with the same damage."""

    kind: str
    people: range
    faces: list[list[FaceImage]]


@dataclass(frozen=True, eq=False)
class Panel:
    """The faces of people who were not in the system's training set."""

    data: TrainingSet
    across_days: bool = False
    """Whether every picture has a different condition: camera, room and light."""
    seed: int = 0
    most_people: int = 60
    weight: float = 1.0

    @cached_property
    def people(self) -> list[list[FaceImage]]:
        """Each person's faces in random order. People with several pictures come first."""
        rows: dict[str, list[int]] = defaultdict(list)
        for row, person in enumerate(self.data.people):
            rows[person].append(row)
        chosen = sorted(rows.values(), key=lambda person_rows: len(person_rows) < 2)[: self.most_people]
        random = np.random.default_rng(self.seed)
        return [
            [self.data.faces[row] for row in random.permutation(person_rows)[:_MOST_PICTURES].tolist()]
            for person_rows in chosen
        ]

    @cached_property
    def groups(self) -> list[range]:
        """Ranges of indices into `people`, of about `_BATCH` people each."""
        edges = np.linspace(0, len(self.people), max(round(len(self.people) / _BATCH), 1) + 1).astype(int)
        return [range(start, end) for start, end in pairwise(edges)]

    def damaged(self, rounds: int, progress: Progress = silent) -> list[Batch]:
        """In each round, every group gets its next kind of damage, and the landmarks are refitted."""
        missing = [(round_index, group) for round_index in range(rounds) for group in range(len(self.groups))]
        missing = [each for each in missing if each not in self._batches]
        made = map_in_order(
            lambda each: self._batch(*each), missing, "Simulating cameras and covers", progress
        )
        self._batches.update(zip(missing, made, strict=True))
        return [batch for (round_index, _), batch in self._batches.items() if round_index < rounds]

    @cached_property
    def _batches(self) -> dict[tuple[int, int], Batch]:
        return {}

    def _batch(self, round_index: int, group: int) -> Batch:
        kind = list(DAMAGE)[(round_index + 5 * (group + self.seed)) % len(DAMAGE)]
        per_face, localiser = np.random.default_rng([self.seed, round_index, group, 1]), Localiser.shipped()

        def damage(face: FaceImage) -> FaceImage:
            face = DAMAGE[kind](face, np.random.default_rng([self.seed, round_index, group]), per_face)
            return (
                face
                if face.aligned
                else replace(face, points=localiser.refit(face.image, face.points).points)
            )

        people = self.groups[group]
        return Batch(kind, people, [[*map(damage, self.people[each][:_DAMAGED_PICTURES])] for each in people])
