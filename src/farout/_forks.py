"""Refusing to start where Polars would hang.

A forked process has none of its parent's threads. If the parent had started those of Polars, any query in the child
waits for them for ever. Polars does not tell whether it has started them, so a child tries a tiny query on the side.
"""

import io
import multiprocessing
import os
import threading
import time
from collections.abc import Callable
from functools import cache, wraps

import polars as pl

from farout._arrays import Out, Parameters, quiet
from farout._errors import FaroutError

# In seconds. The trial takes a few milliseconds; the rest is for a machine under heavy load.
_PATIENCE = 5.0
_IMPORTED_IN = os.getpid()


def uses_polars(function: Callable[Parameters, Out]) -> Callable[Parameters, Out]:
    """`quiet`, for a public entry point that may run Polars queries."""

    @wraps(function)
    def guarded(*arguments: Parameters.args, **options: Parameters.kwargs) -> Out:
        if _may_be_forked() and not _polars_answers():
            raise FaroutError(
                "This process was forked after its parent had used Polars, which then hangs. Start workers with "
                "multiprocessing.get_context('spawn') or 'forkserver'."
            )
        return function(*arguments, **options)

    return quiet(guarded)


def _may_be_forked() -> bool:
    # A worker may import this module only after the fork.
    return os.getpid() != _IMPORTED_IN or multiprocessing.parent_process() is not None


def _polars_answers() -> bool:
    trial, deadline = _trial(os.getpid())
    trial.join(max(deadline - time.monotonic(), 0))
    return not trial.is_alive()


@cache
def _trial(process: int) -> tuple[threading.Thread, float]:
    """The one trial of this process, and the time by which it should end."""
    trial = threading.Thread(target=_run_tiny_queries, name=f"farout-trial-{process}", daemon=True)
    trial.start()
    return trial, time.monotonic() + _PATIENCE


def _run_tiny_queries() -> None:
    # The readers of files and each engine have threads of their own.
    file = io.BytesIO()
    pl.DataFrame({"a": [2, 1], "b": [1, 2]}).write_parquet(file)
    query = pl.scan_parquet(file.getvalue()).sort("a")
    query.collect(engine="in-memory")
    query.collect(engine="streaming")
