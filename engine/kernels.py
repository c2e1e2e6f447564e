"""The decorator `kernel`, through which every hot loop is compiled with Numba."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

from numba import njit, types
from numba.core.registry import CPUDispatcher

from engine.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums vectorise, and keeps infinities and NaN meaningful.
_SAFE_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Kernel(CPUDispatcher):
    """A dispatcher whose calls from other kernels go to a second compilation without a Python wrapper.

    The wrapper is half of a small kernel's code.
    """

    @cached_property
    def _without_wrapper(self) -> Any:
        return njit(fastmath=_SAFE_FAST_MATH, no_cpython_wrapper=True, **_OPTIONS)(self.py_func)

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self._without_wrapper)


def kernel(function: Function) -> Function:
    """Compile a function at its first call, to run without the GIL, and cache it on disk if possible.

    A cached kernel runs without Numba's compiler, so it must not print, hash or enter object mode. It may use
    kernels, intrinsics and constants of other files.

    Each NumPy function or method in it (`np.empty`, `.sum`, `.fill`) is compiled too, at 0.05 to 0.15 s for
    each type, so a plain loop or a preallocated argument compiles faster. Likewise, an unsigned index
    compiles faster than a slice, and lets a loop vectorise just as well.
    """
    compiled = _Kernel(function, targetoptions={"nopython": True, "fastmath": _SAFE_FAST_MATH, **_OPTIONS})
    with suppress(RuntimeError):  # neither the package nor the home folder is writable
        compiled._cache = KernelCache(function, (sorted(_SAFE_FAST_MATH), _OPTIONS))
    return compiled
