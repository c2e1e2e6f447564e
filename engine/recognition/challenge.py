"""A challenge-response check: head turns in a random order, which a replayed video cannot foresee."""

import random
from collections.abc import Sequence
from enum import Enum, IntEnum

from engine.recognition.presentation import Solidity

TURNS = 5
"""The number of turns. A recording matches them all with probability 1 / 2 ** TURNS."""
# Degrees of yaw. Faces are asymmetric, so turns are measured from where the head first rests within _AHEAD.
_AHEAD = 25.0
_RETURNED, _TURNED = 8.0, 15.0
_REST_SECONDS, _TIMEOUT_SECONDS = 0.7, 4.0


class Turn(IntEnum):
    """A direction from the person's point of view. Their left is the right of an unmirrored picture."""

    LEFT = 1
    RIGHT = -1


class Outcome(Enum):
    PASSED = "A real head made every turn"
    WRONG_WAY = "The head turned the other way"
    TOO_SLOW = "The head did not follow in time"
    NOT_SOLID = "The face was not found to be solid"
    LOST = "The face left the picture"


class Challenge:
    """Asks for one turn at a time, each only after the head has rested facing the camera."""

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
        elif abs(seconds - self._since) > _TIMEOUT_SECONDS:
            self.outcome = Outcome.LOST if yaw is None else Outcome.TOO_SLOW
        elif self.asked is None:
            if turn is None or abs(turn) > (_AHEAD if self._origin is None else _RETURNED):
                self._last_away = seconds
            elif seconds - self._last_away >= _REST_SECONDS:
                self.asked, self._since = self._turns[self.made], seconds
                self._origin = yaw if self._origin is None else self._origin
        elif turn is not None and abs(turn) >= _TURNED:
            if turn * self.asked < 0:
                self.outcome = Outcome.WRONG_WAY
                return
            self.made, self.asked, self._since = self.made + 1, None, None
            if self.made == len(self._turns):
                self.outcome = Outcome.PASSED if solidity is Solidity.SOLID else Outcome.NOT_SOLID
