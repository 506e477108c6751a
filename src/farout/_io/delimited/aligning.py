"""Checking that the names of aligned columns stand over the fields that they were matched to."""

import re
from itertools import pairwise

from farout._io.delimited.records import Records


def misplaces_names(records: Records, header: int, rows: list[int]) -> bool:
    """Whether the header plainly lines up with the rows, and yet a name is not over its own column."""
    if not records.dialect.aligned or not rows or "  " not in records.text(header):
        return False
    names, width = _spans(records, header), int(records.widths[rows[0]])
    full = [spans for row in rows if len(spans := _spans(records, row)) == width and all(spans)]
    if not full or width - len(names) not in (0, 1):
        return False
    columns = [range(min(s.start for s in own), max(s.stop for s in own)) for own in zip(*full, strict=True)]
    words = list(re.finditer(r"\S+", records.text(header)))
    starts, stops = {word.start() for word in words}, {word.end() for word in words}
    # The first column may hold row names, with nothing above them.
    lines_up = all(a.stop < b.start and (b.start in starts or b.stop in stops) for a, b in pairwise(columns))
    pairs = zip(reversed(names), reversed(columns), strict=False)
    return lines_up and any(name and (name.start >= own.stop or name.stop <= own.start) for name, own in pairs)


def _spans(records: Records, record: int) -> list[range]:
    """The characters of its line that each field takes up."""
    line, spans, stop = records.text(record), [], 0
    for field in records.fields(record):
        start = max(line.find(field, stop), stop)
        stop = start + len(field)
        spans.append(range(start, stop))
    return spans
