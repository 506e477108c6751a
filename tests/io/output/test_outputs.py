"""Who can read an output, what it may replace, and what is said and left behind when a run ends early."""

import errno
import os
import signal
import subprocess
import sys
import time
from functools import partial

import polars as pl
import pytest

import farout
from farout._io.output.staging import staged

FAROUT = [sys.executable, "-m", "farout"]
DROP = ["--action", "drop"]


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def table(example, tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "in.csv"
    path.write_bytes(example.read_bytes())
    return path


def mode(path):
    return path.stat().st_mode & 0o777


def process(*words, **options):
    return subprocess.run([*FAROUT, *map(str, words)], stderr=subprocess.PIPE, check=False, **options)


def refuse(*_):
    raise PermissionError(errno.EPERM, "Operation not permitted")


def test_every_output_of_a_private_input_is_private(run, table, tmp_path):
    table.chmod(0o600)
    run("clean", table, *DROP, "-o", tmp_path / "clean.parquet", "--log", tmp_path / "log.csv")
    run("scan", table, "--findings", tmp_path / "findings.xlsx")
    for command, name in [("report", "r.html"), ("plot", "p.svg"), ("compare", "c.svg"), ("fit", "m.json")]:
        run(command, table, "-o", tmp_path / name)
    assert [mode(path) for path in tmp_path.iterdir()] == [0o600] * 7


@pytest.mark.parametrize(("given", "expected"), [(0o400, 0o600), (0o640, 0o640), (0o444, 0o644), (0o777, 0o644)])
def test_a_draft_is_as_closed_as_its_output(table, tmp_path, given, expected):
    table.chmod(given)
    with staged([tmp_path / "out.csv"], [table], overwrite=False) as (draft,):
        assert (mode(draft.parent), mode(draft)) == (0o700, expected)
    assert mode(tmp_path / "out.csv") == expected


def test_replacing_an_open_file_does_not_open_the_data(run, table, tmp_path):
    table.chmod(0o600)
    (older := tmp_path / "out.csv").touch()
    run("clean", table, *DROP, "-o", older, "--overwrite")
    assert mode(older) == 0o600


def test_another_group_does_not_gain_the_access_of_the_input_group(run, table, tmp_path):
    table.chmod(0o640)
    try:
        os.chown(table, -1, os.getegid() + 1)
    except OSError:
        pytest.skip("cannot give a file to another group")
    run("clean", table, *DROP, "-o", tmp_path / "out.csv")
    assert mode(tmp_path / "out.csv") == 0o600


@pytest.mark.parametrize("closed", ["parts", "parts/1.parquet"])
def test_a_folder_is_as_private_as_any_part_of_it(run, table, tmp_path, closed):
    (folder := tmp_path / "parts").mkdir()
    for name in ("0.parquet", "1.parquet"):
        pl.read_csv(table).write_parquet(folder / name)
    (tmp_path / closed).chmod(0o700)
    run("clean", folder, *DROP, "-o", tmp_path / "out.csv")
    assert mode(tmp_path / "out.csv") == 0o600


def test_standard_input_is_private_if_it_is_a_private_file(table, tmp_path):
    table.chmod(0o600)
    with table.open("rb") as file:
        process("clean", "-", *DROP, "-o", tmp_path / "redirected.csv", stdin=file)
    process("clean", "-", *DROP, "-o", tmp_path / "piped.csv", input=table.read_bytes())
    assert (mode(tmp_path / "redirected.csv"), mode(tmp_path / "piped.csv")) == (0o600, 0o644)


def test_a_model_whose_table_has_gone_is_private(table, tmp_path):
    model = farout.fit(table)
    table.unlink()
    model.save(tmp_path / "model.json")
    assert mode(tmp_path / "model.json") == 0o600


def test_a_file_that_appears_during_the_run_stops_every_output(tmp_path):
    output, log = tmp_path / "out.csv", tmp_path / "log.csv"
    with pytest.raises(farout.FaroutError, match="overwrite=True"), staged([output, log], [], overwrite=False):
        log.write_text("theirs")
    assert list(tmp_path.iterdir()) == [log] and log.read_text() == "theirs"


@pytest.mark.parametrize("link", [os.link, refuse], ids=["hard links", "no hard links"])
def test_a_file_that_appears_at_the_last_moment_stays(run, table, tmp_path, monkeypatch, link):
    def link_too_late(draft, final):
        final.write_text("theirs")
        link(draft, final)

    monkeypatch.setattr(os, "link", link_too_late)
    done = run("clean", table, *DROP, "-o", output := tmp_path / "out.csv")
    assert done.code == 2 and "No output was written" in done.err
    assert list(tmp_path.iterdir()) == [output] and output.read_text() == "theirs"


def test_a_file_system_without_hard_links_takes_an_output(run, table, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "link", refuse)
    assert run("clean", table, *DROP, "-o", output := tmp_path / "out.csv").code == 0
    assert list(tmp_path.iterdir()) == [output] and len(pl.read_csv(output)) == 397


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
@pytest.mark.parametrize("words", [["clean", *DROP, "-o"], ["scan", "--findings"], ["plot", "-o"], ["fit", "-o"]])
def test_other_names_for_standard_output_act_as_a_dash(table, tmp_path, words, name):
    dash = process(words[0], table, *words[1:], "-", stdout=subprocess.PIPE)
    (collected := tmp_path / "collected").write_bytes(b"earlier\n")
    with collected.open("ab") as file:
        named = process(words[0], table, *words[1:], name, stdout=file)
    assert (named.returncode, named.stderr) == (0, dash.stderr)
    assert collected.read_bytes() == b"earlier\n" + dash.stdout


def test_any_descriptor_is_appended_to(table, tmp_path):
    (collected := tmp_path / "collected").write_text("earlier\n")
    with collected.open("ab") as file:
        farout.scan(table).save_findings(f"/dev/fd/{file.fileno()}")
    assert collected.read_text().startswith("earlier\nrow,")


def test_standard_output_takes_one_output_under_any_name(run, table):
    assert "same path" in run("clean", table, *DROP, "-o", "-", "--log", "/dev/stdout").err
    assert "both use standard output" in run("scan", table, "--json", "--findings", "/dev/stdout").err


def test_standard_output_may_not_lead_into_the_input(table, example):
    with table.open("ab") as file:
        assert b"is the input" in process("clean", table, *DROP, "-o", "-", stdout=file).stderr
    assert table.read_bytes() == example.read_bytes()


def test_a_log_that_cannot_be_renamed_does_not_disown_the_output(run, table, tmp_path, monkeypatch):
    output, log, replace = tmp_path / "out.csv", tmp_path / "log.csv", os.replace
    monkeypatch.setattr(os, "replace", lambda draft, final: refuse() if final == log else replace(draft, final))
    done = run("clean", table, *DROP, "-o", output, "--log", log, "--overwrite")
    assert done.err == f"farout: Could not write {log}: Operation not permitted. Already written in full: {output}.\n"
    assert list(tmp_path.iterdir()) == [output]


def test_an_interrupt_after_the_output_says_that_it_was_written(run, table, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("farout._views.terminal.cleaned_text", interrupt)
    done = run("clean", table, *DROP, "-o", output := tmp_path / "out.csv")
    assert (done.code, done.err) == (130, f"farout: Interrupted. Already written in full: {output}.\n")


def hung_up(table, folder, disposition):
    """A clean that got SIGHUP with its drafts in place, while it waited for someone to read its log."""
    os.mkfifo(log := table.with_name("log"))
    running = subprocess.Popen(
        [*FAROUT, "clean", table, *DROP, "--engine", "stream", "-o", folder / "out.csv", "--log", log],
        env=os.environ | {"TMPDIR": str(folder)},
        preexec_fn=partial(signal.signal, signal.SIGHUP, disposition),
    )
    while not any(draft.stat().st_size for draft in folder.glob(".farout-*/draft")):
        assert running.poll() is None
        time.sleep(0.01)
    running.send_signal(signal.SIGHUP)
    return running, log


def test_a_hang_up_leaves_no_temporary_files(table, tmp_path):
    running, _ = hung_up(table, tmp_path, signal.SIG_DFL)
    assert running.wait(60) == 130
    assert not list(tmp_path.iterdir())


# Neither reaches the main thread while it waits, like one that comes just before the wait.
LOST_HANG_UPS = {
    "in another thread": "threading.Timer(0.2, signal.raise_signal, [signal.SIGHUP]).start()",
    "in a finaliser": "weakref.finalize(set(), signal.raise_signal, signal.SIGHUP)",
}


@pytest.mark.parametrize("where", LOST_HANG_UPS)
def test_a_hang_up_is_not_lost_while_waiting_for_input(where):
    program = f"""
import shutil, signal, sys, threading, weakref, farout.cli
copy = shutil.copyfileobj
def hang_up_and_copy(*files):
    {LOST_HANG_UPS[where]}
    copy(*files)
shutil.copyfileobj = hang_up_and_copy
signal.signal(signal.SIGHUP, signal.SIG_DFL)
sys.exit(farout.cli.main())
"""
    with subprocess.Popen([sys.executable, "-c", program, "scan", "-"], stdin=subprocess.PIPE) as running:
        assert running.wait(15) == 130


def test_a_hang_up_under_nohup_is_ignored(table, tmp_path):
    running, log = hung_up(table, tmp_path, signal.SIG_IGN)
    reader = os.open(log, os.O_RDONLY | os.O_NONBLOCK)
    assert running.wait(60) == 0
    os.close(reader)
    assert list(tmp_path.iterdir()) == [tmp_path / "out.csv"]


def test_what_comes_from_a_private_model_is_private(run, table, tmp_path):
    farout.fit(table).save(model := tmp_path / "model.json")
    model.chmod(0o600)
    run("report", table, "--model", model, "-o", tmp_path / "report.html")
    run("clean", table, "--model", model, *DROP, "-o", tmp_path / "out.csv")
    farout.load(model).save(tmp_path / "copy.json")
    farout.load(model).save(model)
    assert [mode(path) for path in tmp_path.iterdir()] == [0o600] * 4
