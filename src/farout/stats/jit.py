"""Numba kernels: compiled on first call, cached where that is possible, free of the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from farout.progress import status

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
    except RuntimeError:  # Numba found nowhere to write its cache.
        return cast(Function, numba.njit(nogil=True, error_model="numpy")(function))


class _Announcer(event.Listener):
    def on_start(self, _: event.Event) -> None:
        status.compiling = True

    def on_end(self, _: event.Event) -> None:
        status.compiling = False


event.register("numba:compile", _Announcer())
