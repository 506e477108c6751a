"""The front door for Python."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from farout._arrays import quiet
from farout._checks.base import Method
from farout._engines.base import Engine
from farout._engines.opening import open_table
from farout._errors import FaroutError
from farout._forks import uses_polars
from farout._io.output.staging import Target
from farout._io.table import Table
from farout._registry import make_method, option_names
from farout._saved.model_file import read_model
from farout._scanning.checklist import Judge
from farout._scanning.fitting import Fitted, fit_table
from farout._scanning.options import ColumnOptions, as_list, take_reading
from farout.model import Model, make_result
from farout.result import Result

if TYPE_CHECKING:
    from farout.comparison import Comparison

COMPARED = ("auto", "sigma", "zscore", "iqr", "envelope", "forest")


def _fit_all(given: Any, names: Sequence[str], options: dict[str, Any]) -> tuple[Table, Engine, list[Fitted]]:
    """Read a table once, and fit each method with those options that it takes."""
    options = dict(options)
    reading, columns = take_reading(options), ColumnOptions.take(options)
    taken = {option for name in names for option in option_names(name)}
    methods: list[Method] = [
        make_method(name, {k: v for k, v in options.items() if k in option_names(name) or k not in taken})
        for name in names
    ]
    table, engine = open_table(given, columns.selection, reading)
    codes = columns.codes(table.source, table.numbers)
    return table, engine, [fit_table(table, engine, method, codes) for method in methods]


def _scan_own(table: Table, engine: Engine, fitted: Fitted, options: dict[str, Any]) -> Result:
    judge = Judge.bind(fitted, engine, table.numbers.groups)
    if not judge.fits and engine.keeps_results:
        judge.scores = fitted.whole.training_scores
    return make_result(table, engine, judge, {"method": fitted.method.name, **options})


@uses_polars
def scan(table: Any, method: str = "auto", **options: Any) -> Result:
    """Find the outliers in a table. The same as `fit(table).scan(table)`, reading it once.

    `table` is a path, a pandas, Polars, PyArrow or Spark table, a NumPy array, a list or a dict of lists.

    For every method: `columns`, `ignore`, `by`, `time`, `id` and `missing`. For files: `sheet`, `encoding`,
    `delimiter`, `decimal`, `header`, `date_order`, `engine` and `master`. The rest, such as `k`, `alpha`,
    `contamination` and `seed`, go to the method.
    """
    opened, engine, (fitted,) = _fit_all(table, [method], options)
    return _scan_own(opened, engine, fitted, options)


@uses_polars
def fit(table: Any, method: str = "auto", **options: Any) -> Model:
    """Learn what is ordinary from a table, to judge others by it. Takes the options of `scan`."""
    opened, _, (fitted,) = _fit_all(table, [method], options)
    fitted.forget_training_scores()
    return Model(fitted, opened.path)


@quiet
def load(path: Target) -> Model:
    """Read a model that `Model.save` or `farout fit` wrote."""
    return Model(read_model(path), path=path)


@uses_polars
def compare(table: Any, methods: Sequence[str] | str = COMPARED, **options: Any) -> "Comparison":
    """Run several methods on one table. Each gets those options that it takes."""
    from farout.comparison import Comparison

    names = list(dict.fromkeys(name.strip() for entry in as_list(methods) for name in str(entry).split(",")))
    if len(names) < 2:
        raise FaroutError("A comparison needs at least two methods, such as auto,iqr.")
    opened, engine, fits = _fit_all(table, names, options)
    return Comparison(
        {name: _scan_own(opened, engine, fitted, options) for name, fitted in zip(names, fits, strict=True)}
    )
