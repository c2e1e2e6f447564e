"""The challenge, against people who follow it and recordings that cannot."""

import itertools

import numpy as np
import pytest

from engine.recognition.challenge import TURNS, Challenge, Outcome, Turn
from engine.recognition.presentation import Solidity


def obeyed(challenge, solidity=Solidity.SOLID, way=1):
    """The yaws, at ten frames a second, of somebody who turns towards what is asked."""
    yaws = [0.0]
    while challenge.outcome is None:
        challenge.add(yaws[-1], len(yaws) / 10, solidity)
        yaws.append(yaws[-1] + np.clip(25 * way * (challenge.asked or 0) - yaws[-1], -4, 4))
    return yaws


def replayed(yaws, turns):
    challenge = Challenge(turns)
    for index, yaw in enumerate(yaws):
        challenge.add(yaw, index / 10, Solidity.SOLID)
    return challenge.outcome


@pytest.mark.parametrize(
    ("solidity", "way", "outcome"),
    [
        (Solidity.SOLID, 1, Outcome.PASSED),
        (Solidity.SOLID, -1, Outcome.WRONG_WAY),
        (Solidity.SOLID, 0, Outcome.TOO_SLOW),
        (Solidity.UNKNOWN, 1, Outcome.NOT_SOLID),
        (Solidity.FLAT, 0, Outcome.NOT_SOLID),
    ],
)
def test_only_a_solid_head_that_follows_passes(solidity, way, outcome):
    challenge = Challenge()
    obeyed(challenge, solidity, way)
    assert challenge.outcome is outcome


def test_a_recording_passes_only_the_order_that_it_was_made_for():
    orders = list(itertools.product(Turn, repeat=TURNS))
    recording = obeyed(Challenge(orders[11]))
    assert [order for order in orders if replayed(recording, order) is Outcome.PASSED] == [orders[11]]


def test_a_lopsided_face_is_measured_from_its_own_rest():
    turns = [Turn.LEFT, Turn.RIGHT]
    assert replayed(np.add(obeyed(Challenge(turns)), 18), turns) is Outcome.PASSED


def test_the_order_is_drawn_anew():
    assert len({tuple(obeyed(Challenge())) for _ in range(20)}) > 3


def test_a_face_that_leaves_fails():
    assert replayed([0] * 10 + [None] * 50, [Turn.LEFT]) is Outcome.LOST
