"""Spark gives the answer that memory gives."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest
from context_tables import WRONG, faulty_shops
from engine_cases import CASES, same_findings
from polars.testing import assert_frame_equal
from tables import sensors
from text_tables import FAULTS, faulty_orders, found

import farout


@pytest.fixture(scope="module")
def spark():
    pyspark = pytest.importorskip("pyspark")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    home = Path(pyspark.__file__).parent
    scala = next(home.glob("jars/spark-core_*")).name.removeprefix("spark-core_").split("-")[0]
    os.environ.update(
        SPARK_HOME=str(home), SPARK_SCALA_VERSION=scala, SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable
    )
    settings = {
        **{"spark.driver.bindAddress": "127.0.0.1", "spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false"},
        **{"spark.sql.shuffle.partitions": "2", "spark.sql.execution.arrow.maxRecordsPerBatch": "400"},
        **{"spark.ui.showConsoleProgress": "false", "spark.sql.adaptive.coalescePartitions.enabled": "false"},
    }
    session = pyspark.sql.SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="module")
def frame(spark):
    table = sensors().with_row_index("order")
    return (
        spark.createDataFrame(table.cast({"order": pl.Int64}).to_arrow(compat_level=pl.CompatLevel.oldest()))
        .orderBy("order")
        .drop("order")
        .localCheckpoint()
    )


def collected(frame):
    return pl.DataFrame(frame.toArrow())


on_spark = pytest.mark.xdist_group("spark")


@on_spark
@pytest.mark.parametrize(("method", "options"), CASES)
def test_spark_equals_memory(frame, method, options):
    expected, result = farout.scan(sensors(), method, **options), farout.scan(frame, method, **options)
    same_findings(collected(result.findings), expected.findings)
    assert (result.flagged_rows, result.codes) == (expected.flagged_rows, expected.codes)


@on_spark
def test_spark_has_two_executors_and_cleans_into_frames(spark, frame):
    assert frame.rdd.getNumPartitions() > 1
    assert len(spark.sparkContext._jsc.sc().statusTracker().getExecutorInfos()) == 3
    expected, result = farout.scan(sensors(), id="hour"), farout.fit(frame, id="hour").scan(frame)
    for action in ("drop", "impute", "flag"):
        assert_frame_equal(collected(result.clean(action)), expected.clean(action))
    same_findings(collected(result.findings), expected.findings)
    assert collected(result.mask)["farout_flag"].to_list() == expected.mask.tolist()
    assert len(collected(result.changes("blank"))) == len(expected.changes("blank"))
    assert result.report().count("<svg") == expected.report().count("<svg")


@on_spark
def test_spark_spreads_a_large_group_and_finds_exact_quantiles(spark, monkeypatch, rng):
    monkeypatch.setattr("farout._engines.spark.GROUP_CELLS_ON_ONE_EXECUTOR", 10_000)
    table = pl.DataFrame({"key": (rng.random(30_000) < 0.1) * 1, "x": rng.lognormal(size=30_000)})
    result = farout.scan(spark.createDataFrame(table.to_arrow()).repartition(3), "iqr", by="key")
    assert result.to_dict()["groups"] == farout.scan(table, "iqr", by="key").to_dict()["groups"]


@on_spark
def test_the_command_runs_on_spark(spark, run, tmp_path, small_batches):
    sensors().write_csv(source := tmp_path / "t.csv")
    for words in ([], ["--by", "site", "--time", "hour"]):
        assert (
            run("scan", source, "--json", "--engine", "spark", *words).json()
            == run("scan", source, "--json", *words).json()
        )
    source.write_text(source.read_text() + "a,1,2\n" + "a,1,2,3,4\n")
    assert "line 3,002 has 3 fields" in run("scan", source, "--engine", "spark").err


@on_spark
def test_spark_finds_and_mends_the_same_labels_and_dates(spark):
    table = faulty_orders().with_columns(
        pl.col("ordered").dt.strftime("%m/%d/%Y"),
        note=pl.format("note {}", pl.int_range(600)),
        wait=pl.col("shipped") - pl.col("ordered"),
    )
    table[450, "ordered"] = "soon"
    frame = spark.createDataFrame(table.to_arrow(compat_level=pl.CompatLevel.oldest()))
    expected, result = farout.scan(table), farout.scan(frame)
    assert found(expected).keys() == FAULTS.keys()
    same_findings(collected(result.findings), expected.findings)
    assert (result.checked, result.notes, str(result)) == (expected.checked, expected.notes, str(expected))
    for action in ("impute", "blank"):
        assert_frame_equal(collected(result.clean(action)), expected.clean(action), check_dtypes=False)
    assert_frame_equal(collected(result.changes("blank")), expected.changes("blank").drop("line"))


@on_spark
def test_spark_finds_the_same_context(spark):
    frame = spark.createDataFrame(faulty_shops().to_arrow(compat_level=pl.CompatLevel.oldest()))
    expected, result = farout.scan(faulty_shops()), farout.scan(frame)
    assert expected.flagged_rows == len(WRONG)
    same_findings(collected(result.findings), expected.findings)
    assert_frame_equal(collected(result.clean("impute")), expected.clean("impute"), check_dtypes=False)


@on_spark
def test_spark_finds_the_same_series(spark, rng):
    shop, day = np.divmod(np.arange(4 * 140), 140)
    sales = 100 * (1 + shop) * np.where(day % 7 > 4, 0.4, 1) * rng.uniform(0.95, 1.05, len(day))
    sales[[50, 270, 271, 272]], sales[415] = 0, -999
    table = pl.DataFrame({"day": np.datetime64("2024-01-01") + day, "shop": shop, "sales": sales})[rng.permutation(560)]
    options = {"since": "2024-05-01", "missing": -999}
    ours, theirs = (farout.scan(own, **options) for own in (table, spark.createDataFrame(table.to_arrow())))
    assert sorted(ours.findings["time"]) == ["2024-05-10", "2024-05-11", "2024-05-12"]
    assert_frame_equal(pl.from_arrow(theirs.findings.toArrow()).sort("row"), ours.findings.sort("row"))
    assert_frame_equal(pl.from_arrow(theirs.clean("impute").toArrow()), ours.clean("impute"))
    assert len(theirs.plot().axes) == 4


@on_spark
def test_spark_keeps_to_rules_and_where(spark):
    table = pl.DataFrame({"name": list("aaaaaaaabb"), "x": [10.0, 12, 11, 13, 12, 11, 9, 95, 500, 600]})
    options = {"where": "name = 'a'", "rules": {"columns": {"x": {"min": 10}}}}
    found = farout.scan(spark.createDataFrame(table.to_arrow()), "iqr", **options).findings.toArrow()
    assert sorted(pl.from_arrow(found).select("row", "kind").rows()) == [(6, "rule"), (7, "column")]


@on_spark
def test_spark_carries_out_decisions(spark):
    table = pl.DataFrame({"name": list("abcdefghij"), "x": [10.0, 12, 11, 13, 12, 11, 10, 11, 95, 96]})
    result = farout.scan(spark.createDataFrame(table.to_arrow()), "iqr")
    keys = farout.scan(table, "iqr").findings.sort("row")["key"]
    cleaned = result.clean(decisions={"key": keys, "decision": ["drop", None], "new_value": [None, "9.6"]})
    assert cleaned.toArrow()["x"].to_pylist()[-2:] == [11, 9.6]


@on_spark
def test_spark_scans_a_frame_without_numbers(spark):
    table = faulty_orders().drop("price")
    result = farout.fit(table).scan(spark.createDataFrame(table.to_arrow(compat_level=pl.CompatLevel.oldest())))
    assert found(result) == FAULTS and result.clean("flag").where("farout_flag").count() == len(FAULTS)


SPARK_TYPES = {
    "stamp": "timestamp'2024-03-31 01:30:00.000001' + make_interval(0, 0, 0, 0, id)",
    "forever": "timestamp'9999-12-31 00:00:00'",
    "local": "timestamp_ntz'2024-03-31 02:30:00'",
    "day": "date'0001-01-01'",
    "months": "make_ym_interval(1, id)",
    "wait": "make_dt_interval(id)",
    "calendar": "make_interval(1, id)",
    "nested": "array(named_struct('t', timestamp'2024-01-01 00:00:00', 'n', id, 'n', 1))",
    "map": "map(id, array(1.5))",
    "void": "null",
    "short": "cast('ab' as varchar(5))",
    "variant": "parse_json('{\"a\": 1.10}')",
    "money": "cast(id as decimal(38, 10))",
    "bytes": "x'ff00'",
    "nan": "double('nan')",
}


@on_spark
def test_spark_cleans_beside_every_type(spark):
    from pyspark.ml.functions import array_to_vector
    from pyspark.sql import functions as sql

    def spelled(frame):
        return frame.select([sql.col(name).cast("string") for name in [*SPARK_TYPES, "vector"]]).collect()

    spark.conf.set("spark.sql.session.timeZone", "+05:30")
    try:
        frame = spark.range(0, 20, 1, 2).select(
            sql.expr("if(id = 19, 900L, id)").alias("x.y", metadata={"unit": "kg"}),
            sql.expr("cast(if(id = 19, 900, id) / 4 as decimal(9, 2))").alias("price"),
            *(sql.expr(text.replace("id", "int(id)")).alias(name) for name, text in SPARK_TYPES.items()),
            array_to_vector(sql.array(sql.col("id").cast("double"))).alias("vector"),
        )
        before = spelled(frame)
        assert farout.scan(frame).findings.first()["row"] == 19
        result = farout.scan(frame, "iqr", time="stamp", by="months", id=["variant", "local"])
        assert result.findings.first()["id"] == '{"a":1.1} / 2024-03-31 02:30:00'
        assert all(name in str(result.explain(row=19)) for name in SPARK_TYPES)
        for action, last in {"cap": (28, 7.12), "blank": (None, None), "flag": (900, 225), "drop": (18, 4.5)}.items():
            cleaned = result.clean(action)
            assert spelled(cleaned) == before[: 19 if action == "drop" else 20]
            found = cleaned.select("`x.y`", sql.col("price").cast("double")).collect()
            assert tuple(found[-1]) == last
            unchanged = slice(1 if action == "blank" else 0, len(frame.columns))
            assert cleaned.schema.fields[unchanged] == frame.schema.fields[unchanged]
    finally:
        spark.conf.unset("spark.sql.session.timeZone")


@on_spark
@pytest.mark.parametrize("more", [[], ["timestamp_ntz'2024-03-31 02:30:00' as local"]])
def test_spark_reads_its_cleaned_parquet(spark, tmp_path, more):
    stamps = ["timestamp'9999-12-31 00:00:00' as t", "array(map(1, struct(timestamp'1960-01-01 01:02:03'))) as old"]
    frame = spark.range(0, 20, 1, 1).selectExpr("if(id = 19, 900, id) as x", *stamps, *more, "'a' as k")
    frame.write.partitionBy("k").parquet(str(folder := tmp_path / "in"))
    assert pq.read_metadata(next(folder.rglob("*.parquet"))).schema.column(1).physical_type == "INT96"
    farout.scan(folder, "iqr").clean("flag", out := tmp_path / "out.parquet")
    before, after = spark.read.parquet(str(folder)), spark.read.parquet(str(out))
    assert after.schema.fields[:-3] == before.schema.fields and after.where("farout_flag").count() == 1
    assert after.select(before.columns).toJSON().collect() == before.toJSON().collect()
