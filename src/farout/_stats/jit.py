"""Numba kernels: compiled on first call, cached where that is possible, free of the GIL."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import numba
from numba.core import event

from farout._arrays import Out, Parameters
from farout._progress import status


def _jit(function: Callable[..., Any], **options: Any) -> Any:
    return numba.njit(nogil=True, error_model="numpy", **options)(function)


def kernel(function: Callable[Parameters, Out]) -> Callable[Parameters, Out]:
    """A compiled function that Python calls. It works whatever state Numba's cache is in."""
    uncached = _jit(function)
    try:
        current = _jit(function, cache=True)
    except RuntimeError:  # Numba found nowhere to write its cache.
        return uncached

    @wraps(function)
    def call(*arguments: Parameters.args, **options: Parameters.kwargs) -> Out:
        nonlocal current
        attempted = current
        try:
            return attempted(*arguments, **options)
        except Exception:
            # Kernels raise nothing themselves, and unpickling a damaged cache file can raise anything.
            if attempted is uncached:
                raise
        current = uncached
        _forget_cache(function)
        return uncached(*arguments, **options)

    return call


def _forget_cache(function: Callable[..., Any]) -> None:
    """Let the next run build a sound cache. Recompiling a function that was never called only empties its index."""
    with suppress(OSError, RuntimeError):
        _jit(function, cache=True).recompile()


def inlined(function: Callable[Parameters, Out]) -> Callable[Parameters, Out]:
    """A part of a kernel, which is compiled and cached with it."""
    return _jit(function, inline="always")


def summing(function: Callable[Parameters, Out]) -> Callable[Parameters, Out]:
    """A part of a kernel whose additions may be regrouped, so that sums vectorise. NaN keeps its meaning."""
    return _jit(function, fastmath={"reassoc"})


class _Announcer(event.Listener):
    def on_start(self, _: event.Event) -> None:
        status.compiling = True

    def on_end(self, _: event.Event) -> None:
        status.compiling = False


event.register("numba:compile", _Announcer())
