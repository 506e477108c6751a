"""A message names an option as a keyword in Python, and as a flag in the command."""

import re
from pathlib import Path

import numpy as np
import pytest

import farout

PLAIN = "k,x,y\n" + "".join(f"a{row},{10 + row % 7},{20 + row % 9}\n" for row in range(40))
DATES = "day,x\n" + "".join(f"0{1 + row % 9}/0{1 + row % 7}/2024,{row % 5}.5\n" for row in range(40))
AMBIGUOUS = "k;x\n" + "".join(f"a{row};1,{200 + row}\n" for row in range(40))
TWO_TABLES = PLAIN + "\n\ndept,budget,staff\n" + "".join(f"d{row},{900 + row},{row + 3}\n" for row in range(8))
MANY_FAR = "x\n" + "".join(f"{(10, 11, 12, 10, 11, 12, 11, 900, 950, 990)[row % 10]}.5\n" for row in range(60))
# The table, the call, what it should say, the same as a command, and what that should say.
ERRORS = {
    "sheet": (PLAIN, lambda: farout.scan("in.csv", sheet="a"), "sheet=", "scan --sheet a", "--sheet"),
    "dates": (
        DATES,
        lambda: farout.scan("in.csv", time="day"),
        "date_order='dmy'",
        "scan --time day",
        "--date-order dmy",
    ),
    "decimal": (AMBIGUOUS, lambda: farout.scan("in.csv"), "decimal=','", "scan", "--decimal ,"),
    "explain": (PLAIN, lambda: farout.scan("in.csv").explain(), "line=N", "explain", "--line N"),
    "overwrite": (PLAIN, lambda: farout.fit("in.csv").save("taken"), "overwrite=True", "fit -o taken", "--overwrite"),
    "force": (
        MANY_FAR,
        lambda: farout.scan("in.csv", "mad").clean("drop"),
        "force=True",
        "clean --method mad --action drop -o out.csv",
        "--force",
    ),
}
rng = np.random.default_rng(0)
TWO_KINDS = "x\n" + "".join(f"{value:.2f}\n" for value in rng.permutation(rng.normal([10, 100] * 200, 1)))
NOTES = {"header": (TWO_TABLES, "header=44", "--header 44"), "by": (TWO_KINDS, "by=", "--by")}
errors = pytest.mark.parametrize(("table", "call", "keyword", "command", "flag"), ERRORS.values(), ids=ERRORS)
notes = pytest.mark.parametrize(("table", "keyword", "flag"), NOTES.values(), ids=NOTES)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, table):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(table)
    Path("taken").write_text("something else")


def assert_for_python(text, keyword):
    assert keyword in text
    assert not re.search("`|--[a-z]", text)


def assert_for_the_command(text, flag, keyword):
    assert flag in " ".join(text.split())
    assert keyword not in text and "`" not in text


@errors
def test_an_error_in_python_names_a_keyword(table, call, keyword, command, flag):
    with pytest.raises(farout.FaroutError) as caught:
        call()
    assert_for_python(str(caught.value), keyword)


@errors
def test_the_repr_of_an_error_names_a_keyword(table, call, keyword, command, flag):
    with pytest.raises(farout.FaroutError) as caught:
        call()
    assert_for_python(repr(caught.value), keyword.partition("'")[0])


@errors
def test_an_error_in_the_command_names_a_flag(run, table, call, keyword, command, flag):
    assert_for_the_command(run(*command.split(), "in.csv").err, flag, keyword)


@notes
def test_a_note_in_python_names_a_keyword(table, keyword, flag):
    assert_for_python(" ".join(farout.scan("in.csv").notes), keyword)


@notes
def test_the_repr_of_a_result_names_a_keyword(table, keyword, flag):
    assert_for_python(repr(farout.scan("in.csv")), keyword)


@notes
def test_a_note_in_the_command_names_a_flag(run, table, keyword, flag):
    assert_for_the_command(run("scan", "in.csv").out, flag, keyword)


@notes
def test_the_command_leaves_python_its_keywords(run, table, keyword, flag):
    run("scan", "in.csv")
    assert_for_python(" ".join(farout.scan("in.csv").notes), keyword)
