"""The frames that the pages receive."""

from dataclasses import dataclass

from engine.arrays import Pixels
from engine.files.media.occasion import UNKNOWN_OCCASION, Occasion
from engine.vision.face import Face


@dataclass(frozen=True, eq=False)
class TrackedFrame:
    """A picture together with the faces that were found in it."""

    image: Pixels
    faces: tuple[Face, ...] = ()
    """The faces, largest first."""
    index: int = 0
    time: float = 0.0
    """Seconds into the source."""
    source: int = 0
    """Changes whenever another source is opened."""
    shot: int = 0
    """Changes whenever a frame does not follow on from the last: tracks are compared within one shot only."""
    captured: float = 0.0
    """`time.perf_counter()` when the picture was read."""
    mirrored: bool = False
    """Whether to show it flipped. `image` and `faces` themselves are never flipped."""
    continuous: bool = False
    """Whether it is a frame of a video, and so resembles its neighbours."""
    pace: int = 1
    """How many frames of its video make a thirtieth of a second. It is at least 1."""
    searched: bool = True
    """Whether faces were searched for. If not, as while the localiser loads, `faces` is empty."""
    turns: int = 0
    """The anticlockwise quarter turns by which a still picture was rotated to find a face."""
    name: str = ""
    """The file's name, for a picture."""
    occasion: Occasion = UNKNOWN_OCCASION
