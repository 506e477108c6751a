"""Every public name has a docstring that lists its parameters, and an example that prints what it shows."""

import doctest
import inspect
import re
from functools import cached_property

import pytest

import farout
import farout.sklearn

# Users get these from functions, so their constructors are private.
NOT_BUILT_BY_USERS = (farout.Result, farout.Model, farout.Comparison)


def members(cls):
    """The public methods and properties that farout defines for a class, as its own or in a private base."""
    for name in (name for name in dir(cls) if not name.startswith("_")):
        owner = next(base for base in cls.__mro__ if name in vars(base))
        # scikit-learn adds methods such as set_score_request to each subclass.
        if owner.__module__.startswith("farout.") and not re.fullmatch(r"set_\w+_request", name):
            yield name, getattr(cls, name)


def public_objects():
    found = {"farout": farout}
    for module in (farout, farout.sklearn):
        for name in module.__all__:
            path = f"{module.__name__}.{name}"
            found[path] = getattr(module, name)
            if inspect.isclass(found[path]):
                found |= {f"{path}.{own}": member for own, member in members(found[path])}
    return found


def parameters(thing):
    if isinstance(thing, property | cached_property) or inspect.ismodule(thing) or thing in NOT_BUILT_BY_USERS:
        return []
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return []
    return [name for name in inspect.signature(thing).parameters if name != "self"]


def documented_parameters(docstring):
    section = re.search(r"^Parameters\n-+\n(.*?)(?:\n\n|\Z)", docstring, re.MULTILINE | re.DOTALL)
    entries = [line for line in section[1].splitlines() if not line.startswith(" ")] if section else []
    return [name.lstrip("*") for entry in entries for name in entry.partition(" : ")[0].split(", ")]


PUBLIC = public_objects()
each_public_name = pytest.mark.parametrize("name", PUBLIC)


def docstring_of(name):
    return inspect.cleandoc(PUBLIC[name].__doc__ or "")


@each_public_name
def test_has_an_example(name):
    assert "\nExamples\n--------\n>>> " in docstring_of(name)


@each_public_name
def test_lists_exactly_the_parameters_of_its_signature(name):
    assert sorted(documented_parameters(docstring_of(name))) == sorted(parameters(PUBLIC[name]))


@each_public_name
def test_example_prints_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(docstring_of(name), {"farout": farout}, name, None, 0)
    failures = []
    outcome = doctest.DocTestRunner(verbose=False).run(example, out=failures.append)
    assert not outcome.failed, "".join(failures)
