"""A progress line, shown only on a terminal and only once work has taken a second."""

import threading
import time
from typing import Self, TextIO

from farout._progress import status

_DELAY, _TICK = 1.0, 0.1
_COMPILING = "compiling the fast kernels (first run only)"
_CLEAR = "\r\x1b[K"


class Spinner:
    def __init__(self, stream: TextIO) -> None:
        self.stream, self.done = stream, threading.Event()
        self.thread = threading.Thread(target=self._show if stream.isatty() else self._announce, daemon=True)

    def __enter__(self) -> Self:
        self.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.done.set()
        self.thread.join()

    def _show(self) -> None:
        started, shown = time.monotonic(), False
        while not self.done.wait(_TICK):
            if (elapsed := time.monotonic() - started) > _DELAY or status.compiling:
                share = "" if status.share is None else f" {status.share:.0%}"
                doing = _COMPILING if status.compiling else status.stage + share
                print(f"{_CLEAR}farout: {doing} ({elapsed:.0f} s)", end="", file=self.stream, flush=True)
                shown = True
        if shown:
            print(_CLEAR, end="", file=self.stream, flush=True)

    def _announce(self) -> None:
        """A log gets no progress, but one line for the only pause that the data does not explain."""
        while not self.done.wait(_TICK):
            if status.compiling:
                print(f"farout: {_COMPILING}", file=self.stream, flush=True)
                return
