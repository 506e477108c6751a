"""Making pictures, charts and comments follow their rows. Pivot tables are only checked.

`home` is the sheet that the object is on, which may or may not be the one that loses rows.
"""

from farout._io.workbook.addresses import Area
from farout._io.workbook.markup import Element, local_name
from farout._io.workbook.references import Mover
from farout._io.workbook.shift import Obstacle, Shift

# The positions of the top and bottom rows among the eight numbers that place a comment's box.
_BOX_ROWS = (2, 6)


def move_drawing(drawing: Element, home: str, mover: Mover) -> None:
    move_shape_links(drawing, home, mover)
    if home != mover.sheet:
        return
    for anchor in drawing.iter("{*}twoCellAnchor", "{*}oneCellAnchor", "{*}absoluteAnchor"):
        _move_anchor(anchor, mover.shift)


def _move_anchor(anchor: Element, shift: Shift) -> None:
    """The object keeps its size, and its top stays beside the same row."""
    is_chart = anchor.find(".//{*}chart") is not None
    if local_name(anchor) == "absoluteAnchor":
        if is_chart:
            return
        raise Obstacle("a picture or shape that is not tied to a cell")
    # Drawings count rows from 0.
    line = int(anchor.findtext("{*}from/{*}row", "")) + 1
    if shift.drops(line) and not is_chart:
        raise Obstacle(f"the picture or shape at row {line}")
    for row in anchor.findall("{*}from/{*}row") + anchor.findall("{*}to/{*}row"):
        row.text = str(int(row.text) - (line - shift.line(line)))


def move_shape_links(drawing: Element, home: str, mover: Mover) -> None:
    """A text box can show a cell, and a picture can show a range."""
    for element in drawing.iter("*"):
        for key in ("textlink", "cellRange"):
            if element.get(key):
                element.set(key, mover.in_source(element.get(key), home, f"a shape on sheet {home!r}"))


def move_chart(chart: Element, home: str, mover: Mover) -> None:
    place = f"a chart on sheet {home!r}"
    for series in chart.iter("{*}ser"):
        # Taken as one formula, its ranges are checked to stay in line with each other.
        sources = ",".join(source.text or "" for source in series.iter("{*}f"))
        mover.in_source(sources, None, place)
        has_own_points = next(series.iter("{*}dPt", "{*}dLbl"), None) is not None
        if has_own_points and mover.loses_rows(sources, None):
            raise Obstacle(f"{place}, which formats its points by number")
    for source in list(chart.iter("{*}f", "{*}sqref")):
        text = source.text or ""
        source.text = mover.in_source(text, None, place)
        if mover.loses_rows(text, None):
            # These copies of the values are optional, and are filled again on opening.
            for cache in list(source.itersiblings("{*}numCache", "{*}strCache", "{*}multiLvlStrCache")):
                source.getparent().remove(cache)


def move_comments(comments: Element, home: str, mover: Mover) -> None:
    if home != mover.sheet:
        return
    for comment in comments.iter("{*}comment", "{*}threadedComment"):
        moved = mover.shift.area(Area.parse(comment.get("ref", "")))
        if moved is None:
            raise Obstacle(f"the comment on {comment.get('ref')}, in a dropped row")
        comment.set("ref", str(moved))


def move_comment_boxes(drawing: Element, home: str, mover: Mover) -> None:
    for box in drawing.iter("{*}ClientData"):
        if box.get("ObjectType") != "Note":
            raise Obstacle(f"a form control or embedded object on sheet {home!r}")
        row, anchor = box.find("{*}Row"), box.find("{*}Anchor")
        if home != mover.sheet or row is None:
            continue
        line = int(row.text) + 1
        rise = line - mover.shift.line(line)
        row.text = str(int(row.text) - rise)
        if anchor is not None:
            numbers = [int(number) for number in anchor.text.split(",")]
            for place in _BOX_ROWS:
                numbers[place] = max(0, numbers[place] - rise)
            anchor.text = ", ".join(map(str, numbers))


def check_pivot_table(pivot: Element, home: str, mover: Mover) -> None:
    if home == mover.sheet:
        raise Obstacle(f"the pivot table {pivot.get('name')}")


def check_pivot_source(cache: Element, mover: Mover) -> None:
    """A pivot table keeps its own copy of the rows, which would still hold the dropped ones."""
    for source in cache.iter("{*}worksheetSource", "{*}rangeSet"):
        names_sheet = source.get("sheet", "").casefold() == mover.sheet.casefold()
        if names_sheet or mover.reaches_sheet(source.get("name", ""), None):
            raise Obstacle("a pivot table that is built on them")
