"""Model files: a zip of `.npy` arrays and one JSON description. Nothing in them is ever executed."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import ModelError
from engine.files.atomic import replacing
from engine.files.guard import note_inputs
from engine.files.npy import read_array

FORMAT = "liv-model"
FORMAT_VERSION = 3
SUFFIX = ".livmodel"
MAX_UNPACKED_BYTES = 4 << 30
DERIVED = "derived."
"""The prefix of arrays that can be computed from the others, and are stored only to speed up loading."""
_DESCRIPTION = "model.json"
_WORTH_DEFLATING = 0.75  # size ratio; weights shrink by only a tenth, and are quicker to read uncompressed

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Card:
    """What a user should know about a trained model, in plain text."""

    summary: str = ""
    data: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    figures: dict[str, str] = field(default_factory=dict)
    pictures: dict[str, str] = field(default_factory=dict, repr=False)
    """Fingerprints of the "training" and "calibration" faces, from `training.face_fingerprints`."""


@dataclass(frozen=True, eq=False)
class ModelFile:
    """`kind` is "detector", "shape" or a system's name. `settings` and `extras` are JSON values."""

    kind: str
    arrays: Arrays
    settings: Mapping[str, Any] = field(default_factory=dict)
    card: Card = field(default_factory=Card)
    extras: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of kind, settings and arrays. The card, the extras and derived arrays do not count."""
        digest = hashlib.sha256(json.dumps([self.kind, dict(self.settings)], sort_keys=True).encode())
        for name, array in sorted(self.arrays.items()):
            if not name.startswith(DERIVED):
                digest.update(f"{name}{array.dtype.str}{array.shape}".encode())
                digest.update(array.ravel().data)
        return digest.hexdigest()[:16]

    def save(self, path: Path, *, private: bool = True) -> None:
        """Write whole or not at all. Equal models give equal bytes.

        A model can reconstruct faces of its training people, so by default only its owner may read it.
        """
        description = {
            "format": FORMAT,
            "version": FORMAT_VERSION,
            "kind": self.kind,
            "arrays": sorted(self.arrays),
            "settings": dict(self.settings),
            "card": asdict(self.card),
            "extras": dict(self.extras),
        }
        with replacing(path, private=private) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            text = json.dumps(description, indent=1)
            archive.writestr(zipfile.ZipInfo(_DESCRIPTION), text, zipfile.ZIP_DEFLATED)
            for name, array in sorted(self.arrays.items()):
                content = io.BytesIO()
                np.save(content, array, allow_pickle=False)
                archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content.getvalue(), _compression(content))


def _compression(content: io.BytesIO) -> int:
    shrinks = len(zlib.compress(content.getbuffer(), 1)) < _WORTH_DEFLATING * content.tell()
    return zipfile.ZIP_DEFLATED if shrinks else zipfile.ZIP_STORED


def read_model(path: Path, kind: str | None = None) -> ModelFile:
    """Read a model file, which must be of `kind` if that is given."""
    note_inputs(path)
    try:
        with zipfile.ZipFile(path) as archive:
            model = _unpack(archive, path)
    except FileNotFoundError:
        raise ModelError(f"The model file {path} does not exist. Check the path.") from None
    except (
        OSError,
        EOFError,
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        TypeError,
        ValueError,
        RuntimeError,
    ) as error:
        raise ModelError(
            f"{path} is damaged or is not a model file ({error}). Restore it from a copy or train it again."
        ) from error
    if kind is not None and model.kind != kind:
        raise ModelError(f"{path} holds a {model.kind} model. Choose a {kind} model.")
    return model


def _unpack(archive: zipfile.ZipFile, path: Path) -> ModelFile:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB")
    description = json.loads(archive.read(_DESCRIPTION))
    if description["format"] != FORMAT:
        raise ValueError(f"its format is {description['format']!r}")
    if description["version"] > FORMAT_VERSION:
        raise ModelError(
            f"{path} was written by a newer LIV Studio (model format {description['version']}; this version "
            f"reads up to {FORMAT_VERSION}). Upgrade LIV Studio to use it."
        )
    return ModelFile(
        kind=str(description["kind"]),
        arrays={name: _array_without_nan(archive, name) for name in description["arrays"]},
        settings=dict(description["settings"]),
        card=Card(**description["card"]),
        extras=dict(description["extras"]),
    )


def _array_without_nan(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    array = read_array(archive, name)
    if array.dtype.kind == "f" and _holds_nan(array):
        raise ValueError(f"{name} holds NaN")
    return array


def _holds_nan(array: NDArray[Any]) -> bool:
    if array.dtype != np.float16:
        return bool(np.isnan(array).any())
    # NumPy computes slowly in half precision. A NaN's bits exceed those of the infinity with its sign.
    return bool(array.view(np.int16).max(initial=0) > 0x7C00 or array.view(np.uint16).max(initial=0) > 0xFC00)
