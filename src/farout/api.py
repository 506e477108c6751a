"""The front door for Python."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Never

from farout._arrays import quiet
from farout._checks.base import Method
from farout._engines.base import Engine
from farout._engines.opening import open_table
from farout._errors import FaroutError, unknown
from farout._forks import uses_polars
from farout._gate.watching import profile_of
from farout._io.output.staging import Target
from farout._io.table import Table
from farout._keywords import (
    ColumnNames,
    DateOrder,
    DecimalMark,
    EngineName,
    MethodName,
    Missing,
    RulesGiven,
    Tail,
    Time,
    keywords_set,
)
from farout._registry import make_method, methods_taking, option_names
from farout._saved.model_file import Fitted, read_model
from farout._scanning.checklist import Checklist
from farout._scanning.fitting import with_order, without_identifiers
from farout._scanning.options import COLUMN_OPTIONS, READING_OPTIONS, ColumnOptions, as_list, take_reading
from farout._scanning.scan import scan_table
from farout._scanning.since import reporting_since
from farout._scanning.with_rules import bound, fit_with_rules, rows_to_fit, where_of, with_roles
from farout.comparison import Comparison
from farout.model import Model
from farout.result import Result, result_of

COMPARED: tuple[MethodName, ...] = ("auto", "sigma", "zscore", "iqr", "envelope", "forest")


def _fit_all(
    table: Any, names: Sequence[str], keywords: Mapping[str, Any], skips_ids: bool = False
) -> tuple[Table, Engine, list[Fitted]]:
    """Read a table once, and fit each method with those options that it takes."""
    options = dict(keywords)
    reading, columns, since = take_reading(options), ColumnOptions.take(options), options.pop("since", None)
    options.pop("decisions", None)
    taken = {option for name in names for option in option_names(name)}
    if strange := [key for key in options if not methods_taking(key)]:
        raise unknown("option", strange[0], [*COLUMN_OPTIONS, *sorted(taken), *READING_OPTIONS])
    methods = [
        make_method(name, {key: own for key, own in options.items() if key in option_names(name) or key not in taken})
        for name in names
    ]
    with_text = any(method.reads_text for method in methods)
    finds_dates = with_text or (since is not None and (isinstance(columns.time, bool) or columns.time is None))
    read = open_table(table, lambda source: columns.selection(source, finds_dates), reading)
    rules = columns.rules.spelled_as(read.table.source.names)
    schema = with_roles(read.table.schema().with_codes(columns.codes(read.table)), rules)
    if with_text and columns.time is not False:
        read, schema = with_order(read, schema)
    opened, engine, _ = read
    chosen = rows_to_fit(engine, where_of(rules, opened, engine))
    schema = replace(schema, is_thinned=rules.where is not None)
    if skips_ids and not with_text:
        schema = without_identifiers(chosen, schema)

    def fitted(method: Method) -> Checklist:
        # Beside a method that can judge a table without numbers, the others just flag nothing.
        if with_text and not method.reads_text and not schema.checked:
            return Checklist(schema, [], notes=[f"{method.name} checks only numbers, and this table has none."])
        return fit_with_rules(opened, chosen, schema, method, rules)

    return opened, engine, [Fitted(method, chosen.rows, fitted(method)) for method in methods]


def _scan_all(table: Any, names: Sequence[str], keywords: dict[str, Any]) -> dict[str, Result]:
    opened, engine, models = _fit_all(table, names, keywords)
    results = {}
    for name, model in zip(names, models, strict=True):
        checklist = reporting_since(
            bound(model.checklist, opened, engine), keywords.get("since"), opened, engine, keywords.get("date_order")
        )
        results[name] = result_of(
            scan_table(opened, engine, checklist, name, {"method": name, **keywords}), keywords.get("decisions")
        )
    return results


@uses_polars
def scan(
    table: Any,
    method: MethodName = "auto",
    *,
    columns: ColumnNames = None,
    ignore: ColumnNames = None,
    by: ColumnNames = None,
    time: ColumnNames | Literal[False] = None,
    since: Time = None,
    id: ColumnNames = None,
    decisions: Any = None,
    missing: Missing = None,
    rules: RulesGiven = None,
    tail: Tail = None,
    where: str | None = None,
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
    """Find the outliers in a table.

    The same as ``fit(table).scan(table)``, but the table is read once. A keyword left at None takes the default
    described below, and an option of another method is an error.

    Parameters
    ----------
    table : path, frame, array, list or dict of lists
        A CSV, TSV, xlsx, Parquet, Arrow or JSON Lines file, a folder of Parquet files, or a pandas, Polars, PyArrow
        or Spark table. It is never changed. Nor is it copied, so do not change an array while you use its result.
    method : str, default "auto"
        "auto" suits the limits to each column's shape, and also finds broken relations and codes for "missing".
        The textbook rules "sigma", "zscore", "iqr", "by-shape", "mad", "adjbox" and "esd" judge each column alone.
        The row methods "envelope", "forest", "knn" and "ensemble" judge whole rows.
    columns : str, int or list of them, optional
        The columns to check, by name or by position from 0. By default, every numeric column.
    ignore : str, int or list of them, optional
        Columns to leave out.
    by : str, int or list of them, optional
        Columns whose values form groups. Each row is judged within its group.
    time : str, int, list of them or False, optional
        The column, or the parts of a date, that puts the rows in order. "auto" judges each series along it, and by
        default looks for one among the dates. False stops it from looking.
    since : str, date, datetime or number, optional
        Learn from every row, but report and treat only those from this time on, such as "2024-03-01" or "yesterday".
    id : str, int or list of them, optional
        Columns to show with each finding. They are not checked, and each finding's `key` follows them.
    decisions : path or frame, optional
        Reviewed findings, as in `Result.clean`. Those that were kept are left out, and counted in a note.
    missing : number, str, list or dict, optional
        Values that stand for "missing": ``[-999, "unknown"]`` in every column, or ``{"bmi": 0}`` in one.
        A word always counts in every column.
    rules : path or dict, optional
        What you know about the table, as a TOML file or the same in a dict: ``{"columns": {"age": {"min": 0}}}``.
    tail : {"upper", "lower"}, optional
        Flag only the values on one side, with the methods that judge cells.
    where : str, optional
        An SQL expression, such as "depot = 'west'". Only these rows are fitted and judged; cleaning keeps the others.
    alpha : float, default 0.05
        The chance of a false alarm: in the whole table for "auto" and the row methods, in a column for "esd".
    k : float, optional
        How far out the limits lie: 3 standard deviations for "sigma" and "zscore", 3.5 scaled MADs for "mad",
        and 1.5 IQR for "iqr" and "adjbox".
    max_outliers : int, optional
        The most that "esd" finds in a column. By default a tenth of the values, up to 1,000.
    contamination : float, optional
        The share of the rows, up to 0.5, that a row method flags. By default `alpha` sets the cut-off.
    n_estimators : int, default 100
        The number of trees of "forest".
    max_samples : int, float or "auto", optional
        For "forest", the rows in each tree, as a count or a share ("auto", which is at most 256).
        For "knn", the number of reference rows (256).
    max_features : int or float, default 1.0
        The columns in each tree of "forest", as a count or a share.
    bootstrap : bool, default False
        Whether "forest" draws rows with replacement.
    neighbors : int, optional
        The neighbours that "knn" averages over. By default a tenth of the reference rows.
    seed : int, default 0
        Seeds the row methods. The others accept it and ignore it.
    sheet : str or int, optional
        A sheet of a workbook, by name or by number from 1. By default, the first visible one with a table of numbers.
    header : int or bool, optional
        The line of a file's header, counted from 1, or False for none. By default it is detected.
    delimiter : str, optional
        The character between a text file's fields; " " also reads aligned columns. By default it is detected.
    decimal : {".", ","}, optional
        The decimal mark of numbers that are written as text. By default it is detected.
    date_order : {"dmy", "mdy", "ymd"}, optional
        How to read a date such as 03/04/2024 in `time`. By default it is detected.
    encoding : str, optional
        A text file's encoding, such as "cp1252". By default it is detected.
    engine : {"auto", "memory", "stream", "spark"}, default "auto"
        Where the numbers are held. "auto" streams lazy frames, folders and files over 512 MB through temporary
        files, leaves a Spark frame on Spark, and holds the rest in memory.
    master : str, optional
        The cluster that reads a file with ``engine="spark"``. By default, an embedded Spark.
    **other
        Takes nothing. It is there so that an unknown keyword gets a helpful error.

    Returns
    -------
    Result
        The findings, with the means to explain, draw and treat them.

    Raises
    ------
    FaroutError
        If the table cannot be read or has nothing to check, or if an option is wrong.

    Examples
    --------
    >>> table = {"km": [10, 12, 11, 13, 12, 11, 10, 95]}
    >>> farout.scan(table)
    table: 8 rows, 1 column checked with auto
    <BLANKLINE>
    1 row stands out (12.5%)
      row  column  value  expected  why
        7  km         95      11.5  far above the rest (most are 10 to 13)
    >>> farout.scan(table, "iqr", k=3).findings["reason"].to_list()
    ['above the upper limit of 16.75 (quartiles ± 3 IQR)']
    """
    return _scan_all(table, [method], keywords_set(locals(), "table", "method"))[method]


@uses_polars
def fit(
    table: Any,
    method: MethodName = "auto",
    *,
    columns: ColumnNames = None,
    ignore: ColumnNames = None,
    by: ColumnNames = None,
    time: ColumnNames | Literal[False] = None,
    id: ColumnNames = None,
    missing: Missing = None,
    rules: RulesGiven = None,
    tail: Tail = None,
    where: str | None = None,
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
    """Learn what is ordinary from a table, to judge other tables by it.

    Parameters
    ----------
    table : path, frame, array, list or dict of lists
        The training data, in any form that `scan` takes. It may hold outliers.
    method : str, default "auto"
        Any method of `scan`.
    columns, ignore, by, time, id, missing, rules, tail, where : optional
        The parts that columns play and the values that stand for "missing", as in `scan`. The model keeps them.
    alpha, k, max_outliers, contamination, seed : optional
        The method's options, as in `scan`.
    n_estimators, max_samples, max_features, bootstrap, neighbors : optional
        Likewise, the options of "forest" and "knn".
    sheet, header, delimiter, decimal, date_order, encoding, engine, master : optional
        How to read this table, as in `scan`. The model does not keep them.
    **other
        Takes nothing. It is there so that an unknown keyword gets a helpful error.

    Returns
    -------
    Model
        The fitted method.

    Raises
    ------
    FaroutError
        As `scan` does.

    Examples
    --------
    >>> model = farout.fit({"km": [10, 12, 11, 13, 12, 11, 10, 12]}, "iqr")
    >>> model.scan({"km": [11, 40]}).mask.tolist()
    [False, True]
    """
    return _fit_model(table, method, keywords_set(locals(), "table", "method"))


def _fit_model(table: Any, method: str, keywords: Mapping[str, Any], *, skips_ids: bool = False) -> Model:
    opened, engine, (model,) = _fit_all(table, [method], keywords, skips_ids)
    profile = profile_of(opened, engine, bound(model.checklist, opened, engine))
    return Model(model._replace(checklist=replace(model.checklist, profile=profile)), fitted_on=opened.path)


@uses_polars
def compare(
    table: Any,
    methods: Sequence[MethodName] | str = COMPARED,
    *,
    columns: ColumnNames = None,
    ignore: ColumnNames = None,
    by: ColumnNames = None,
    time: ColumnNames | Literal[False] = None,
    since: Time = None,
    id: ColumnNames = None,
    missing: Missing = None,
    rules: RulesGiven = None,
    tail: Tail = None,
    where: str | None = None,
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
    """Run several methods on one table, which is read once.

    Parameters
    ----------
    table : path, frame, array, list or dict of lists
        As in `scan`.
    methods : sequence of str, or str, default ("auto", "sigma", "zscore", "iqr", "envelope", "forest")
        Two or more methods of `scan`. One string may name them all, as in "auto,iqr".
    columns, ignore, by, time, since, id, missing, rules, tail, where : optional
        The parts that columns play, the rows to report and the values that stand for "missing", as in `scan`.
    alpha, k, max_outliers, contamination, seed : optional
        As in `scan`. Each goes to every method that takes it.
    n_estimators, max_samples, max_features, bootstrap, neighbors : optional
        Likewise, the options of "forest" and "knn".
    sheet, header, delimiter, decimal, date_order, encoding, engine, master : optional
        How to read the table, as in `scan`.
    **other
        Takes nothing. It is there so that an unknown keyword gets a helpful error.

    Returns
    -------
    Comparison
        Each method's result, and where they agree.

    Raises
    ------
    FaroutError
        As `scan` does, or if there are fewer than two methods, or if none of them takes an option.

    Examples
    --------
    >>> comparison = farout.compare({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, ["iqr", "mad", "sigma"])
    >>> {method: result.flagged_rows for method, result in comparison.results.items()}
    {'iqr': 1, 'mad': 1, 'sigma': 0}
    """
    keywords = keywords_set(locals(), "table", "methods")
    names = list(dict.fromkeys(name.strip() for entry in as_list(methods) for name in str(entry).split(",")))
    if len(names) < 2:
        raise FaroutError("A comparison needs at least two methods, such as auto,iqr.")
    return Comparison(_scan_all(table, names, keywords))


@quiet
def load(path: Target) -> Model:
    """Read a model that `Model.save` or the command ``farout fit`` wrote.

    Parameters
    ----------
    path : str or path-like
        The model's JSON file, from this release or an earlier one.

    Returns
    -------
    Model
        A model that flags the same rows as the one that was saved.

    Raises
    ------
    FaroutError
        If the file is missing, damaged, not a model, or in a newer format.

    Examples
    --------
    >>> farout.fit({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, "iqr").save("model.json")
    >>> farout.load("model.json")
    <farout.Model iqr: 1 column>
    """
    return Model(read_model(path), loaded_from=path)
