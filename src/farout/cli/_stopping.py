"""A scheduler's stop or a closed terminal should remove drafts and spills just as Ctrl-C does."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_REPEAT_SECONDS = 0.5


def _interrupt(number: int, frame: object) -> None:
    """Unless one is already being handled: a second must not cut the cleaning up short."""
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    if not error:
        raise KeyboardInterrupt


def _repeat_stop(wakeup: int, finished: threading.Event, main_thread: int) -> None:
    """Python misses a signal that comes just before a wait on a pipe, and finalisers swallow its exception."""
    os.read(wakeup, 1)
    while not finished.wait(_REPEAT_SECONDS):
        signal.pthread_kill(main_thread, signal.SIGTERM)


@contextmanager
def stops_as_interrupts() -> Iterator[None]:
    signal.signal(signal.SIGTERM, _interrupt)
    finished = threading.Event()
    if sys.platform != "win32":
        # nohup asks us to ignore it.
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
            signal.signal(signal.SIGHUP, _interrupt)
        read_end, write_end = os.pipe()
        os.set_blocking(write_end, False)
        signal.set_wakeup_fd(write_end, warn_on_full_buffer=False)
        threading.Thread(target=_repeat_stop, args=(read_end, finished, threading.get_ident()), daemon=True).start()
    try:
        yield
    finally:
        finished.set()
        if sys.platform != "win32":
            # The terminal and the shell each send one, and temporary files are still removed on exit.
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
