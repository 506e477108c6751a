"""Tables of labels and dates, with known faults."""

from datetime import date, timedelta

import numpy as np
import polars as pl

import farout

COUNTRIES = {
    **{"Paris": "France", "Lyon": "France", "Berlin": "Germany"},
    **{"Hamburg": "Germany", "Madrid": "Spain", "Seville": "Spain"},
}
# By row: the column, its text and what is expected.
FAULTS = {
    5: ("country", "Gemrany", "Germany"),
    120: ("city", "PARIS", "Paris"),
    200: ("country", "Spain", "France"),
    330: ("ordered", "1924-03-01", None),
    540: ("shipped", "2024-05-29", None),
}


def orders(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    cities, ordered = rng.choice(list(COUNTRIES), rows), np.datetime64("2024-01-01") + rng.integers(0, 300, rows)
    countries, shipped = [COUNTRIES[city] for city in cities], ordered + rng.integers(0, 9, rows)
    prices = rng.uniform(40, 60, rows).round(2)
    return pl.DataFrame({"city": cities, "country": countries, "ordered": ordered, "shipped": shipped, "price": prices})


def with_cells(table, row, **cells):
    table = table.clone()
    for name, cell in cells.items():
        table[row, name] = cell
    return table


def faulty_orders():
    table = with_cells(orders(), 5, city="Berlin", country="Gemrany")
    table = with_cells(table, 120, city="PARIS", country="France")
    table = with_cells(table, 200, city="Lyon", country="Spain")
    table = with_cells(table, 330, ordered=date(1924, 3, 1))
    return with_cells(table, 540, ordered=date(2024, 6, 1), shipped=date(2024, 5, 29))


def days(count, start=date(2024, 1, 1)):
    return [start + timedelta(days=day) for day in range(count)]


def found(result):
    """As `FAULTS`. There must be one finding to a row."""
    records = result.to_dict()["findings"]
    by_row = {own["row"]: (own["column"], own["text"], own["expected_text"]) for own in records}
    assert len(by_row) == len(records)
    return by_row


def scanned(table, **options):
    return found(farout.scan(table, **options))
