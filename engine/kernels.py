"""The one way to compile a hot loop."""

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
    """Other kernels call a twin without an entry from Python, which is half of a small kernel's code."""

    @cached_property
    def _twin(self) -> Any:
        return njit(fastmath=_SAFE_FAST_MATH, no_cpython_wrapper=True, **_OPTIONS)(self.py_func)

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self._twin)


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL, cached on disk wherever a cache can be written.

    A cached kernel runs without Numba's compiler, so it must not print, hash or enter object mode. It may use
    kernels, intrinsics and constants of other files. Each NumPy function or method in it (`np.empty`, `.sum`,
    `.fill`) is compiled too, for 0.05 to 0.15 s a type: a plain loop or an argument is cheaper. So is an
    unsigned index than a slice, and it lets a loop vectorise just as well.
    """
    compiled = _Kernel(function, targetoptions={"nopython": True, "fastmath": _SAFE_FAST_MATH, **_OPTIONS})
    with suppress(RuntimeError):  # neither the package nor the home folder is writable
        compiled._cache = KernelCache(function, (sorted(_SAFE_FAST_MATH), _OPTIONS))
    return compiled
