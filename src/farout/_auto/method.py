"""`auto`: it finds each column's codes and role, then chooses its checks and shares the false alarms among them."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from farout import _tuning as tuning
from farout._auto import roles
from farout._auto.codes import column_levels, confirm_shared, find_codes
from farout._auto.context_fit import InTime, fit_context
from farout._auto.text import fit_text
from farout._auto.time.series_fit import fit_series
from farout._checks.base import Check, Method, Training
from farout._checks.options import ALPHA_HELP, option, require_between
from farout._schema import Schema
from farout._stats.ordered import sort_columns


@dataclass(frozen=True)
class Auto(Method):
    name: ClassVar[str] = "auto"
    reads_text: ClassVar[bool] = True
    pools_groups: ClassVar[bool] = True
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
                # In a series, a zero is an outage at some time, and no stand-in for a missing value.
                codes[name] = found = [code for code in found if code.value or not schema.order]
                levels = levels.where(~np.isin(levels.values, [code.value for code in found]))
            role, skipped = roles.role(name, levels, cells, data.rows, schema.is_chosen)
            if column.is_stated:
                role, skipped = column.role, ""
            columns[name] = replace(column, role=role, skipped=column.skipped or skipped, groups_rows=bool(skipped))
        return schema.updated(columns).with_codes(confirm_shared(codes))

    def fit(self, training: Training) -> list[Check]:
        numbers = self._fit_numbers(training) if training.schema.checked else []
        return [*numbers, *fit_text(training, self.alpha)]

    def _fit_numbers(self, training: Training) -> list[Check]:
        order = training.schema.order
        if order is None or not (found := fit_series(training, order, self.alpha)):
            return [fit_context(training, self.alpha, InTime({}, training.schema.time))]
        series, unrelated = found
        in_time = InTime(unrelated, order.time, series.followed())
        context = fit_context(training, self.alpha * (1 - tuning.TIME_SHARE), in_time)
        return [context, replace(series, usual=context.usual)]
