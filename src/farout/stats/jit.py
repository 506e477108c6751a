"""Numba kernels: compiled on first call, cached where that is possible, free of the GIL.

Callers allocate every array, since kernels are built without Numba's memory runtime.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

from farout.progress import status

Function = TypeVar("Function", bound=Callable[..., Any])


# The last release on which loading without the compiler was tested.
_NEWEST_TESTED = (0, 68)
_Cache: Any = caching.FunctionCache


class _QuickCache(_Cache):
    """Loads machine code without setting up the compiler first, which takes twice as long as importing Numba."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)
        return None


def kernel(function: Function, **settings: Any) -> Function:
    # No kernel allocates, so none needs Numba's runtime, nor the reference counting that it puts inside loops.
    settings |= {"nogil": True, "error_model": "numpy", "_nrt": False}
    compiled: Any = numba.njit(**settings)(function)
    # Numba raises this where it finds nowhere to write its cache.
    with suppress(RuntimeError):
        if numba.version_info.short <= _NEWEST_TESTED:
            compiled._cache = _QuickCache(function)
        else:
            compiled.enable_caching()
    return cast(Function, compiled)


def summing_kernel(function: Function) -> Function:
    """Additions may be regrouped, which lets a sum vectorise. NaN and infinity keep their meaning."""
    return kernel(function, fastmath={"reassoc"})


def inlined(function: Function) -> Function:
    return kernel(function, inline="always")


class _Announcer(event.Listener):
    def on_start(self, _: event.Event) -> None:
        status.compiling = True

    def on_end(self, _: event.Event) -> None:
        status.compiling = False


event.register("numba:compile", _Announcer())
