"""Saving rows as people's programs do."""

import csv
import io
import json

import openpyxl


def save(path, names, rows, *, above=(), below=(), delimiter=",", newline="\n", encoding="utf-8", start=""):
    """Returns the line of the first row."""
    top = [*above, names] if names else list(above)
    grid = [*top, *rows, *below]
    if path.suffix == ".jsonl":
        path.write_bytes(
            newline.join(json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False) for row in rows).encode(
                encoding
            )
        )
        return 1
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in grid:
            book.active.append(list(row))
        book.save(path)
    else:
        csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator=newline).writerows(grid)
        path.write_bytes((start + text.getvalue()).encode(encoding))
    return len(top) + start.count("\n") + 1
