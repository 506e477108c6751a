import shlex
import shutil
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest
from tables import sensors

import farout

HOSTILE = "<script>alert(1)</script>$x^$[red]"
pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("Chromium is not installed")
    table = sensors().rename({"load": HOSTILE}).with_columns(note=pl.lit('"><img src=x onerror=alert(1)>'))
    result = farout.scan(table, id="note")
    result.report(path := tmp_path_factory.mktemp("report") / "r.html")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])

        @contextmanager
        def opened(path=path, **settings):
            page, events = browser.new_page(**settings), []
            for name in ("console", "pageerror", "dialog", "request"):
                page.on(name, lambda event: events.append(getattr(event, "url", event)))
            page.goto(path.as_uri())
            yield page, result.findings
            assert set(events) == {path.as_uri()}

        yield opened
        browser.close()


def shown(page, place):
    return page.locator(f".findings tbody tr:visible td:nth-child({place})").all_inner_texts()


def test_sorting_and_filtering(visit):
    with visit() as (page, findings):
        for descending in (False, True):
            page.get_by_role("button", name="row", exact=True).click()
            assert shown(page, 1) == [f"{row:,}" for row in findings["row"].sort(descending=descending)]
        page.select_option("#by-kind", "relation")
        assert len(shown(page, 1)) == len(findings.filter(kind="relation")) > 0
        page.select_option("#by-kind", "")
        page.fill("#filter", "4000")
        assert shown(page, 1) == ["40"]


def test_text_stays_text(visit):
    with visit() as (page, _):
        assert HOSTILE in page.inner_text("#columns") and "onerror" in page.inner_text(".findings")
        assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)


def test_readable_without_javascript(visit):
    with visit(java_script_enabled=False) as (page, findings):
        assert len(shown(page, 1)) == len(findings)
        page.locator(".why summary").first.click()
        assert page.locator(".why dl").first.is_visible() and not page.locator("#filter").is_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_fits_a_phone(visit, scheme):
    with visit(viewport={"width": 360, "height": 700}, color_scheme=scheme) as (page, _):
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_review_from_the_page_to_the_cleaned_file(visit, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(Path(__file__).parents[2] / "examples/orders.csv", "orders.csv")
    assert run("report", "orders.csv", "-o", "r.html").code == 0
    with visit(tmp_path / "r.html") as (page, _):
        page.locator("tr[data-row='41']").press("r")
        page.fill("tr[data-row='250'] input", "2026-05-12")
        page.fill("#filter", "spain")
        page.select_option("#decide-all", "blank")
        page.reload()
        assert page.inner_text("#progress") == "3 of 4 decided"
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(download.value.suggested_filename)
        command = shlex.split(page.inner_text("#saved code"))
    assert run(*command[1:]).code == 0
    old, new = (pl.read_csv(name) for name in ("orders.csv", command[-1]))
    changed = {
        (row, name): new[row, name] for name in old.columns for row in old[name].ne_missing(new[name]).arg_true()
    }
    assert changed == {(41, "price"): 129, (250, "ordered"): "2026-05-12", (188, "country"): None}


def test_the_filter_finds_a_number_with_or_without_its_commas(visit, tmp_path):
    farout.scan({"km": [1, 2, 3, 2, 1, 2, 48_412, 900]}, "mad").report(tmp_path / "r.html")
    with visit(tmp_path / "r.html") as (page, _):
        for wanted in ("48412", "48,412"):
            page.fill("#filter", wanted)
            assert shown(page, 1) == ["6"]


def test_a_second_review_keeps_the_first_one_s_decisions(visit, tmp_path):
    table = {"km": [*[1, 2, 3] * 5, 700, 800, 900], "van": list("abcdefghijklmnopqr")}
    keys = farout.scan(table, "mad").findings.sort("row")["key"]
    first = {"key": keys[:2], "decision": ["keep", None], "new_value": [None, "8"]}
    farout.scan(table, "mad", decisions=first).report(tmp_path / "r.html")
    with visit(tmp_path / "r.html") as (page, _):
        page.select_option("tr[data-row='17'] select", "drop")
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(tmp_path / "second.csv")
    assert farout.scan(table, "mad").clean("blank", decisions=tmp_path / "second.csv")["km"][15:] == [700, 8]
