"""Planting the errors that people make in real tables, and counting those that a scan names by their very cell."""

import re
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl

import farout

LEAST_CELLS, LEAST_DISTINCT, TRIES = 100, 20, 20
# A wrong identifier is no outlier.
IDENTIFIER = re.compile(r"(id|key|code|number|num|\bno)$|zip|fips|tract", re.IGNORECASE)


def _written_like(value, cell):
    return f"{value:.{len(cell.partition('.')[2])}f}"


def slipped_point(cell, column, rng):
    return _written_like(float(cell) * 10.0 ** rng.choice([-1, 1]), cell)


def flipped_sign(cell, column, rng):
    return _written_like(-float(cell), cell)


def other_unit(cell, column, rng):
    factor = rng.choice([2.2046, 2.54, 3.2808])
    return _written_like(float(cell) * rng.choice([factor, 1 / factor]), cell)


def swapped_digits(cell, column, rng):
    """The first two, unless one is 0."""
    return re.sub(r"^(-?[0.]*)([1-9])(\.?)([1-9])", r"\1\4\3\2", cell)


def stray_value(cell, column, rng):
    """Another row's value, from at least a third of the column away."""
    values = column.cast(pl.Float64)
    distance = (values.rank("min").cast(pl.Int64) - 1 - (values < float(cell)).sum()).abs()
    far = column.filter(distance > len(column) / 3)
    return far[int(rng.integers(len(far)))] if len(far) else cell


def typo(cell, column, rng):
    """In a common label: a letter dropped, doubled or swapped, or another case."""
    at = int(rng.integers(1, max(len(cell) - 1, 2)))
    head, pair, tail = cell[:at], cell[at : at + 2], cell[at + 2 :]
    if len(cell) < 5 or not (cell.isascii() and pair.isalpha()) or (column == cell).sum() < 10:
        return cell
    slips = [head + middle + tail for middle in (pair[1], pair[0] + pair, pair[::-1])]
    slip = str(rng.choice([*slips, cell.lower() if cell.isupper() else cell.upper()]))
    return cell if slip in column else slip


def swapped_label(cell, column, rng):
    return column[int(rng.integers(len(column)))]


def wrong_year(cell, column, rng):
    return cell if "-02-29" in cell else f"{int(cell[:4]) + rng.choice([-1000, -100, 100]):04}{cell[4:]}"


ERRORS = {
    "numbers": [slipped_point, flipped_sign, other_unit, swapped_digits, stray_value],
    "labels": [typo, swapped_label],
    "dates": [wrong_year],
}


def _holds(column):
    """The key of ERRORS that a column of text can take, if any."""
    if len(column) < LEAST_CELLS:
        return None
    if column.str.contains(r"^\d{4}-\d\d-\d\d").all():
        return "dates"
    numbers = column.cast(pl.Float64, strict=False)
    if numbers.is_null().all():
        return "labels" if 1 < column.n_unique() <= len(column) / 10 else None
    if not column.str.contains(r"^-?\d+(\.\d+)?$").all() or IDENTIFIER.search(column.name):
        return None
    counts_rows = (numbers % 1 == 0).all() and (numbers.is_sorted() or numbers.is_unique().all())
    return "numbers" if numbers.n_unique() >= LEAST_DISTINCT and not counts_rows else None


def spoiled(table, rng):
    """A table of text with one error of each kind, each in a row of its own. Also their cells, by kind."""
    holds = {column.name: _holds(column.drop_nulls()) for column in table}
    copy, cells = table.clone(), {}
    for sort, errors in ERRORS.items():
        names, meaning = [name for name in holds if holds[name] == sort], float if sort == "numbers" else str
        for error in errors if names else ():
            for _ in range(TRIES):
                row, name = int(rng.integers(len(table))), str(rng.choice(names))
                if (cell := table[row, name]) is None or row in (taken for taken, _ in cells.values()):
                    continue
                if meaning(wrong := error(cell, table[name].drop_nulls(), rng)) != meaning(cell):
                    copy[row, name], cells[error] = wrong, (row, name)
                    break
    return copy, cells


def farout_cells(path, method="auto"):
    try:
        return set(farout.scan(path, method).findings.select("row", "column").rows())
    except farout.FaroutError:
        # The textbook rules refuse a table without numbers.
        assert method != "auto"
        return set()


def outliertree_cells(path):
    """With its defaults. It names one cell in a row."""
    from outliertree import OutlierTree

    table = pd.read_csv(path)
    for name in table.select_dtypes(exclude="number"):
        text = table[name].astype("string")
        if text.dropna().str.match(r"\d{4}-\d\d-\d\d").all():
            table[name] = pd.to_datetime(text.str[:10], errors="coerce", format="%Y-%m-%d").astype("datetime64[s]")
        else:
            table[name] = text.astype("category")
    # It takes hours over text that is mostly unique, such as names.
    table = table[[name for name in table if table[name].dtype != "category" or table[name].nunique() <= 200]]
    # It still uses an alias that NumPy has removed.
    with warnings.catch_warnings(action="ignore"), patch.object(np, "int", int, create=True):
        try:
            found = OutlierTree().fit(table, outliers_print=None, return_outliers=True)["suspicious_value"]
        except (ValueError, AssertionError) as error:
            print(f"  outliertree failed, and so found nothing: {error}")
            return set()
    return {(row, cell["column"]) for row, cell in enumerate(found) if cell}


def measure(tables, scan, trials=2, seed=0):
    """For tables of text: the share found of each kind of error, and what is flagged in the untouched tables."""
    found, flagged, rng = defaultdict(list), [], np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:

        def scanned(table):
            table.write_csv(Path(folder, "table.csv"))
            return scan(Path(folder, "table.csv"))

        for table in tables:
            flagged.append(len({row for row, _ in scanned(table)}))
            for _ in range(trials):
                copy, planted = spoiled(table, rng)
                cells = scanned(copy)
                for error, cell in planted.items():
                    found[error].append(cell in cells)
    rows = np.array([len(table) for table in tables])
    return {
        "wrong numbers": np.mean([hit for error in ERRORS["numbers"] for hit in found[error]]),
        **{error.__name__.replace("_", " "): np.mean(hits) for error, hits in found.items()},
        "rows flagged": np.mean(flagged / rows),
        "noisy tables": np.mean(flagged > np.maximum(0.02 * rows, 2)),
    }
