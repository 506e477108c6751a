"""The compiled kernels work whatever state Numba and its cache are in."""

import json
import os
import resource
import shutil
import subprocess
import sys
from functools import partial

import pytest
from tables import ALL

# Prints the rows that each method flags. With LONG_ROWS so low, the rules for single columns use their kernel too.
SCAN = """
import json, sys
import numpy as np
import farout._engines.local
farout._engines.local.LONG_ROWS = 10
values = np.random.default_rng(0).normal(size=(60, 2))
values[7] = 30
print(json.dumps({name: np.flatnonzero(farout.scan(values, name).mask).tolist() for name in sys.argv[1:]}))
"""


def flagged_by(methods, *, preexec_fn=None, **environment):
    done = subprocess.run(
        [sys.executable, "-c", SCAN, *methods],
        env=os.environ | environment,
        preexec_fn=preexec_fn,
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


def scan_with_knn(example, cache):
    words = [sys.executable, "-m", "farout", "scan", example, "--method", "knn", "--json"]
    return subprocess.run(words, env=os.environ | {"NUMBA_CACHE_DIR": str(cache)}, capture_output=True, check=True)


@pytest.fixture(scope="module")
def first_run(example, tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    return cache, scan_with_knn(example, cache)


def test_every_method_finds_the_same_without_the_compiler():
    assert flagged_by(ALL, NUMBA_DISABLE_JIT="1") == flagged_by(ALL)


def test_a_later_run_loads_the_kernels_and_finds_the_same(example, first_run):
    cache, first = first_run
    later = scan_with_knn(example, cache)
    assert b"compiling" in first.stderr and not later.stderr
    assert later.stdout == first.stdout


@pytest.mark.parametrize(("pattern", "content"), [("*.nbi", b""), ("*.nbc", b""), ("*.nb?", b"not a pickle")])
def test_a_damaged_cache_is_passed_over_and_then_rebuilt(example, first_run, tmp_path, pattern, content):
    sound, first = first_run
    cache = shutil.copytree(sound, tmp_path / "cache")
    for path in cache.rglob(pattern):
        path.write_bytes(content)
    runs = [scan_with_knn(example, cache) for _ in range(3)]
    assert [run.stdout for run in runs] == [first.stdout] * 3
    assert b"compiling" in runs[0].stderr and not runs[-1].stderr


def test_kernels_run_where_there_is_no_place_for_a_cache():
    assert 7 in flagged_by(["knn"], NUMBA_CACHE_LOCATOR_CLASSES="IPythonCacheLocator")["knn"]


def test_kernels_run_when_the_cache_is_on_a_full_disk(tmp_path):
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100, 100))
    assert 7 in flagged_by(["knn"], preexec_fn=limit, NUMBA_CACHE_DIR=str(tmp_path))["knn"]
