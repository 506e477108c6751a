"""A forked child works or says why it cannot. Each test has a fresh interpreter, in which Polars has not yet run."""

import os
import subprocess
import sys

import polars as pl
import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

PROGRAM = """
import multiprocessing, signal, sys
import numpy as np, polars as pl
import farout

table, values = sys.argv[1], np.random.default_rng(0).normal(size=(100, 2))
{parent}

def work():
    signal.alarm(30)
    try:
        {child}
        print("worked")
    except farout.FaroutError as error:
        print(error)

worker = multiprocessing.get_context("fork").Process(target=work)
worker.start()
worker.join()
"""


def output_of(code, *arguments):
    environment = os.environ | {"FAROUT_THREADS": "2"}
    words = [sys.executable, "-c", code, *arguments]
    return subprocess.run(words, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


@pytest.fixture
def forked(example):
    return lambda parent, child: output_of(PROGRAM.format(parent=parent, child=child), example)


@pytest.mark.parametrize("parent", ["farout.scan(table).findings", "pl.read_csv(table).sort(pl.nth(0))"])
def test_a_scan_names_the_cause_where_polars_would_hang(forked, parent):
    message = forked(parent, "farout.scan(table).findings")
    assert "forked" in message and "spawn" in message and "forkserver" in message


def test_a_scan_names_the_cause_if_the_parent_only_read_a_schema(forked, tmp_path):
    pl.DataFrame({"a": range(50)}).write_parquet(path := str(tmp_path / "t.parquet"))
    assert "forked" in forked(f"pl.read_parquet_schema({path!r})", f"farout.scan({path!r})")


@pytest.mark.parametrize("parent", ["", "farout.scan(values).mask"])
def test_a_child_scans_if_its_parent_ran_no_query(forked, parent):
    assert forked(parent, "farout.scan(table).findings") == "worked"


def test_a_model_scores_rows_in_any_child(forked):
    assert forked("model = farout.fit(table)", "model.score([1.0] * len(model.columns))") == "worked"


def test_a_child_gets_threads_of_its_own(forked):
    parent = "from farout._threads import threaded; list(threaded(abs, range(50)))"
    assert forked(parent, "assert sum(threaded(abs, [-1, -2, -4])) == 7") == "worked"


def test_a_child_leaves_the_temporary_files_of_its_parent():
    code = (
        "import os, sys; from farout._io.scratch import UNTIL_EXIT; folder = UNTIL_EXIT.folder\n"
        "if not os.fork(): sys.exit()\n"
        "os.wait(); print(folder.exists())"
    )
    assert output_of(code) == "True"


@pytest.mark.parametrize("child", ["model.scan(table)", "result.to_dict()"])
def test_models_and_results_name_the_cause_too(forked, child):
    assert "forked" in forked("model, result = farout.fit(table), farout.scan(table)", child)
