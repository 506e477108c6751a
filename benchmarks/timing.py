"""Measuring calls and whole processes."""

import gc
import os
import signal
import subprocess
import sys
import time
import tracemalloc

FAROUT = [sys.executable, "-m", "farout"]


class TooSlow(BaseException):
    pass


def _give_up(*_):
    raise TooSlow


def best(call, budget=1.5, limit=0):
    """The best of a few runs, in seconds. A call that outlasts `limit` is stopped, and the negated limit returned."""
    signal.signal(signal.SIGALRM, _give_up)
    times = []
    gc.collect()
    try:
        # A slow first run may have been loading code, so only a very slow one stands alone.
        while len(times) < 2 - (sum(times) > 1) or (sum(times) < budget and len(times) < 30):
            signal.alarm(limit)
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
    except TooSlow:
        return -limit
    finally:
        signal.alarm(0)
    return min(times)


def peak_bytes(call):
    """What Python and NumPy allocate on top of what is already there."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _metered(words, env=None):
    """Seconds, peak resident bytes and exit code of a command, and its standard error."""
    # A child's peak counts its parent's size at the fork, so a small go-between starts it.
    meter = (
        "import os, subprocess, sys, time; start = time.perf_counter();"
        "_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0);"
        "print(time.perf_counter() - start, usage.ru_maxrss * 1024, os.waitstatus_to_exitcode(status))"
    )
    command = [sys.executable, "-c", meter, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), check=True)
    spent, peak, code = map(float, done.stdout.split())
    if code not in (0, -signal.SIGALRM):
        raise RuntimeError(done.stderr[-2_000:])
    return spent, peak, code, done.stderr


def process(*words, env=None):
    """Seconds and peak resident bytes of a command."""
    return _metered(words, env)[:2]


def best_process(*words, runs=3):
    return min(process(*words) for _ in range(runs))


def script(code):
    return [sys.executable, "-c", code]


def seconds(value):
    return f">{-value:.1f} s" if value < 0 else f"{value:.2f} s" if value >= 1 else f"{1e3 * value:.3g} ms"
