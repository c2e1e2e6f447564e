"""Fingerprints of a model's training and calibration faces, for warning when a test reuses them.

A fingerprint is the signs of 128 DCT coefficients of the inner face. It still matches in a copy of the
picture that was resized, recompressed or made grey.
"""

import base64
from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from engine.arrays import Booleans
from engine.files.model_file import Card
from engine.vision.face import FaceImage
from engine.vision.quality import inner_face

BITS = 128
_MOST_DIFFERING = 14  # bits; another picture of the same session differs in about 30, and a stranger in 55
_SIDE, _SKIPPED = 16, 10  # the lowest frequencies are alike in all faces
_COEFFICIENTS = np.hypot(*np.indices((_SIDE, _SIDE))).argsort(axis=None, kind="stable")[
    _SKIPPED : _SKIPPED + BITS
]
_AT_A_TIME = 1024


def fingerprints(faces: Iterable[FaceImage]) -> Booleans:
    """(n, BITS): one fingerprint for each face."""
    signs = [cv2.dct(inner_face(face))[:_SIDE, :_SIDE].ravel()[_COEFFICIENTS] > 0 for face in faces]
    return np.array(signs, bool).reshape(-1, BITS)


def with_fingerprints(card: Card, purpose: str, faces: Iterable[FaceImage]) -> Card:
    """Record the faces' fingerprints in the card, under the `purpose` "training" or "calibration"."""
    text = base64.b64encode(np.packbits(fingerprints(faces)).tobytes()).decode()
    return replace(card, pictures={**card.pictures, purpose: text})


def matching_fingerprints(card: Card, tested: Booleans) -> dict[str, Booleans]:
    """For each purpose in the card, which of the `tested` fingerprints match one that it records."""
    matches = {}
    for purpose, text in card.pictures.items():
        known = (
            np.unpackbits(np.frombuffer(base64.b64decode(text), np.uint8)).reshape(-1, BITS) * np.float32(2)
            - 1
        )
        blocks = np.array_split(tested * np.float32(2) - 1, len(tested) // _AT_A_TIME + 1)
        agreement = np.concatenate([(block @ known.T).max(axis=1, initial=0) for block in blocks])
        matches[purpose] = agreement >= BITS - 2 * _MOST_DIFFERING
    return matches
