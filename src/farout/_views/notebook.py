"""A result as a notebook shows it."""

from farout._summary import Summary
from farout._views import phrases
from farout._views.pages import template
from farout._views.terminal import finding_cells

_SHOWN = 8


def notebook_html(summary: Summary) -> str:
    header, rows = finding_cells(summary.details.worst(_SHOWN))
    used = [place for place in range(len(header)) if any(row[place] for row in rows)]
    return template("notebook.html").render(
        verdict=phrases.verdict(summary),
        overview=phrases.overview(summary),
        context=phrases.context(summary),
        header=[header[place] for place in used],
        rows=[[row[place] for place in used] for row in rows],
        more=summary.findings - len(rows),
        remarks=phrases.problems(summary) + phrases.remarks(summary),
    )
