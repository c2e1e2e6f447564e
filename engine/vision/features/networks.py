"""Pretrained face networks: from a face with landmarks to an embedding of length 1."""

import threading
from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path

import cv2
import numpy as np

from engine.arrays import Floats, Pixels
from engine.errors import ModelError
from engine.norms import unit_length
from engine.parallel import map_in_order
from engine.progress import Progress, silent
from engine.vision.face import FaceImage
from engine.vision.features import onnx_range, resnet
from engine.vision.features.dlib_file import is_dlib_network
from engine.vision.pose import Pose, to_complex
from engine.vision.registration import warp
from engine.vision.scheme import LEFT_PUPIL, NOSE_TIP, RIGHT_PUPIL

_ONNX_SIZE = 112
# Where each kind of network expects our landmarks, by landmark index, as x + iy in pixels of its input.
_ONNX_PLACES = {
    LEFT_PUPIL: 38.2946 + 51.6963j,
    RIGHT_PUPIL: 73.5318 + 51.5014j,
    NOSE_TIP: 56.0252 + 71.7366j,
    48: 41.5493 + 92.3655j,
    54: 70.7299 + 92.2041j,
}
# The corners of the eyes and the base of the nose, with dlib's padding of a quarter.
_DLIB_PLACES = {
    27: 37.06 + 46.37j,
    29: 58.41 + 47.91j,
    34: 89.61 + 47.90j,
    32: 110.96 + 46.35j,
    41: 74.01 + 87.78j,
}


class Convention(StrEnum):
    """What a network expects of its input."""

    SFACE = "sface"
    """ONNX: RGB from 0 to 255."""
    ARCFACE = "arcface"
    """ONNX: RGB from -1 to 1."""
    UNIT = "unit"
    """ONNX: RGB from 0 to 1."""
    ADAFACE = "adaface"
    """ONNX: BGR from -1 to 1."""
    DLIB = "dlib"


_RANGES = {
    Convention.SFACE: onnx_range.BYTES,
    Convention.ARCFACE: onnx_range.CENTRED,
    Convention.UNIT: onnx_range.UNIT,
    Convention.ADAFACE: onnx_range.CENTRED,
}


def read_convention(content: bytes) -> Convention | None:
    """The input convention that the network's contents imply, or None if they leave it open."""
    if is_dlib_network(content):
        return Convention.DLIB
    expected = onnx_range.expected_range(content)
    if expected == onnx_range.CENTRED and onnx_range.interface(content).gives_length:
        return None  # AdaFace also outputs a length, and some of its releases take BGR and some RGB
    return next((convention for convention, each in _RANGES.items() if each == expected), None)


def network_input(face: FaceImage, convention: Convention) -> Pixels:
    """The face in RGB, registered as the network's training faces were."""
    size, places = (
        (resnet.SIZE, _DLIB_PLACES) if convention is Convention.DLIB else (_ONNX_SIZE, _ONNX_PLACES)
    )
    pose = Pose.between(to_complex(face.points[list(places)]), np.array(list(places.values())))
    picture = warp(face.image, pose.matrix(), size, size)
    return picture if picture.ndim == 3 else np.repeat(picture[..., None], 3, axis=2)


class EmbeddingNetwork:
    """A pretrained face network. Any thread may use it. The weights are loaded at the first use."""

    def __init__(self, path: Path, convention: Convention) -> None:
        self._path, self._convention = path, convention
        self._opening = threading.Lock()
        self._forward: Callable[[Pixels], Floats] | None = None

    def embed(self, face: FaceImage, *, mirror: bool = False) -> Floats:
        """With `mirror`, the mean direction of the face's embedding and its mirror image's."""
        picture = network_input(face, self._convention)
        embedding = self._embed(picture)
        return (
            unit_length(embedding + self._embed(np.ascontiguousarray(picture[:, ::-1])))
            if mirror
            else embedding
        )

    def embed_all(
        self, faces: Sequence[FaceImage], progress: Progress = silent, *, mirror: bool = False
    ) -> Floats:
        """(n, length): the faces' embeddings, computed on all cores."""

        def embed(row: int) -> Floats:
            return self.embed(faces[row], mirror=mirror)

        return np.array(map_in_order(embed, range(len(faces)), "Running the network", progress))

    def length(self) -> int:
        """How many numbers an embedding has. Weights that cannot give one raise `ModelError`."""
        size = resnet.SIZE if self._convention is Convention.DLIB else _ONNX_SIZE
        return len(self._embed(np.random.default_rng(0).integers(0, 256, (size, size, 3), np.uint8)))

    def _embed(self, picture: Pixels) -> Floats:
        try:
            with self._opening:
                self._forward = self._forward or self._open()
            output = np.array(self._forward(picture), np.float32)
        except (cv2.error, OSError) as error:
            reason = str(getattr(error, "err", None) or error).strip().splitlines()[0][:200]
            raise ModelError(f"The network cannot be run ({reason}).") from error
        if output.size != max(output.shape, default=0) or not 8 <= output.size <= 2048:
            raise ModelError(
                f"The network's output has shape {output.shape}, which is not that of a face embedding."
            )
        if not np.isfinite(output).all():
            raise ModelError("The network's output is not finite.")
        return unit_length(output.ravel())

    def _open(self) -> Callable[[Pixels], Floats]:
        if self._convention is Convention.DLIB:
            return resnet.ResNet(self._path.read_bytes())
        content = self._path.read_bytes()
        interface = onnx_range.interface(content)
        channels_last = interface.input_shape[-1:] == (3,)
        wanted = (_ONNX_SIZE, _ONNX_SIZE, 3) if channels_last else (3, _ONNX_SIZE, _ONNX_SIZE)
        if any(
            size not in (0, expected)
            for size, expected in zip(interface.input_shape[1:], wanted, strict=False)
        ):
            raise ModelError(f"The network takes an input of shape {interface.input_shape[1:]}.")
        # From bytes, since OpenCV cannot open every Unicode path on Windows.
        graph, lock = cv2.dnn.readNetFromONNX(np.frombuffer(content, np.uint8)), threading.Lock()
        low, high = _RANGES[self._convention]
        scale, bgr = (high - low) / 255, self._convention is Convention.ADAFACE

        def forward(picture: Pixels) -> Floats:
            blob = cv2.dnn.blobFromImage(picture, scale, mean=(-low / scale,) * 3, swapRB=bgr)
            with lock:
                graph.setInput(np.ascontiguousarray(blob.transpose(0, 2, 3, 1)) if channels_last else blob)
                return np.array(graph.forward(interface.output), np.float32)

        return forward
