"""Applying a plan of changes to a whole table: a new frame, or a file in any format."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from farout import _progress as progress
from farout._io.columnar import COLUMNAR_FORMATS, ArrowWritable
from farout._io.columnar.polars_file import PolarsFile
from farout._io.converting import converted
from farout._io.edits import kept_rows
from farout._io.formats import is_gzip, opened, output_format, spilled, suffix_of, write_frames
from farout._io.frames import Frame
from farout._io.output.staging import Target
from farout._io.scratch import UNTIL_EXIT
from farout._io.source import INDEX, EditPlan, PlanFor
from farout._io.table import Table


def edited(table: Table, plan: PlanFor) -> Any:
    """A new table of the input's kind; a Polars frame for a file."""
    table.check_unchanged()
    if isinstance(table.source, Frame):
        found = table.source.edited(plan(0, table.rows), table.style)
        return found.lazy() if table.lazy else found
    frames = converted(table, plan, "frame")
    return spilled(frames, UNTIL_EXIT) if table.lazy else pl.concat(frames)


def write(table: Table, draft: Path, target: Target, plan: PlanFor | None, added_names: list[str]) -> None:
    """Write to `draft` in the format that `target` asks for. A plan of None changes nothing."""
    table.check_unchanged()
    progress.stage("writing")
    own = table.source.format
    format = output_format(target, "csv" if own == "frame" else own, table.source.name)
    origin = table.origin
    # A workbook states inside whether it is an .xlsx or an .xlsm.
    is_alike = format == own and (own != "xlsx" or suffix_of(target) == suffix_of(table.source.name))
    if plan is None and is_alike and origin and origin.path.is_file() and origin.compressed == is_gzip(target):
        with origin.path.open("rb") as original, draft.open("wb") as copy:
            shutil.copyfileobj(original, copy, 1 << 20)
        return
    changes = plan or (lambda start, stop: EditPlan())

    def tracked(start: int, stop: int) -> EditPlan:
        progress.status.share = start / table.rows
        return changes(start, stop)

    source, rewrite = table.source, table.rewrite(tracked, added_names, suffix_of(target))
    with opened(draft, is_gzip(target)) as out:
        if format in COLUMNAR_FORMATS and isinstance(source, ArrowWritable):
            source.write_arrow(out, format, rewrite)
        elif format == own and format not in COLUMNAR_FORMATS:
            source.rewrite(out, rewrite)
        else:
            metadata = source.metadata if isinstance(source, PolarsFile) else None
            write_frames(_labelled_frames(table, tracked, format), out, format, metadata)


def _labelled_frames(table: Table, plan: PlanFor, format: str) -> Iterable[pl.DataFrame]:
    """The converted table, led by the labels of its rows if it has any."""
    labels = table.source.row_labels() if isinstance(table.source, Frame) else []
    if not labels:
        index = [name for name, kind in table.source.kinds.items() if kind == INDEX]
        return (frame.select(*index, pl.exclude(index)) if index else frame for frame in converted(table, plan, format))
    # A table in memory is a single piece.
    changes = plan(0, table.rows)
    (frame,) = converted(table, lambda start, stop: changes, format)
    return [pl.DataFrame(labels).filter(kept_rows(table.rows, changes)).hstack(frame)]
