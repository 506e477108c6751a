"""Every method and every operation on several hundred ordinary tables, looking for crashes and for harmed zeros.

A FaroutError is an answer. Any other exception is a fault, and so is a zero that the default `blank` or `impute`
changes although it is not a finding. The exit code is 1 if there is a fault.
"""

import argparse
import io
import json
import sys
import tempfile
import traceback
import warnings
from functools import partial
from pathlib import Path

import polars as pl
from datasets import public_data

import farout
from farout._cleaning.planning import ACTIONS
from farout._registry import METHODS

COLLECTIONS = ("statistics", "agencies")
DEFAULT_METHOD = "auto"


class Trial:
    """Runs operations on one table, and prints each fault as it happens."""

    def __init__(self, path):
        self.path = path
        self.faults = 0

    def fault(self, operation, description):
        self.faults += 1
        print(f"{self.path.parent.name}/{self.path.name} | {operation} | {description}", flush=True)

    def attempt(self, operation, call, *arguments, **options):
        """What the call returns, or None if it raises."""
        try:
            return call(*arguments, **options)
        except farout.FaroutError:
            return None
        # A panic in Polars is not an Exception.
        except (Exception, pl.exceptions.PanicException) as error:
            self.fault(operation, f"{type(error).__name__} at {place_of(error)}: {str(error)[:120]!r}")
            return None


def place_of(error):
    """The innermost line of farout that the error passed through."""
    package = Path(farout.__file__).parent
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if Path(frame.filename).is_relative_to(package):
            return f"{Path(frame.filename).relative_to(package)}:{frame.lineno}"
    return "a library"


def strict_json(subject):
    return json.dumps(subject.to_dict(), allow_nan=False)


def draw(subject, *columns, **options):
    subject.plot(*columns, **options).savefig(io.BytesIO(), format="png", dpi=30)


def scan_with_saved_model(path, method, folder):
    farout.fit(path, method).save(folder / "model.json")
    return repr(farout.load(folder / "model.json").scan(path))


def telling_columns(result):
    """The checked columns, with that of the worst finding first."""
    flagged = result.findings["column"].drop_nulls().to_list()
    return list(dict.fromkeys([*flagged, *result.checked]))


def try_method(trial, method, folder):
    """The method's result, or None if it has none for this table."""
    result = trial.attempt(f"{method} scan", farout.scan, trial.path, method)
    if result is None:
        return None
    operations = {
        "to_dict": partial(strict_json, result),
        "repr": partial(repr, result),
        "preview": result.preview,
        "explain a row": lambda: result.explain(row=int(result.scores.argmax())),
        "explain a column": lambda: [result.explain(column=name) for name in telling_columns(result)[:1]],
        "saved model": partial(scan_with_saved_model, trial.path, method, folder),
    }
    for action in ACTIONS:
        operations[action] = partial(
            result.clean, action, folder / "clean.csv", log=folder / "log.csv", force=True, overwrite=True
        )
    for name, operation in operations.items():
        trial.attempt(f"{method} {name}", operation)
    return result


def try_views(trial, result):
    trial.attempt("report", result.report)
    columns = trial.attempt("findings", telling_columns, result) or []
    if columns:
        trial.attempt("plot of a column", draw, result, columns[0], action="cap")
    if len(columns) > 1:
        trial.attempt("plot of two columns", draw, result, *columns[:2])
    for kind in ("scores", "map", "correlations"):
        trial.attempt(f"plot of the {kind}", draw, result, kind=kind)


def try_comparison(trial):
    comparison = trial.attempt("compare", farout.compare, trial.path)
    if comparison is not None:
        trial.attempt("compare to_dict", strict_json, comparison)
        trial.attempt("compare repr", repr, comparison)
        trial.attempt("consensus", lambda: repr(comparison.consensus(2)))


def harmed_zeros(result, action):
    """The column of each zero that the action changes although it is not a finding."""
    found = set(result.findings.select("row", "column").iter_rows())
    zeros = result.changes(action).filter(pl.col("old") == 0)
    return [column for row, column in zeros.select("row", "column").iter_rows() if (row, column) not in found]


def check_zeros(trial, result):
    for action in ("blank", "impute"):
        columns = trial.attempt(f"changes of {action}", harmed_zeros, result, action)
        if columns:
            trial.fault(action, f"changes {len(columns)} zeros that are not findings, in {sorted(set(columns))[:5]}")


def count_faults(path, folder):
    trial = Trial(path)
    results = {method: try_method(trial, method, folder) for method in METHODS}
    if results[DEFAULT_METHOD] is not None:
        try_views(trial, results[DEFAULT_METHOD])
        check_zeros(trial, results[DEFAULT_METHOD])
    try_comparison(trial)
    return trial.faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth table")
    parser.add_argument("--first", type=int, default=0, metavar="K", help="start at table K, counting from 0")
    arguments = parser.parse_args()
    data = public_data() or sys.exit("FAROUT_DATA does not name the folder of public data.")
    paths = [path for name in COLLECTIONS for path in sorted((data / name).glob("*.csv.gz"))]
    paths = paths[arguments.first :: arguments.every]
    warnings.filterwarnings("ignore", "This model holds rows")
    faults = 0
    with tempfile.TemporaryDirectory() as folder:
        for done, path in enumerate(paths):
            print(f"{done} of {len(paths)} tables", end="\r", file=sys.stderr)
            faults += count_faults(path, Path(folder))
    print(f"{faults} faults on {len(paths)} tables.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
