"""Lossless encoding of faces and features as bytes: PNG pictures, little-endian floats and bit masks."""

import io
import zlib
from typing import NamedTuple

import numpy as np
from PIL import Image, PngImagePlugin

from engine.arrays import Floats
from engine.errors import InputError
from engine.vision.face import FaceImage
from engine.vision.registration import SQUARE
from engine.vision.scheme import POINT_COUNT

LARGEST_SIDE = 1024
_FARTHEST_POINT = 16 * LARGEST_SIDE
_MASK_SHAPE = (SQUARE.height, SQUARE.width)


class PackedFace(NamedTuple):
    picture: bytes
    points: bytes
    aligned: bool
    hidden: bytes | None


def pack(face: FaceImage) -> PackedFace:
    fault = _fault(face)
    if fault:
        raise InputError(f"This face cannot be stored: {fault}. Make it with FaceImage.cut.")
    picture = io.BytesIO()
    Image.fromarray(face.image).save(picture, "PNG", compress_level=1)
    hidden = None if face.hidden is None else np.packbits(face.hidden).tobytes()
    return PackedFace(picture.getvalue(), face.points.astype("<f4").tobytes(), face.aligned, hidden)


def unpack(packed: PackedFace) -> FaceImage:
    """Raises ValueError, with the cause, if the bytes are damaged."""
    try:
        PngImagePlugin.PngImageFile(io.BytesIO(packed.picture)).verify()  # decoding skips the checksums
        with PngImagePlugin.PngImageFile(io.BytesIO(packed.picture)) as picture:
            if max(picture.size) > LARGEST_SIDE or picture.mode not in ("L", "RGB"):
                raise ValueError(f"a picture is not 8-bit grey or RGB of at most {LARGEST_SIDE} pixels")
            image = np.array(picture)
    except (OSError, SyntaxError, EOFError, IndexError) as error:
        raise ValueError(f"a picture cannot be decoded: {error}") from error
    hidden = None
    if packed.hidden is not None:
        bits = np.unpackbits(np.frombuffer(packed.hidden, np.uint8))
        hidden = bits[: SQUARE.height * SQUARE.width].reshape(_MASK_SHAPE).astype(bool)
    points = np.frombuffer(packed.points, "<f4").reshape(-1, 2).astype(np.float32)
    face = FaceImage(image, points, bool(packed.aligned), hidden)
    fault = _fault(face)
    if fault:
        raise ValueError(fault)
    return face


def pack_features(vector: Floats, owner: str) -> bytes:
    """Little-endian float32 values, then a CRC-32 of them and of `owner`, the cache key and sample id."""
    content = vector.astype("<f4").tobytes()
    return content + _checksum(content, owner)


def unpack_features(packed: bytes | None, owner: str) -> Floats | None:
    """The vector, or None if the bytes are damaged or were stored for another `owner`."""
    if not packed or _checksum(memoryview(packed)[:-4], owner) != packed[-4:]:
        return None
    return np.frombuffer(packed, "<f4")[:-1]


def _checksum(content: bytes | memoryview, owner: str) -> bytes:
    return zlib.crc32(content, zlib.crc32(owner.encode())).to_bytes(4, "little")


def _fault(face: FaceImage) -> str | None:
    """Why a face cannot be stored, or None if it can."""
    image = face.image
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
        return "the picture is not 8-bit grey or RGB"
    if image.size == 0 or max(image.shape) > LARGEST_SIDE:
        return f"the picture is empty or over {LARGEST_SIDE} pixels across"
    if face.points.shape != (POINT_COUNT, 2) or not (np.abs(face.points) < _FARTHEST_POINT).all():
        return f"the landmarks are not {POINT_COUNT} points near the picture"
    if face.hidden is not None and face.hidden.shape != _MASK_SHAPE:
        return f"the mask is not {SQUARE.width}x{SQUARE.height}"
    return None
