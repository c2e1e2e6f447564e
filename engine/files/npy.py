"""Reading NumPy's `.npy` arrays out of a zip, from any thread.

`numpy.load` evaluates each header with `ast`, which in some releases of Python 3.11 raises SystemError when
two threads use it at once. Models and caches are read on several threads, so the header is matched instead.
"""

import math
import re
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

_HEADER = re.compile(
    rb"\x93NUMPY\x01\x00..\{'descr': '([<>|][biufcSU]\d{1,6})', 'fortran_order': (True|False), "
    rb"'shape': \(([\d, ]*)\), \} *\n",
    re.DOTALL,
)


def read_array(archive: ZipFile, name: str) -> NDArray[Any]:
    """The array of numbers or text in `name.npy`. Anything else raises ValueError or, if absent, KeyError."""
    content = archive.read(f"{name}.npy")
    if (header := _HEADER.match(content)) is None:
        raise ValueError(f"{name} is not an array of numbers or text")
    shape = [int(length) for length in re.findall(rb"\d+", header[3])]
    try:
        values = np.frombuffer(content, header[1].decode(), offset=header.end())
    except TypeError:
        raise ValueError(f"{name} has values of an unknown size") from None
    if len(values) != math.prod(shape):
        raise ValueError(f"{name} is cut short")
    return values.reshape(shape, order="F" if header[2] == b"True" else "C").copy(order="K")


def read_arrays(archive: ZipFile) -> dict[str, NDArray[Any]]:
    """Every array of a `.npz` file."""
    names = (entry.removesuffix(".npy") for entry in archive.namelist())
    return {name: read_array(archive, name) for name in names}
