"""The reference lists exactly the public names of each class."""

import re
from pathlib import Path

import pytest

import farout
import farout.sklearn

REFERENCE = (Path(__file__).parents[1] / "docs" / "reference.md").read_text(encoding="utf-8")
TABLE = {"km": [10, 12, 11, 13, 12, 11, 10, 95]}


def names_in_table(title):
    """The names in the first column of the table with this heading."""
    rows = REFERENCE.partition(f"\n| `{title}` | |\n")[2].partition("\n\n")[0].splitlines()
    return {name for row in rows for name in re.findall(r"`(\w+)[`(]", row.split("|")[1])}


@pytest.mark.parametrize("make", [farout.scan, farout.fit, farout.compare], ids=["Result", "Model", "Comparison"])
def test_table_of_a_class_has_its_public_names(make):
    # An instance, so that attributes which the constructor sets count too.
    made = make(TABLE)
    assert names_in_table(type(made).__name__) == {name for name in dir(made) if not name.startswith("_")}


def test_table_of_the_package_has_its_exports():
    assert names_in_table("farout") == set(farout.__all__)


@pytest.mark.parametrize("name", farout.sklearn.__all__)
def test_estimator_is_named(name):
    assert f"`{name}`" in REFERENCE
