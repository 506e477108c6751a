"""Which columns are watched, and what a table is held against: a model's, or its own rows before `since`."""

from dataclasses import replace

import numpy as np

from farout import _tuning as tuning
from farout._auto.names import names_part_of_a_date
from farout._batch import Key, Nearby
from farout._engines.base import Engine
from farout._gate.problems import Column, Problem, find_problems
from farout._io.table import Table
from farout._scanning.checklist import Checklist
from farout._scanning.profile import Measured, Profile, measure
from farout._scanning.scan import Scan
from farout._schema import AMOUNTS, Role


def _keys(table: Table, checklist: Checklist) -> list[Key]:
    """A constant or a flag is not checked, but it matters when it stops being one."""
    columns = checklist.schema.columns
    numbers = [name for name in table.contents.marks if name in columns and columns[name].role != Role.ID]
    numbers += [name for name in checklist.unchecked_but_watched if table.contents.skipped.get(name) == "no values"]
    return list(dict.fromkeys([*numbers, *(key for key in checklist.reads if not isinstance(key, Nearby))]))


def profile_of(table: Table, engine: Engine, checklist: Checklist) -> Profile | None:
    """For a model, from the table that it was fitted on."""
    keys = _keys(table, checklist)
    if not keys:
        return None
    profile = measure(engine, checklist.schema, keys, checklist.by, checklist.reports, table.rows).profile
    watched = {
        name: own
        for name, own in profile.columns.items()
        if name in checklist.schema.columns and checklist.schema.columns[name].role != Role.ID
    }
    return replace(profile, columns=watched) if profile.rows else None


def problems_of(scan: Scan) -> list[Problem]:
    checklist, table, schema, rows = scan.checklist, scan.table, scan.schema, scan.counts.rows
    if not (scan.by_model or checklist.since) or not (keys := _keys(table, checklist)):
        return []
    then: Profile | None = checklist.profile
    if not scan.by_model:
        earlier = measure(
            scan.engine,
            schema,
            keys,
            checklist.by,
            lambda batch: checklist.chooses(batch) & ~checklist.reports(batch),
            table.rows - rows,
        )
        then = replace(earlier.profile, groups=np.unique(earlier.groups).tolist()) if earlier.profile.rows else None
    now = measure(scan.engine, schema, keys, checklist.by, checklist.reports, rows)
    columns = {
        name: _column(scan, name, now)
        for name in (then.columns if then else schema.checked)
        if name in table.source.kinds
    }
    return find_problems(then, now, columns, str(checklist.by or ""))


def _column(scan: Scan, name: str, now: Measured) -> Column:
    checklist, contents, column = scan.checklist, scan.table.contents, scan.schema.columns[name]
    unreadable = (
        sum(own[name].count for own in (contents.unreadable, contents.foreign) if name in own) / scan.table.rows
    )
    if name in checklist.unchecked_but_watched and name not in now.values:
        return Column(unreadable=1)
    about = Column(unreadable, moves_on=column.role == Role.YEAR or names_part_of_a_date(name))
    if name not in scan.schema.checked or column.role not in AMOUNTS or column.origin:
        return about
    about = about._replace(drift=tuning.SERIES_DRIFT if checklist.order else tuning.SCALE_DRIFT)
    if checklist.by and len(now.batch) and np.isfinite(expected := checklist.expected(now.batch, name)).any():
        return about._replace(size_in_groups=float(np.nanmedian(np.abs(expected))))
    return about
