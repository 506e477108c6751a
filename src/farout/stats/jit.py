"""Numba kernels: compiled on first call, cached where that is possible, free of the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from farout.progress import status

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **settings: Any) -> Function:
    # No kernel allocates, so none needs the reference counting that Numba would put inside its loops.
    settings |= {"nogil": True, "error_model": "numpy", "_nrt": False}
    try:
        return cast(Function, numba.njit(cache=True, **settings)(function))
    except RuntimeError:  # Numba found nowhere to write its cache.
        return cast(Function, numba.njit(**settings)(function))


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
