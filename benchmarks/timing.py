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


def process(*words, env=None):
    """Seconds and peak resident bytes of a command."""
    # A child's peak counts its parent's size at the fork, so a small go-between starts it.
    meter = (
        "import os, subprocess, sys, time; start = time.perf_counter();"
        "_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0);"
        "print(time.perf_counter() - start, usage.ru_maxrss * 1024); sys.exit(bool(status))"
    )
    done = subprocess.run(
        [sys.executable, "-c", meter, *map(str, words)], capture_output=True, env=os.environ | (env or {}), check=False
    )
    if done.returncode:
        raise RuntimeError(done.stderr.decode()[-2_000:])
    return tuple(map(float, done.stdout.split()))


def best_process(*words, runs=3):
    return min(process(*words) for _ in range(runs))


def script(code):
    return [sys.executable, "-c", code]


def seconds(value):
    return f">{-value:.0f} s" if value < 0 else f"{value:.2f} s" if value >= 1 else f"{1e3 * value:.3g} ms"
