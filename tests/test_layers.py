"""Imports run one way."""

import ast
from pathlib import Path

import pytest

import farout

PACKAGE = Path(farout.__file__).parent
ORDER = """
_wording _errors _arrays _tuning _progress _threads _forks _keywords _layouts _batch _schema _stats _io _engines
_findings _checks _auto _registry _rules _scanning _gate _saved _cleaning _deciding _summary _views result
_spark_result model comparison api sklearn cli __init__ __main__
""".split()  # noqa: SIM905
NEVER = {"_io": {"_stats"}}


@pytest.mark.parametrize(
    "part", sorted({path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")})
)
def test_a_part_imports_only_earlier_ones(part):
    used = set()
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        tree = ast.parse(path.read_text(encoding="utf-8"))
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("farout."):
                other = node.module.split(".")[1]
                used |= {other} if node in tree.body or other not in ("_spark_result", "_checks") else set()
    assert used <= set(ORDER[: ORDER.index(part) + 1]) - NEVER.get(part, set())


def test_no_tuning_constant_is_set_twice():
    tree = ast.parse((PACKAGE / "_tuning.py").read_text(encoding="utf-8"))
    names = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    assert {name for name in names if names.count(name) > 1} == set()
