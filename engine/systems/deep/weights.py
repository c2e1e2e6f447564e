"""The network weights chosen for `liv-deep`. Each file is stored under its hash, beside its PLDA."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from engine.errors import ModelError
from engine.files.atomic import write_bytes
from engine.files.locations import data_folder, shipped_model
from engine.files.model_file import SUFFIX
from engine.vision.features.networks import Convention, EmbeddingNetwork

SYSTEM = "liv-deep"
FORMAT_VERSION = 1
HOW_TO_CHOOSE = (
    "Run `liv weights download dlib` for dlib's ResNet (21 MB, public domain) or `liv weights choose FILE`, "
    "or use File > Weights for liv-deep."
)


@dataclass(frozen=True)
class Weights:
    convention: Convention
    sha256: str

    @classmethod
    def of_key(cls, key: str) -> "Weights":
        convention, _, sha256 = key.partition("-")
        if not re.fullmatch("[0-9a-f]{64}", sha256):
            raise ValueError(f"{key!r} names no weights")
        return cls(Convention(convention), sha256)

    @property
    def key(self) -> str:
        return f"{self.convention}-{self.sha256}"

    @property
    def path(self) -> Path:
        """LIV Studio's copy, which later changes to the user's file do not affect."""
        return weights_folder() / f"{self.sha256}.weights"

    @property
    def model_path(self) -> Path:
        """The PLDA and calibration that belong to these weights."""
        return shipped_model(SYSTEM) if self == DLIB_RESNET else weights_folder() / f"{self.key}{SUFFIX}"

    def missing(self) -> str | None:
        if not self.path.is_file():
            return (
                f"It needs the {self.convention} weights whose SHA-256 starts with {self.sha256[:12]}. "
                f"{HOW_TO_CHOOSE}"
            )
        return None

    def network(self) -> EmbeddingNetwork:
        if missing := self.missing():
            raise ModelError(f"{SYSTEM} is not available. {missing}")
        return _network(self.path, self.convention)


DLIB_RESNET = Weights(Convention.DLIB, "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30")
"""dlib_face_recognition_resnet_model_v1.dat, whose PLDA and calibration are shipped."""


@dataclass(frozen=True)
class Chosen:
    weights: Weights
    name: str
    """The name of the file that the weights came from."""


_network = lru_cache(maxsize=2)(EmbeddingNetwork)


def weights_folder() -> Path:
    return data_folder() / "deep"


def chosen() -> Chosen | None:
    """A damaged record counts as no choice. One from a newer version raises `ModelError`."""
    path = weights_folder() / "chosen.json"
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > FORMAT_VERSION:
            raise ModelError(f"{path} was written by a newer LIV Studio. Upgrade LIV Studio to use it.")
        return Chosen(Weights.of_key(stored["key"]), str(stored["name"]))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def require_chosen() -> Chosen:
    choice = chosen()
    if choice is None:
        raise ModelError(f"No pretrained weights are chosen. {HOW_TO_CHOOSE}")
    return choice


def save_choice(choice: Chosen) -> None:
    chosen()  # refuses to overwrite a newer version's record
    record = {"version": FORMAT_VERSION, "key": choice.weights.key, "name": choice.name}
    write_bytes(weights_folder() / "chosen.json", json.dumps(record).encode())
