"""A result as a notebook shows it."""

from farout._views import phrases
from farout._views.pages import template
from farout._views.terminal import finding_cells
from farout.result import Result

_SHOWN = 8


def notebook_html(result: Result) -> str:
    header, rows = finding_cells(result.worst(_SHOWN))
    used = [place for place in range(len(header)) if any(row[place] for row in rows)]
    return template("notebook.html").render(
        verdict=phrases.verdict(result),
        overview=phrases.overview(result),
        header=[header[place] for place in used],
        rows=[[row[place] for place in used] for row in rows],
        more=int(result.tally.by_kind.sum()) - len(rows),
        remarks=phrases.code_lines(result) + phrases.confirming_lines(result) + result.notes,
    )
