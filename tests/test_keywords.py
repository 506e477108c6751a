"""The signatures that editors and type checkers see agree with the registry."""

import inspect
import re
from pathlib import Path
from typing import get_args

import pytest
from mypy import api as mypy

import farout
from farout._keywords import MethodName
from farout._registry import METHODS, option_names

CALLS = """import farout
farout.scan("a.csv", method="forest", n_estimators=50, by=["shop"])
farout.scan("a.csv", method="forrest")
farout.scan("a.csv", colums="x")
"""


def test_the_method_names_are_the_registrys():
    assert sorted(get_args(MethodName)) == sorted(METHODS)


@pytest.mark.parametrize("function", [farout.scan, farout.fit, farout.compare])
def test_every_method_option_is_a_keyword(function):
    parameters = inspect.signature(function).parameters.values()
    keywords = {parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY}
    assert {option for method in METHODS for option in option_names(method)} <= keywords


def test_mypy_rejects_a_wrong_method_and_an_unknown_keyword(tmp_path, monkeypatch):
    monkeypatch.setenv("MYPYPATH", str(Path(farout.__file__).parents[1]))
    monkeypatch.chdir(tmp_path)
    Path("calls.py").write_text(CALLS)
    # Reading the other libraries would take most of the time, and the signatures need none of them.
    report, trouble, _ = mypy.run(["calls.py", "--no-site-packages", "--follow-imports=silent"])
    errors = re.findall(r'calls.py:(\d+): error: Argument "(\w+)"', report)
    assert errors == [("3", "method"), ("4", "colums")], report + trouble
    assert report.count("error:") == 2


def test_a_misspelled_keyword_gets_the_right_one():
    with pytest.raises(farout.FaroutError, match="Did you mean 'columns'"):
        farout.scan({"km": [1, 2, 3]}, colums="km")


def test_a_header_on_line_zero_is_refused(example):
    with pytest.raises(farout.FaroutError, match=r"counted from 1.*header=False"):
        farout.scan(example, header=0)
