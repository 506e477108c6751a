"""Measuring calls and whole processes."""

import gc
import multiprocessing
import os
import re
import signal
import subprocess
import sys
import time
import tracemalloc
import warnings
from pathlib import Path

FAROUT = [sys.executable, "-m", "farout"]
# The outermost imports, whose times include those of the others.
_IMPORT = re.compile(r"^import time: +\d+ \| +(\d+) \| \S", re.MULTILINE)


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


def _time_here(call, warm_up, limit, sender):
    warnings.simplefilter("ignore")
    warm_up()
    signal.alarm(limit)
    start = time.perf_counter()
    call()
    sender.send(time.perf_counter() - start)


def best_apart(call, warm_up, limit):
    """As `best`, once and in a warmed process of its own, for native code that a signal handler cannot stop."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("spawn").Process(target=_time_here, args=(call, warm_up, limit, sender))
    child.start()
    child.join()
    if child.exitcode not in (0, -signal.SIGALRM):
        raise RuntimeError(f"{call} failed")
    return -limit if child.exitcode else receiver.recv()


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


def without_imports(code, limit=0):
    """As `process`, for a script, less the time that Python reports for its imports and less Python's start and exit.

    The best of a few fresh processes. One that outlasts `limit` is stopped, and its time so far returned negated.
    """
    start = f"import signal, sys, time; signal.alarm({limit}); print('began', file=sys.stderr); t = time.perf_counter()"
    end = "print('took', time.perf_counter() - t, file=sys.stderr)"
    words = [sys.executable, "-W", "ignore", "-X", "importtime", "-c", "\n".join([start, code, end])]
    runs = []
    while len(runs) < 3 and sum(spent for spent, _ in runs) < 1:
        _, peak, stopped, log = _metered(words, {"PYTHONPATH": str(Path(__file__).parent)})
        imports = sum(map(int, _IMPORT.findall(log.partition("began")[2]))) / 1e6
        if stopped:
            return imports - limit, peak
        runs.append((float(log.rpartition("took")[2].split()[0]) - imports, peak))
    return min(runs)


def best_process(*words, runs=3):
    return min(process(*words) for _ in range(runs))


def script(code):
    return [sys.executable, "-c", code]


def seconds(value):
    return f">{-value:.1f} s" if value < 0 else f"{value:.2f} s" if value >= 1 else f"{1e3 * value:.3g} ms"
