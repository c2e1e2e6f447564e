"""A disk cache of compiled kernels, which replaces Numba's and uses the same folders.

Numba's own cache has no checksum, misses a change in another file, and loads the whole compiler and SciPy
before it reads anything. Here a kernel is one file, which is used only if its digest matches.
"""

import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from engine.errors import StorageError
from engine.files import atomic
from engine.files.cache import digest

_VERSIONS = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__
_DIGEST_LENGTH = len(digest())


class KernelCache(FunctionCache):
    """The cache of one kernel. Creating it raises RuntimeError if no cache folder is writable."""

    def __init__(self, function: Callable[..., Any], options: object) -> None:
        super().__init__(function)
        self._function, self._inputs = function, (options, self._impl.locator.get_source_stamp())

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            content = self._path(signature, context).read_bytes()
            if content != self._with_digest(content[_DIGEST_LENGTH:], signature, context):
                return None
        except OSError:
            return None
        rtsys.initialize(context)  # the allocator, which is all that compiled code needs of the compiler
        return CompileResult._rebuild(context, *pickle.loads(content[_DIGEST_LENGTH:]))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # memory addresses, valid only in this process
            return
        # Drop the last item, the callees' globals: only object mode needs them, and they import SciPy.
        payload, context = dumps((*compiled._reduce()[:-1], ())), compiled.target_context
        with suppress(StorageError):
            atomic.write_bytes(self._path(signature, context), self._with_digest(payload, signature, context))

    def _path(self, signature: Any, context: Any) -> Path:
        name = f"{self._function.__module__.rpartition('.')[2]}.{self._function.__name__}"
        return Path(self.cache_path, f"{name}-{_variant(signature, context)[:12]}.kernel")

    def _with_digest(self, payload: bytes, signature: Any, context: Any) -> bytes:
        inputs = _variant(signature, context), self._inputs, *_sources(self._function, set())
        return digest(payload, *inputs).encode() + payload


def _variant(signature: Any, context: Any) -> str:
    """A digest of the argument types, the processor and the libraries' versions."""
    return digest(str(signature), context.codegen().magic_tuple(), _VERSIONS)


def _sources(value: object, seen: set[int]) -> Iterator[object]:
    """Everything that is compiled into a function: its code and constants, and those of its callees.

    These are taken from memory, since a source file may have changed after its import.
    """
    value = getattr(value, "__wrapped__", value)
    if isinstance(value, int | float | complex | str | type | np.generic | np.ndarray | np.dtype | None):
        yield value
    elif isinstance(value, tuple | list):
        yield len(value)
        for item in value:
            yield from _sources(item, seen)
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        yield from _sources(value.co_consts, seen)
    elif isinstance(value, FunctionType) and id(value) not in seen:
        seen.add(id(value))
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        yield from _sources([value.__code__, value.__defaults__, closure, _globals_of(value)], seen)
    elif isinstance(value, ModuleType | numba.types.Type):
        yield getattr(value, "__name__", value)


def _globals_of(function: FunctionType) -> list[object]:
    """The globals that a function refers to, and the attributes that it uses of `engine` modules."""
    codes = [function.__code__]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    names = [name for code in codes for name in code.co_names]
    values = [function.__globals__.get(name) for name in names]
    modules = [
        each for each in values if isinstance(each, ModuleType) and each.__name__.startswith("engine.")
    ]
    return values + [vars(module).get(name) for module in modules for name in names]
