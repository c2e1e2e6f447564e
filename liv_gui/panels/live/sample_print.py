"""A clip of a simulated print of a sample person, which shows the attack without a camera."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from engine.files.locations import cache_folder
from engine.files.media.images import read_image
from engine.vision.face import FaceImage
from liv_gui.panels.sample_people import pictures_of

if TYPE_CHECKING:
    from engine.vision.localiser import Localiser

_SEED = 4  # for the simulated hand and camera: with this seed the print is near, and high on the right


def print_clip(person: str, localiser: "Localiser") -> Path:
    """The cached clip of the person's last picture, which is never enrolled. Call it on a worker thread."""
    from engine.files.media.video_writer import write_video
    from engine.vision.augmentation.prints import FRAME_RATE, flat_sheet, turned_by_hand  # loads Numba

    path = cache_folder() / "sample-prints-1" / f"{person}.mp4"
    if not path.is_file():
        image = read_image(pictures_of(person)[-1])
        face = FaceImage(image, localiser.locate(image)[0].points)
        frames = turned_by_hand(
            face, flat_sheet, np.random.default_rng(_SEED), seconds=5, size=(760, 440), left=260
        )
        write_video(path, frames, FRAME_RATE)
    return path
