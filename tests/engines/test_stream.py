"""Memory and stream give one answer, however a table is split."""

import numpy as np
import pytest
from engine_cases import CASES, same_findings
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from tables import sensors

import farout


@pytest.mark.parametrize(("method", "options"), CASES)
def test_stream_equals_memory(request, tmp_path, method, options):
    expected = farout.scan(table := sensors(), method, **options)
    request.getfixturevalue("small_batches")
    table.write_csv(tmp_path / "t.csv")
    (folder := tmp_path / "parts").mkdir()
    for number, part in enumerate(table.iter_slices(1_100)):
        part.write_parquet(folder / f"{number}.parquet")
    for source in (tmp_path / "t.csv", folder, table.lazy()):
        result = farout.scan(source, method, engine="stream", **options)
        same_findings(result.findings, expected.findings)
        assert_allclose(result.scores, expected.scores, rtol=1e-9)
        assert (result.mask == expected.mask).all() and result.codes == expected.codes
        assert_frame_equal(result.clean("drop").lazy().collect(), expected.clean("drop"))


@pytest.mark.parametrize("action", ["drop", "cap", "blank", "impute", "flag"])
def test_stream_writes_the_same_bytes(request, tmp_path, action):
    sensors().write_csv(source := tmp_path / "t.csv")
    written = []
    for engine in ("memory", "stream"):
        farout.scan(source, by="site", engine=engine).clean(
            action, out := tmp_path / f"{engine}.csv", log=out.with_suffix(".log")
        )
        written.append((out.read_bytes(), out.with_suffix(".log").read_bytes()))
        request.getfixturevalue("small_batches")
    assert written[0] == written[1]


def test_a_big_file_streams_by_itself_and_its_spill_is_removed(monkeypatch, example):
    monkeypatch.setattr("farout._engines.opening.STREAM_BYTES", 1_000)
    result = farout.scan(example)
    spill = result._scan.engine.spill
    assert list(spill.iterdir()) and "3 rows stand out" in result.report()
    del result
    assert not spill.exists()


def test_too_many_groups_are_refused(rng):
    with pytest.raises(farout.FaroutError, match="100,000 groups"):
        farout.scan({"key": np.arange(100_001), "x": rng.normal(size=100_001)}, by="key")
