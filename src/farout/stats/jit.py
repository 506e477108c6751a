"""Numba kernels: compiled on first call, cached where that is possible, free of the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from farout.progress import status

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **settings: Any) -> Function:
    settings |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **settings)(function))
    except RuntimeError:  # Numba found nowhere to write its cache.
        return cast(Function, numba.njit(**settings)(function))


def summing_kernel(function: Function) -> Function:
    """Additions may be regrouped, which lets a sum vectorise. NaN and infinity keep their meaning."""
    return kernel(function, fastmath={"reassoc"})


class _Announcer(event.Listener):
    def on_start(self, _: event.Event) -> None:
        status.compiling = True

    def on_end(self, _: event.Event) -> None:
        status.compiling = False


event.register("numba:compile", _Announcer())
