"""The front door for Python."""

from collections.abc import Mapping, Sequence
from typing import Any, Never

from farout._arrays import quiet
from farout._engines.base import Engine
from farout._engines.opening import open_table
from farout._errors import FaroutError
from farout._forks import uses_polars
from farout._io.output.staging import Target
from farout._io.table import Table
from farout._keywords import Columns, DateOrder, DecimalMark, EngineName, MethodName, Missing, given
from farout._registry import make_method, option_names
from farout._saved.model_file import Saved, read_model
from farout._scanning.fitting import fit_checks
from farout._scanning.options import ColumnOptions, as_list, take_reading
from farout._scanning.scan import scan_table
from farout.comparison import Comparison
from farout.model import Model
from farout.result import Result, result_of

COMPARED: tuple[MethodName, ...] = ("auto", "sigma", "zscore", "iqr", "envelope", "forest")


def _fit_all(table: Any, names: Sequence[str], keywords: Mapping[str, Any]) -> tuple[Table, Engine, list[Saved]]:
    """Read a table once, and fit each method with those options that it takes."""
    options = dict(keywords)
    reading, columns = take_reading(options), ColumnOptions.take(options)
    taken = {option for name in names for option in option_names(name)}
    methods = [
        make_method(name, {key: own for key, own in options.items() if key in option_names(name) or key not in taken})
        for name in names
    ]
    with_text = any(method.reads_text for method in methods)
    opened, engine = open_table(table, lambda source: columns.selection(source, with_text), reading)
    schema = opened.schema().with_codes(columns.codes(opened))
    return (
        opened,
        engine,
        [Saved(method, opened.rows, fit_checks(opened, engine, schema, method)) for method in methods],
    )


def _scan_all(table: Any, names: Sequence[str], keywords: dict[str, Any]) -> dict[str, Result]:
    opened, engine, models = _fit_all(table, names, keywords)
    return {
        name: result_of(scan_table(opened, engine, model.checklist, name, {"method": name, **keywords}))
        for name, model in zip(names, models, strict=True)
    }


@uses_polars
def scan(
    table: Any,
    method: MethodName = "auto",
    *,
    columns: Columns = None,
    ignore: Columns = None,
    by: Columns = None,
    time: Columns = None,
    id: Columns = None,
    missing: Missing = None,
    alpha: float | None = None,
    k: float | None = None,
    max_outliers: int | None = None,
    contamination: float | None = None,
    n_estimators: int | None = None,
    max_samples: int | float | str | None = None,
    max_features: int | float | None = None,
    bootstrap: bool | None = None,
    neighbors: int | None = None,
    seed: int | None = None,
    sheet: str | int | None = None,
    header: int | bool | None = None,
    delimiter: str | None = None,
    decimal: DecimalMark = None,
    date_order: DateOrder = None,
    encoding: str | None = None,
    engine: EngineName = None,
    master: str | None = None,
    **other: Never,
) -> Result:
    """Find the outliers in a table. The same as `fit(table).scan(table)`, reading it once."""
    return _scan_all(table, [method], given(locals(), "table", "method"))[method]


@uses_polars
def fit(
    table: Any,
    method: MethodName = "auto",
    *,
    columns: Columns = None,
    ignore: Columns = None,
    by: Columns = None,
    time: Columns = None,
    id: Columns = None,
    missing: Missing = None,
    alpha: float | None = None,
    k: float | None = None,
    max_outliers: int | None = None,
    contamination: float | None = None,
    n_estimators: int | None = None,
    max_samples: int | float | str | None = None,
    max_features: int | float | None = None,
    bootstrap: bool | None = None,
    neighbors: int | None = None,
    seed: int | None = None,
    sheet: str | int | None = None,
    header: int | bool | None = None,
    delimiter: str | None = None,
    decimal: DecimalMark = None,
    date_order: DateOrder = None,
    encoding: str | None = None,
    engine: EngineName = None,
    master: str | None = None,
    **other: Never,
) -> Model:
    """Learn what is ordinary from a table, to judge others by it. Takes the options of `scan`."""
    opened, _, (model,) = _fit_all(table, [method], given(locals(), "table", "method"))
    return Model(model, fitted_on=opened.path)


@uses_polars
def compare(
    table: Any,
    methods: Sequence[MethodName] | str = COMPARED,
    *,
    columns: Columns = None,
    ignore: Columns = None,
    by: Columns = None,
    time: Columns = None,
    id: Columns = None,
    missing: Missing = None,
    alpha: float | None = None,
    k: float | None = None,
    max_outliers: int | None = None,
    contamination: float | None = None,
    n_estimators: int | None = None,
    max_samples: int | float | str | None = None,
    max_features: int | float | None = None,
    bootstrap: bool | None = None,
    neighbors: int | None = None,
    seed: int | None = None,
    sheet: str | int | None = None,
    header: int | bool | None = None,
    delimiter: str | None = None,
    decimal: DecimalMark = None,
    date_order: DateOrder = None,
    encoding: str | None = None,
    engine: EngineName = None,
    master: str | None = None,
    **other: Never,
) -> Comparison:
    """Run several methods on one table. Each gets those options that it takes."""
    keywords = given(locals(), "table", "methods")
    names = list(dict.fromkeys(name.strip() for entry in as_list(methods) for name in str(entry).split(",")))
    if len(names) < 2:
        raise FaroutError("A comparison needs at least two methods, such as auto,iqr.")
    return Comparison(_scan_all(table, names, keywords))


@quiet
def load(path: Target) -> Model:
    """Read a model that `Model.save` or `farout fit` wrote."""
    return Model(read_model(path), loaded_from=path)
