"""Working out a delimited file's delimiter from its first records."""

from collections import Counter

from farout.tables.header import HEAD_RECORDS
from farout.tables.numbers import looks_missing, looks_numeric
from farout.tables.records import Dialect, Records

# Ties go to the earlier: commas also occur in numbers and in prose.
DELIMITERS = {"\t": "tab", ";": "semicolon", "|": "pipe", ",": "comma"}


def usual_width(records: Records) -> tuple[int, float]:
    """The most common number of fields among the first records, and the share of them that have it."""
    widths = records.widths[records.filled[:HEAD_RECORDS]].tolist()
    # Titles come first, so the later half is more likely to be the table.
    votes = Counter(widths + widths[len(widths) // 2 :] * (len(widths) > 4))
    width = max(votes, key=lambda width: (votes[width], width > 1))
    return width, widths.count(width) / len(widths)


def find_delimiter(head: bytes, newline: int) -> str:
    merits = {}
    for delimiter in DELIMITERS:
        if delimiter.encode() not in head or not len(
            (records := Records(head, Dialect(ord(delimiter), newline))).filled
        ):
            continue
        width, share = usual_width(records)
        if width > 1 or share < 1:
            cells = [cell for record in records.filled[:HEAD_RECORDS][-8:] for cell in records.fields(record)[:50]]
            merits[delimiter] = (width > 1) * (share + sum(map(looks_numeric, cells)) / len(cells))
    best = max(merits, key=lambda delimiter: merits[delimiter], default=",")
    if not merits.get(best):
        best = " " if _is_space_separated(head, newline) else ","
    return ";" if best == "," and _is_one_column_with_commas(head, newline) else best


def _lines(head: bytes, newline: int) -> list[str]:
    lines = [line.strip() for line in head.decode(errors="replace").split(chr(newline), HEAD_RECORDS)[:HEAD_RECORDS]]
    return [line for line in lines if not looks_missing(line)]


def _is_space_separated(head: bytes, newline: int) -> bool:
    """Whether every line, the first too, has the same number of words, and the last has a number among them."""
    rows = [line.split(" ") for line in _lines(head, newline)]
    return len({len(row) for row in rows}) == 1 and len(rows[0]) > 1 and any(map(looks_numeric, rows[-1][1:]))


def _is_one_column_with_commas(head: bytes, newline: int) -> bool:
    """Whether lines such as 1,5 are single numbers: some line, or the header, has no comma."""
    lines = _lines(head, newline)
    first = next((place for place, line in enumerate(lines) if looks_numeric(line)), len(lines))
    numbers = [line for line in lines[first:] if looks_numeric(line)]
    if first > len(numbers) or len(numbers) < 0.9 * (len(lines) - first) or not any("," in line for line in numbers):
        return False
    return "," not in lines[first - 1] if first else sum("," not in line for line in numbers) > 0.05 * len(numbers)
