"""Matching a fitted checklist to another table's columns.

The table must have the checked numbers, the group and the time. Whatever else the checks read, they can do without.
"""

from dataclasses import replace

from farout._batch import DateColumn, Key, LabelColumn
from farout._checks.base import Training
from farout._engines.base import Engine
from farout._errors import FaroutError, unknown
from farout._io.request import Selection, TextKey, find_column
from farout._io.source import Source
from farout._io.table import Table
from farout._keywords import ColumnNames
from farout._scanning.checklist import Checklist
from farout._scanning.options import column_names
from farout._wording import listing


def spelled_as(source: Source, checklist: Checklist) -> Checklist:
    """With the table's own letter case and spacing for each column that the checks read."""
    schema = checklist.schema
    required: list[Key] = [*schema.checked, *filter(None, [schema.by, schema.time])]
    if lacking := [name for key in required for name in _columns(key) if not _has(source, name)]:
        lack = unknown("column", lacking[0], source.names)
        raise FaroutError(f"The model needs a column that this table lacks. {lack}")
    names = [name for key in (*required, *checklist.reads, *checklist.unchecked_but_watched) for name in _columns(key)]
    spelling = {
        name: find_column(name, source.names) for name in names if name not in source.kinds and _has(source, name)
    }
    checklist = checklist.renamed(spelling) if spelling else checklist
    absent = [key for key in checklist.reads if any(name not in source.kinds for name in _columns(key))]
    given = [str(key) for key in absent if any(key in check.given for check in checklist.checks)]
    notes = [f"The model went without {listing(given)}, which this table lacks."] if given else []
    return _without(checklist, absent, notes)


def selection_for(source: Source, checklist: Checklist, ids: ColumnNames, words: list[str]) -> Selection:
    schema, watched = checklist.schema, [name for name in checklist.unchecked_but_watched if name in source.kinds]
    return Selection(
        columns=list(dict.fromkeys([*(key for key in checklist.reads if isinstance(key, str)), *watched])),
        by=list(schema.by.columns if schema.by else ()),
        time=list(schema.time.columns if schema.time else ()),
        id=column_names([name for name in schema.id if _has(source, name)] if ids is None else ids, source),
        more=[key for key in _text_keys(checklist) if key not in (schema.by, schema.time)],
        missing_words=[*schema.missing_words, *words],
        origins={name: origin for name, origin in schema.origins.items() if name not in checklist.absent},
        units=schema.units,
    )


def as_read(table: Table, checklist: Checklist) -> Checklist:
    """Without the columns that turned out to hold something else than in fitting."""
    unusable: dict[Key, str] = {}
    unusable.update(table.contents.left_out.items())
    for name in table.selection.columns or ():
        if (why := table.contents.skipped.get(name, "no values")) == "no values":
            continue
        if name in checklist.schema.checked:
            raise FaroutError(
                f"Column {name!r} held numbers when the model was fitted, but here it holds {why}. Convert it."
            )
        unusable[name] = why
    notes = [f"The model went without {key}, which here holds {why}." for key, why in unusable.items()]
    return _without(checklist, list(unusable), notes)


def as_borne_out(engine: Engine, checklist: Checklist) -> Checklist:
    """Brought up to the table's dates, and without the context that its rows do not bear out."""
    table = Training(checklist.schema, engine)
    checks = [own.moved_on(table) if checklist.absent.isdisjoint(own.given) else own for own in checklist.checks]
    checklist = replace(checklist, checks=checks)
    found = [own for check in checklist.checks for own in check.mismatches(table, checklist.absent)]
    return _without(checklist, [key for own in found for key in own.unusable], [own.note for own in found])


def _without(checklist: Checklist, keys: list[Key], notes: list[str]) -> Checklist:
    if not keys and not notes:
        return checklist
    schema = checklist.schema
    bare = {key: replace(schema.columns[key], codes=()) for key in keys if isinstance(key, str)}
    absent = checklist.absent | set(keys)
    return replace(checklist, schema=schema.updated(bare), absent=absent, notes=[*checklist.notes, *notes])


def _text_keys(checklist: Checklist) -> list[TextKey]:
    return [key for key in checklist.reads if isinstance(key, LabelColumn | DateColumn)]


def _columns(key: Key) -> tuple[str, ...]:
    """The table's columns that a key is read from."""
    return (key,) if isinstance(key, str) else key.columns


def _has(source: Source, name: str) -> bool:
    try:
        return name in source.kinds or bool(find_column(name, source.names))
    except FaroutError:
        return False
