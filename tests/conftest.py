import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from datasets import public_data
from hypothesis import settings

from farout.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    return public_data() or pytest.skip("FAROUT_DATA does not name the folder of public data")


@pytest.fixture(scope="session")
def example():
    return Path(__file__).parents[1] / "examples" / "shipments.csv"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def run(capsys):
    """The command, in this process."""

    def command(*words):
        code = main([str(word) for word in words])
        out, err = capsys.readouterr()
        err = "".join(line for line in err.splitlines(keepends=True) if "compiling" not in line)
        return SimpleNamespace(code=code, out=out, err=err, json=lambda: json.loads(out))

    return command


@pytest.fixture
def small_batches(monkeypatch):
    """Makes small tables take the paths of huge ones."""
    monkeypatch.setattr("farout._arrays.BLOCK_CELLS", 700)
    monkeypatch.setattr("farout._arrays.LEAST_BLOCK_ROWS", 50)
    monkeypatch.setattr("farout._io.textfile.PIECE_BYTES", 9_000)
    monkeypatch.setattr("farout._io.columnar.PIECE_CELLS", 5_000)
    monkeypatch.setattr("farout._engines.sorting.BUCKET_CELLS", 3_000)
    monkeypatch.setattr("farout._engines.local._CELLS_IN_MEMORY", 2_500)
    monkeypatch.setattr("farout._scanning.scan.MOST_HELD", 3)
