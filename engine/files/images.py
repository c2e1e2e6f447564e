"""The one place where picture files come in and go out."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from engine.arrays import Pixels
from engine.errors import InputError


def read_image(path: Path) -> Pixels:
    """The upright picture in RGB, whatever its format."""
    try:
        with Image.open(path) as picture:
            return np.array(ImageOps.exif_transpose(picture).convert("RGB"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} as a picture: {error}.") from error
