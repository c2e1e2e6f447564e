"""InsightFace's `.bin` packs: a pickle of encoded pictures, two for each label.

No code from the pickle runs. The few classes that a pack may name are replaced by stubs that only hold data.
"""

import pickle
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import InputError
from engine.files.atomic import replacing
from engine.files.cache import Cache, digest
from engine.files.databases.pairs import PairList, consecutive_folds
from engine.files.databases.protocol import Protocol
from engine.files.guard import note_inputs
from engine.files.scores.score_set import FOLD

BENCHMARK = "InsightFace"


class _NumPyStub:
    """A stub for a NumPy array, scalar or dtype, which only records its arguments and state."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments
        self.state: Any = ()

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in (
            "ndarray",
            "dtype",
            "_reconstruct",
            "_frombuffer",
            "scalar",
        ):
            return type(name, (_NumPyStub,), {})
        if (module, name) == ("_codecs", "encode"):
            return lambda text, encoding: str.encode(text, "latin-1")
        if module in ("builtins", "__builtin__") and name in ("bytes", "bytearray"):
            return lambda content=b"", *_: (
                content.encode("latin-1") if isinstance(content, str) else b"" + content
            )
        raise pickle.UnpicklingError(
            f"it asks for {module}.{name}, and only bytes, lists, numbers and arrays are read"
        )


def is_pack(path: Path) -> bool:
    return path.suffix.lower() == ".bin" and path.is_file()


def read_pack(path: Path) -> Protocol:
    """Read a pack, and extract each distinct picture into the cache. A key is the picture's first index."""
    pictures, labels = _contents(path)
    names = [digest(picture) for picture in pictures]
    folder = Cache.named(f"pack-{digest(names)}").folder
    files = [folder / f"{name}.jpg" for name in names]
    for file, picture in dict(zip(files, pictures, strict=True)).items():
        if not file.is_file() or file.read_bytes() != picture:
            with replacing(file, tidy_first=False) as scratch:
                scratch.write_bytes(picture)
    firsts: dict[str, str] = {}
    keys = [firsts.setdefault(name, str(place)) for place, name in enumerate(names)]
    pairs = PairList(keys[::2], keys[1::2], labels, {FOLD: consecutive_folds(len(labels))})
    return replace(
        pairs.protocol(path.stem, lambda key: files[int(key)]), benchmark=BENCHMARK, faces="central"
    )


def _contents(path: Path) -> tuple[list[bytes], list[bool]]:
    note_inputs(path)
    try:
        with path.open("rb") as file:
            encoded, raw_labels = _Unpickler(file, encoding="bytes").load()
        pictures = [memoryview(_plain(each)).tobytes() for each in encoded]
        labels = np.array([_plain(each) for each in _plain(raw_labels)]).ravel().tolist()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error
    except Exception as error:  # a damaged pickle can fail in any way
        raise InputError(f"{path} is damaged, or is not a pack of pictures and labels: {error}.") from error
    if not labels or len(pictures) != 2 * len(labels) or not all(label in (0, 1) for label in labels):
        raise InputError(
            f"{path} has {len(pictures)} pictures and {len(labels)} labels. A pack has two pictures for each "
            "label, and each label is true or false."
        )
    return pictures, list(map(bool, labels))


def _plain(value: Any) -> Any:
    """The numbers that a stub holds, as a flat array. Any other value is returned unchanged."""
    if not isinstance(value, _NumPyStub):
        return value
    parts = value.state or value.arguments
    (kind,) = (part for part in parts if isinstance(part, _NumPyStub))
    content = next(part for part in parts if isinstance(part, bytes | bytearray | list))
    if isinstance(content, list):
        return content
    return np.frombuffer(content, np.dtype(kind.arguments[0]).newbyteorder(kind.state[1]))
