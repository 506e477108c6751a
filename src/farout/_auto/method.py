"""`auto`: it finds each column's codes and role, then chooses its checks and shares the false alarms among them."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from farout import _tuning as tuning
from farout._auto import roles
from farout._auto.codes import column_levels, confirm_shared, find_codes
from farout._auto.columns import fit_columns
from farout._auto.context import Context
from farout._auto.relations_fit import fit_relations
from farout._auto.series import Series
from farout._auto.spikes import fit_spikes
from farout._auto.text import fit_text
from farout._checks.base import Check, Method, Training
from farout._checks.options import ALPHA_HELP, option, require_between
from farout._schema import Role, Schema
from farout._stats.ordered import sort_columns


@dataclass(frozen=True)
class Auto(Method):
    name: ClassVar[str] = "auto"
    uses_time: ClassVar[bool] = True
    reads_text: ClassVar[bool] = True
    least_rows: ClassVar[int] = tuning.LEAST_GROUP_ROWS
    alpha: float = option(0.05, float, ALPHA_HELP)

    def __post_init__(self) -> None:
        require_between("alpha", self.alpha, 0, 1)

    def survey(self, training: Training) -> Schema:
        data, names, schema = training.data, training.schema.checked, super().survey(training)
        sample, codes, columns = data.sample(tuning.AUTO_SAMPLE_ROWS), {}, {}
        for name, cells, levels in zip(names, sample, column_levels(data, sort_columns(sample)), strict=True):
            column = schema.columns[name]
            # Counted from an origin, a true value may look like a code.
            if not column.origin and (found := find_codes(levels, cells)):
                codes[name] = found
                levels = levels.where(~np.isin(levels.values, [code.value for code in found]))
            skipped = column.skipped or roles.reason_to_skip(levels, cells, data.rows) or ""
            columns[name] = replace(column, role=roles.role(levels), skipped=skipped)
        return schema.updated(columns).with_codes(confirm_shared(codes))

    def fit(self, training: Training) -> list[Check]:
        numbers = self._fit_numbers(training) if training.schema.checked else []
        return [*numbers, *fit_text(training, self.alpha)]

    def _fit_numbers(self, training: Training) -> list[Check]:
        data, schema, chance = training.data, training.schema, self.alpha * training.share
        names, sample = schema.checked, data.sample(tuning.AUTO_SAMPLE_ROWS)
        kinds = [schema.columns[name].role for name in names]
        measured = np.flatnonzero([kind in (Role.MEASUREMENT, Role.COUNT) for kind in kinds])
        spikes = None
        if training.in_time_order:
            spikes = fit_spikes(data, measured, chance * tuning.TIME_SHARE)
            chance *= 1 - tuning.TIME_SHARE
        # A sample holds only its share of the rows that could raise a false alarm.
        chance *= sample.shape[1] / data.rows
        for_relations = chance * tuning.RELATIONS_SHARE if len(names) > 1 else 0
        columns = fit_columns(sort_columns(sample), list(names), kinds, (chance - for_relations) / len(names))
        context = Context(
            judges=names,
            columns=columns.rules,
            centre=columns.centre,
            usual=columns.usual,
            uninformative=columns.uninformative,
            relations=None,
            notes=columns.notes,
        )
        outside = context.outside(sample)
        bulk, far_rows = np.where(outside, np.nan, context.informative(sample)), sample[:, outside.any(axis=0)]
        # Only the far rows are needed again, and a wide sample is large.
        del sample
        if (relations := fit_relations(bulk, measured, for_relations)) is not None:
            context = replace(context, relations=relations).widened(far_rows)
        if spikes is None or schema.time is None:
            return [context]
        return [context, Series(judges=names, given=(schema.time,), spikes=spikes, usual=columns.usual)]
