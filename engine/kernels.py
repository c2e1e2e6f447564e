"""The one way to compile a hot loop."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from numba import njit

from engine.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums vectorise, and keeps infinities and NaN meaningful.
_SAFE_FAST_MATH = "reassoc", "contract", "arcp", "nsz"
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL, cached on disk wherever a cache can be written.

    A cached kernel runs without Numba's compiler, so it must not print, hash or enter object mode. It may use
    kernels, intrinsics and constants of other files. Each NumPy function or method in it (`np.empty`, `.sum`,
    `.fill`) is compiled too, for 0.05 to 0.15 s a type: a plain loop or an argument is cheaper.
    """
    compiled = njit(fastmath=set(_SAFE_FAST_MATH), **_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the package nor the home folder is writable
        compiled._cache = KernelCache(function, (_SAFE_FAST_MATH, _OPTIONS))
    return compiled
