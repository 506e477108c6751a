"""A detector is one new file. Each test has a fresh interpreter, which finds that file among the checks."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

WITH_TOY = f"""
import sys, farout._checks
farout._checks.__path__.append({str(Path(__file__).parent / "toy")!r})
"""
COMMAND = "from farout.cli import main; sys.exit(main(sys.argv[1:]))"


@pytest.fixture
def python(tmp_path):
    # The median is 10.
    (tmp_path / "in.csv").write_text("x\n9.5\n10\n10\n35\n10\n150\n8.5\n")

    def output(program, *words):
        done = subprocess.run(
            [sys.executable, "-c", WITH_TOY + program, *words], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return output


def found(output):
    return [(own["value"], own["expected"], own["reason"]) for own in json.loads(output)["findings"]]


def test_python_takes_its_name_and_its_option(python):
    program = "print(farout.scan('in.csv', 'ceiling', head_room=3).findings['value'].to_list())"
    assert python(program) == "[150.0, 35.0]\n"


def test_the_command_takes_its_name(python):
    output = python(COMMAND, "scan", "in.csv", "--method", "ceiling", "--json")
    assert found(output) == [(150, 100, "through the ceiling")]


def test_the_command_takes_its_flag(python):
    output = python(COMMAND, "scan", "in.csv", "--method", "ceiling", "--head-room", "3", "--json")
    assert found(output) == [(150, 30, "through the ceiling"), (35, 30, "through the ceiling")]


def test_the_help_describes_its_flag(python):
    words = " ".join(python(COMMAND, "scan", "--help").split())
    assert "--head-room N how many medians are too many (ceiling 10.0)" in words


def test_it_is_saved_and_loaded(python, tmp_path):
    python(COMMAND, "fit", "in.csv", "--method", "ceiling", "--head-room", "3", "-o", "m.json")
    (tmp_path / "new.csv").write_text("x\n29\n31\n30\n")
    assert found(python(COMMAND, "scan", "new.csv", "--model", "m.json", "--json")) == [(31, 30, "through the ceiling")]


def test_the_guides_example_keeps_the_contract(tmp_path):
    here = Path(__file__).parent
    guide = (here.parents[1] / "CONTRIBUTING.md").read_text(encoding="utf-8")
    (tmp_path / "deciles.py").write_text(guide.split("```python\n")[1].split("```")[0])
    program = (
        f"import sys, pytest, farout._checks; farout._checks.__path__.append({str(tmp_path)!r}); "
        f"sys.exit(pytest.main([{str(here / 'test_contract.py')!r}, '-k', 'deciles', '-p', 'no:cacheprovider']))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
