"""JSON Lines: one object per line, whose top-level keys are the columns."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import IO, Any

import numpy as np

from farout._errors import FaroutError
from farout._io.bounds import check_cell, check_filled
from farout._io.edits import in_place_of
from farout._io.source import UNTYPED, Cells, EditPlan, Hints, Piece, Rewrite, Source, from_objects, unique_names
from farout._io.textfile import Run, TextFile, piece_bytes

_DECODER = json.JSONDecoder()
_PUNCTUATION = re.compile(r"\s*[{:,]?\s*")


@dataclass(frozen=True)
class JsonPiece(Piece):
    file: TextFile
    run: Run
    # Column name to key.
    keys: dict[str, str] = field(default_factory=dict)

    def objects(self) -> tuple[list[str], dict[int, dict[str, Any]]]:
        """Every line, and the objects on those that hold one."""
        lines = self.run.read().decode(errors="surrogateescape").split(self.file.newline.decode())
        found = {}
        for place, line in enumerate(lines):
            try:
                value = _DECODER.decode(line) if line.strip() else {}
            except (ValueError, RecursionError):
                value = None
            if not isinstance(value, dict):
                raise FaroutError(
                    f"{self.file.name}: line {self.file.line_at(self.run.start) + place:,} is not one JSON object. "
                    "JSON Lines has an object on each line; check that the file is not cut short."
                )
            if value:
                found[place] = value
                if len(line) > 1 << 20:
                    check_cell(max(len(str(cell)) for cell in value.values()))
        return lines, found

    def cells(self, hints: Hints | None = None) -> Cells:
        lines, found = self.objects()

        def column(name: str) -> Any:
            key = self.keys[name]
            return from_objects([row.get(key) for row in found.values()])

        return Cells(len(found), column, np.fromiter(found, np.int64), len(lines) - 1)

    def spliced(self, changes: EditPlan, plan: Rewrite) -> bytes:
        lines, found = self.objects()
        places = list(found)
        for name, (rows, values) in changes.edits.items():
            key = self.keys[name]
            # A missing value has no type of its own.
            usual = next((own[key] for own in found.values() if own.get(key) is not None), None)
            for row, value in zip(rows.tolist(), values.tolist(), strict=True):
                line, own = lines[places[row]], found[places[row]]
                new = in_place_of(usual if own.get(key) is None else own[key], value, partial(plan.style, name))
                if key in own:
                    start, stop = _value_span(line, key)
                    lines[places[row]] = line[:start] + json.dumps(new, ensure_ascii=False) + line[stop:]
                elif new is not None:
                    lines[places[row]] = _extended(line, {key: new})
        if changes.added is not None:
            for place, added in zip(places, changes.added.iter_rows(named=True), strict=False):
                if all(value is None for value in added.values()):
                    continue
                strict = {key: "inf" if value == np.inf else value for key, value in added.items()}
                lines[place] = _extended(lines[place], strict)
        dropped = {places[row] for row in changes.dropped.tolist()}
        kept = (line for place, line in enumerate(lines) if place not in dropped)
        return self.file.newline.decode().join(kept).encode(errors="surrogateescape")


def _extended(line: str, more: dict[str, Any]) -> str:
    before, brace, after = line.rpartition("}")
    return f"{before}, {json.dumps(more, ensure_ascii=False)[1:-1]}{brace}{after}"


def _value_span(line: str, key: str) -> tuple[int, int]:
    """Where a top-level key's value lies. As in parsing, the last of repeated keys counts."""

    def skip(at: int) -> int:
        return next(_PUNCTUATION.finditer(line, at)).end()

    span, at = (0, 0), skip(0)
    while line[at] != "}":
        name, at = _DECODER.raw_decode(line, at)
        start = skip(at)
        at = _DECODER.raw_decode(line, start)[1]
        span, at = (start, at) if name == key else span, skip(at)
    return span


class JsonLines(Source):
    format = "jsonl"
    first_line = 1

    def __init__(self, file: TextFile) -> None:
        self.file, self.name, self.size = file, file.name, file.size
        self.piece_bytes = piece_bytes()
        runs = list(file.runs(file.start, file.size, lambda data: data.rfind(file.newline) + 1, self.piece_bytes))
        # A key may first appear on any line.
        uses, rows = Counter[str](), 0
        for run in runs:
            objects = JsonPiece(file, run).objects()[1].values()
            uses.update(key for row in objects for key in row)
            rows += len(objects)
            check_filled(self.name, rows, len(uses), uses.total())
        keys = list(uses)
        if not keys:
            raise FaroutError(f"{self.name} is empty.")
        self.names = unique_names(keys)
        self.kinds = dict.fromkeys(self.names, UNTYPED)
        self._pieces = [JsonPiece(file, run, dict(zip(self.names, keys, strict=True))) for run in runs]
        self.reading = ["JSON Lines", file.encoding]

    def pieces(self) -> Iterable[Piece]:
        return self._pieces

    def check_text(self) -> None:
        self.file.check_decoded()

    def rewrite(self, out: IO[bytes], plan: Rewrite) -> None:
        ranges = (item[1:] for item in plan.pieces)
        body = (piece.spliced(plan.changes(*rows), plan) for piece, rows in zip(self._pieces, ranges, strict=True))
        self.file.write(out, chain([self.file.read(0, self.file.start)], body))
