"""Fixtures for the tests of cells."""

import pytest


@pytest.fixture
def column(tmp_path):
    def write(cells, name="t.csv"):
        (tmp_path / name).write_text("id,x\n" + "".join(f"a{n},{cell}\n" for n, cell in enumerate(cells)))
        return tmp_path / name

    return write
