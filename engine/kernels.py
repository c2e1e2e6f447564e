"""The one way to compile a hot loop.

A cached kernel is not rebuilt when a callee in another file changes, so a kernel calls only kernels of
its own file.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums vectorise, and keeps infinities and NaN meaningful.
_SAFE_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL, cached on disk wherever a cache can be written."""
    options = {"nogil": True, "fastmath": _SAFE_FAST_MATH, "error_model": "numpy"}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package nor the home folder is writable
        return njit(**options)(function)
