"""Turns of the head that are asked for in a random order, which a replayed video cannot foresee."""

import random
from collections.abc import Sequence
from enum import Enum, IntEnum

from engine.recognition.presentation import Solidity

TURNS = 5
"""A recording follows them all once in 2 ** TURNS."""
_AHEAD = 25.0  # degrees: faces are lopsided, so each is measured from where it first rests
_RETURNED, _TURNED = 8.0, 15.0
_REST, _PATIENCE = 0.7, 4.0  # seconds


class Turn(IntEnum):
    """To the person's own side. In a picture that is not mirrored, their left is its right."""

    LEFT = 1
    RIGHT = -1


class Outcome(Enum):
    PASSED = "A real head made every turn"
    WRONG_WAY = "The head turned the other way"
    TOO_SLOW = "The head did not follow in time"
    NOT_SOLID = "The face was not found to be solid"
    LOST = "The face left the picture"


class Challenge:
    """Each turn is revealed only when the head has rested before the camera."""

    def __init__(self, turns: Sequence[Turn] | None = None) -> None:
        self._turns = turns or random.SystemRandom().choices(list(Turn), k=TURNS)
        self.made = 0
        self.asked: Turn | None = None
        """None while the person is to look at the camera."""
        self.outcome: Outcome | None = None
        self._origin: float | None = None
        self._since: float | None = None
        self._last_away = 0.0

    @property
    def progress(self) -> float:
        return self.made / len(self._turns)

    def add(self, yaw: float | None, seconds: float, solidity: Solidity) -> None:
        """Take in a frame. `yaw` is in degrees to the picture's right, and None if the face is not seen."""
        if self._since is None:
            self._since = self._last_away = seconds
        if self.outcome is not None:
            return
        turn = None if yaw is None else yaw - (self._origin or 0.0)
        if solidity is Solidity.FLAT:
            self.outcome = Outcome.NOT_SOLID
        elif abs(seconds - self._since) > _PATIENCE:
            self.outcome = Outcome.LOST if yaw is None else Outcome.TOO_SLOW
        elif self.asked is None:
            if turn is None or abs(turn) > (_AHEAD if self._origin is None else _RETURNED):
                self._last_away = seconds
            elif seconds - self._last_away >= _REST:
                self.asked, self._since = self._turns[self.made], seconds
                self._origin = yaw if self._origin is None else self._origin
        elif turn is not None and abs(turn) >= _TURNED:
            if turn * self.asked < 0:
                self.outcome = Outcome.WRONG_WAY
                return
            self.made, self.asked, self._since = self.made + 1, None, None
            if self.made == len(self._turns):
                self.outcome = Outcome.PASSED if solidity is Solidity.SOLID else Outcome.NOT_SOLID
