"""Named directions of noise, such as turn and smile, learned from the training faces.

Each direction is a regression on a measurement, over the differences between pictures of one person. A
regression across people would also capture identity, such as who tends to smile.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Integers
from engine.systems.appearance.reference_frame import LAYOUT, PUPIL_DISTANCE, SIDE, ReferenceFrame
from engine.vision import scheme
from engine.vision.registration import SQUARE
from engine.vision.turning import yaw

MEANINGS = ("Turn", "Nod", "Smile", "Open mouth", "Side light", "Top light")
"""A last, unnamed direction goes with the square of the turn: a head narrows whichever way it turns."""
TURN, _NOD, SMILE, OPENING = range(4)
_NEUTRAL_SMILE = 0.12  # the quantile of the training faces: most people in photographs smile a little
_POOLED = 4  # pixels


class Meanings(NamedTuple):
    amounts: Floats
    """(n, meanings + 1): how far each face is from frontal, neutral and evenly lit. Turns are in degrees."""
    directions: Floats
    """(meanings + 1, q): the change of coordinates for one unit of each."""

    @property
    def never_identity(self) -> Floats:
        """The amounts to remove before identity is learned.

        The nod is set to 0, because its measurement is confounded with the length of the nose.
        """
        return self.amounts * (np.arange(len(MEANINGS) + 1) != _NOD)


def learn_meanings(frame: ReferenceFrame, samples: Floats, coordinates: Floats, people: Integers) -> Meanings:
    """`samples` are (n, LENGTH), and `people` counts from 0."""
    faces = LAYOUT.unpack(samples)
    shapes = (faces.shape + frame.shape) / PUPIL_DISTANCE
    pooled = faces.shade.reshape(len(samples), SIDE // _POOLED, _POOLED, -1, _POOLED).mean(axis=(2, 4))

    def apart(first: int, second: int) -> Floats:
        return np.linalg.norm(shapes[:, first] - shapes[:, second], axis=1)

    # A wide mouth may be part of identity, so a smile is measured as the widening that the texture predicts.
    texture, opening = pooled.reshape(len(samples), -1), apart(*scheme.MOUTH_OPENING)
    smile = texture @ regression(
        _within_person(texture, people), _within_person(apart(48, 54) / apart(27, 32), people), 0.1
    )
    turn = yaw(shapes * SQUARE.pupil_distance)
    nod = shapes[:, [41, 46, 47, 67], 1].mean(axis=1) - shapes[:, [0, 1, 13, 14], 1].mean(axis=1)
    middle = pooled[:, 7:24, 8:22]
    side = middle[..., 7:].mean(axis=(1, 2)) - middle[..., :7].mean(axis=(1, 2))
    top = pooled[:, 6:9, 11:19].mean(axis=(1, 2)) - pooled[:, 10:13, 9:21].mean(axis=(1, 2))
    amounts = np.column_stack([turn, nod, smile, opening, side, top, turn**2])
    amounts -= [
        0,
        nod.mean(),
        np.quantile(smile, _NEUTRAL_SMILE),
        np.quantile(opening, 0.1),
        0,
        np.median(top),
        0,
    ]
    scales = amounts.std(axis=0) + 1e-9
    return Meanings(
        amounts,
        regression(_within_person(amounts / scales, people), _within_person(coordinates, people), 0.002)
        / scales[:, None],
    )


def _within_person(rows: Floats, people: Integers) -> Floats:
    """Each row minus its person's mean, for the people who have several rows."""
    sums = np.zeros((people.max() + 1, *rows.shape[1:]))
    np.add.at(sums, people, rows)
    return (rows - (sums.T / np.bincount(people)).T[people])[np.bincount(people)[people] > 1]


def regression(inputs: Floats, outputs: Floats, ridge: float) -> Floats:
    gram = inputs.T @ inputs
    return np.linalg.solve(
        gram + (ridge * np.diag(gram).mean() + 1e-12) * np.eye(len(gram)), inputs.T @ outputs
    )
