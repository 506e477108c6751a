"""Starting Spark for a file, and mapping over its pieces there."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from farout._errors import FaroutError
from farout._io.loading.pieces import Mapper

# Tasks per Spark job, which bounds what the driver holds at once.
_WAVE = 512


def _session(master: str | None) -> Any:
    try:
        from pyspark.sql import SparkSession
    except ImportError:
        raise FaroutError("The Spark engine needs PySpark. Install farout with its extra 'spark'.") from None
    if master is None and (active := SparkSession.getActiveSession()):
        return active
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise FaroutError("The Spark engine needs Java 17 or later. Install it, or use `--engine stream`.")
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "ERROR"}
    if master is None or master.startswith("local"):
        # An embedded Spark has no business on the network, and must run this very Python.
        settings |= {"spark.driver.bindAddress": "127.0.0.1", "spark.driver.host": "127.0.0.1"}
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    try:
        return (
            SparkSession.builder.master(master or "local[*]").appName("farout").config(map=dict(settings)).getOrCreate()
        )
    except Exception as error:
        raise FaroutError(f"Spark did not start ({str(error).splitlines()[0]}). Check Java and `--master`.") from None


def spark_mapper(master: str | None) -> Mapper:
    context = _session(master).sparkContext

    def mapper(function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        def attempt(item: Any) -> Any:
            # Returned and not raised, so that it reaches the user as itself.
            try:
                with np.errstate(all="ignore"):
                    return function(item)
            except FaroutError as error:
                return error

        rest = iter(items)
        while wave := list(islice(rest, _WAVE)):
            for out in context.parallelize(wave, min(len(wave), 2 * context.defaultParallelism)).map(attempt).collect():
                if isinstance(out, FaroutError):
                    raise out
                yield out

    return mapper
