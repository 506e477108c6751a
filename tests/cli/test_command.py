import gzip
import os
import resource
import signal
import subprocess
import sys
import time
import zipfile
from functools import partial

import numpy as np
import openpyxl
import polars as pl
import pytest

FAROUT = [sys.executable, "-m", "farout"]


def process(*words, **options):
    return subprocess.run([*FAROUT, *map(str, words)], capture_output=True, check=False, **options)


def test_json_has_the_documented_shape(run, example):
    report = run("scan", example, "--json").json()
    assert (report["method"], report["rows"], report["flagged_rows"]) == ("auto", 400, 3)
    assert (
        " ".join(report["findings"][0])
        == "row line kind column value expected score reason text expected_text given suggested key"
    )
    assert sorted((found["row"], found["line"]) for found in report["findings"]) == [(57, 59), (203, 205), (311, 313)]
    assert report["columns"][0].keys() >= {"name", "shape", "lower", "upper", "skipped"}


def test_exit_codes(run, example, tmp_path):
    assert [run("scan", example, "--fail-over", share).code for share in ("0.0075", "0.7%")] == [0, 1]
    refused = run("clean", example, "--method", "sigma", "--k", 0.5, "--action", "drop", "-o", tmp_path / "out.csv")
    assert refused.code == 1 and "--force" in refused.err
    assert [
        run(*words).code for words in (["scan"], ["scan", example, "--k", "x"], ["clean", example, "--action", "cap"])
    ] == [2] * 3
    assert not list(tmp_path.iterdir())


def test_clean_without_an_action_previews_and_writes_nothing(run, example, tmp_path):
    done = run("clean", example, "-o", tmp_path / "out.csv")
    assert done.code == 0 and all(word in done.out for word in ("drop", "cap", "blank", "impute", "flag", "397"))
    assert not list(tmp_path.iterdir())


def test_codes_are_logged_when_treated_and_mentioned_when_not(run, example, tmp_path):
    run("clean", example, "--action", "impute", "-o", tmp_path / "a.csv", "--log", tmp_path / "log.csv")
    assert pl.read_csv(tmp_path / "log.csv")["old"].to_list().count(-999) == 9
    assert "Codes were left" in run("clean", example, "--action", "cap", "-o", tmp_path / "b.csv").out


def _sheet_with_a_long_diagonal(path):
    book = openpyxl.Workbook()
    for place in range(1, 7_200):
        book.active.cell(place, place, 1)
    book.save(path)


def _swollen_workbook(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", b" " * (120 << 20))


FAULTS = {
    "empty.csv": (b"", "is empty"),
    "blank.csv": (b"\n\n , \n", "is empty"),
    "header.csv": (b"a,b\n", "no rows"),
    "cut.csv": (b"a,b,c\n1,2,3\n4,5,6\n7,8", "line 4 has 2 fields"),
    "quote.csv": (b'a,b\n1,2\n3,"x\n4,5\n', "line 3 opens a quote"),
    "long.csv": (b"a,b\n1,2\n3,4,5\n6,7\n8,9\n", "line 3 has 3 fields"),
    "both.csv": (b"a,b,c\n1,2,3\n3,4\n6,7,8,9\n1,2,3\n", "line 3 has 2 fields"),
    "binary.csv": (bytes(range(256)) * 9, "binary"),
    "cut.csv.gz": (gzip.compress(b"a\n1\n" * 999)[:-9], "cut short"),
    "cut.parquet": (b"PAR1\0\0\0\0\0\0\0\0\0\0", "cannot be read"),
    "cut.xlsx": (b"PK\x03\x04rest", "not a whole"),
    "cut.jsonl": (b'{"a": 1}\n{"a": ', "line 2"),
    "wide.csv": (b"1," * 30_000 + b"1\n", "limit is 20,000"),
    "cell.csv": (lambda path: path.write_bytes(b"a,b\n1,x\n2," + b"x" * (5 << 20) + b"\n"), "limit of 4 MB"),
    "far.xlsx": (_sheet_with_a_long_diagonal, "the limit"),
    "swollen.xlsx": (_swollen_workbook, "the limit"),
    "absent.csv": (lambda path: None, "no file"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_bad_file_gets_one_line_and_the_older_output_stays(run, tmp_path, name):
    content, message = FAULTS[name]
    content(tmp_path / name) if callable(content) else (tmp_path / name).write_bytes(content)
    (older := tmp_path / "older.csv").write_text("older")
    done = run("clean", tmp_path / name, "--action", "flag", "-o", older, "--overwrite")
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert message in done.err
    assert older.read_text() == "older"


def test_outputs_never_replace_the_input_or_an_older_file_unasked(run, example, tmp_path):
    (source := tmp_path / "in.csv").write_bytes(example.read_bytes())
    (link := tmp_path / "link.csv").symlink_to(source)
    (older := tmp_path / "older.csv").write_text("older")
    older.chmod(0o600)
    for target in (source, link):
        assert "is the input" in run("clean", source, "--action", "drop", "-o", target, "--overwrite").err
    assert "--overwrite" in run("clean", source, "--action", "drop", "-o", tmp_path / "new.csv", "--log", older).err
    assert (source.read_bytes(), older.read_text()) == (example.read_bytes(), "older")
    assert run("clean", source, "--action", "drop", "-o", older, "--overwrite").code == 0
    assert older.stat().st_mode & 0o777 == 0o600
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_a_full_disk(example, tmp_path, suffix):
    (older := tmp_path / f"out{suffix}").write_text("older")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (2_000, 2_000))
    done = process("clean", example, "--action", "drop", "-o", older, "--overwrite", preexec_fn=limit)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert list(tmp_path.iterdir()) == [older] and older.read_text() == "older"


def test_standard_input_and_output(example):
    done = process("clean", "-", "--action", "drop", "-o", "-", input=example.read_bytes())
    assert done.stdout.count(b"\n") == 398 and b"Dropped 3 rows" in done.stderr


def test_a_closed_pipe_is_silent(example):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*FAROUT, "scan", example], stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_progress_shows_on_a_terminal_and_ctrl_c_ends_in_one_line(tmp_path):
    screen, terminal = os.openpty()
    words = [*FAROUT, "clean", "-", "--action", "drop", "-o", tmp_path / "out.csv"]
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=terminal, preexec_fn=listen) as waiting:
        os.close(terminal)
        while b"reading" not in os.read(screen, 1_000):
            time.sleep(0.01)
        waiting.send_signal(signal.SIGINT)
        assert waiting.wait(60) == 130
    assert os.read(screen, 9_000).endswith(b"\x1b[Kfarout: Interrupted. No output was written.\r\n")
    assert not list(tmp_path.iterdir())


def loaded_by(code):
    probe = f"import sys\ntry:\n {code}\nfinally:\n print(*sys.modules, file=sys.stderr)"
    return set(subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True).stderr.split())


def test_help_and_the_default_scan_import_little(example):
    assert not {"numpy", "polars"} & loaded_by("from farout.cli import main; main(['--help'])")
    heavy = {"numba", "scipy", "matplotlib", "pandas", "pyarrow", "sklearn", "pyspark", "jinja2"}
    assert not heavy & loaded_by(f"from farout.cli import main; main(['scan', {str(example)!r}])")


def test_text_cannot_act_on_the_terminal(run, tmp_path):
    name = "[red]\x1b[2J$x^$"
    pl.DataFrame({name: np.append(np.arange(30) % 7, 500.5)}).write_csv(path := tmp_path / "t.csv")
    for words in (["scan"], ["clean"], ["compare"], ["explain", "--line", 32], ["scan", "--columns", "other"]):
        done = run(words[0], path, *words[1:])
        assert "[red]\\x1b[2J" in done.out + done.err and "\x1b" not in done.out + done.err
