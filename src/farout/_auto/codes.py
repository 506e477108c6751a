"""Values that stand for "missing": repeated, at one end, apart from the rest, and of a sentinel's form."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import compress

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Bools, Floats
from farout._schema import Code
from farout._stats.data import Data, finite, present
from farout._stats.levels import Levels

# Minus a hundred percent is a true loss of everything.
_TOTAL_LOSS = -100
_NINES = re.compile(r"9+[78]?|888+|7777+")
# "Refused", "don't know" and the like. They are codes only beside a short scale.
_SURVEY_CODES = {66, 77, 88, 96, 97, 98, 99, 666, 777, 888}
_TYPE_LIMITS = {32_767, 32_768, 65_535, 2**31 - 1, 2**31, 2**32 - 1}


def _digits(value: float) -> str:
    return f"{abs(value):.15g}".replace(".", "")


def looks_like_code(value: float) -> bool:
    """Whether the digits alone give it away: -999, 9999.9, 65535."""
    if abs(value) in _TYPE_LIMITS or abs(value) > tuning.HUGE_CODE:
        return True
    return abs(value) >= tuning.LEAST_NINES and bool(_NINES.fullmatch(_digits(value)))


def stands_apart(levels: Levels) -> bool:
    """Whether the lowest value repeats, behind a gap wider than the stretch that as many other values cover."""
    if len(levels.values) < 2 or levels.counts[0] < 2:
        return False
    rest = levels.where(slice(1, None))
    amount = min(max(levels.counts[0], tuning.STRETCH_VALUES), int(tuning.STRETCH_SHARE * rest.total))
    gap, stretch = rest.values[0] - levels.values[0], rest.at(amount) - rest.values[0]
    return bool(gap > max(tuning.CODE_GAP_STRETCH * stretch, tuning.CODE_GAP_STEPS * rest.step()))


def _is_short_scale(levels: Levels, least: int) -> bool:
    """Such as 1 to 5, or 0 to 10."""
    return least <= len(levels.values) <= tuning.MOST_SCALE_LEVELS and np.ptp(levels.values) == len(levels.values) - 1


def _is_answer_code(levels: Levels, least_levels: int = tuning.LEAST_SCALE_LEVELS) -> bool:
    """Whether the lowest value lies off a short scale, as -1 or 9 beside 1 to 5, and is not the tail of a count."""
    rest = levels.where(slice(1, None))
    if not _is_short_scale(rest, least_levels) or rest.values[0] - levels.values[0] <= 1:
        return False
    return bool(rest.counts[0] > tuning.SCALE_END_SHARE * rest.total or levels.counts[0] > tuning.PILE * rest.counts[0])


def _is_low_code(levels: Levels) -> bool:
    value, rest = levels.values[0], levels.where(slice(1, None))
    varied = len(rest.values) >= tuning.LEAST_VARIED_LEVELS
    if looks_like_code(value):
        return value < 0 and stands_apart(levels)
    is_round = value == round(value) and len(_digits(value).rstrip("0")) <= 1
    if not is_round or not (-9 <= value <= 0 or value <= -tuning.LEAST_ROUND_CODE):
        return False
    # The 16th percentile is one standard deviation below the median.
    low, middle = rest.at(np.array([0.16, 0.5]) * rest.total)
    if value == 0:
        return varied and middle >= tuning.CLEAR_ZERO_SDS * (middle - low) and stands_apart(levels)
    if value > -9 and not varied:
        return rest.values[0] >= 0 and _is_answer_code(levels)
    if rest.values[0] >= 0:
        piled = levels.counts[0] > tuning.PILE * rest.counts[: tuning.MINUS_ONE_LEVELS].max()
        return stands_apart(levels) or (value == -1 and piled)
    return value < tuning.OUT_OF_REACH * rest.values[0] and middle > 0 and stands_apart(levels)


def _is_high_code(levels: Levels) -> bool:
    value = levels.values[-1]
    if value <= 0:
        return value == 0 and _is_low_code(levels.negated())
    if value in (8, 9):
        return _is_answer_code(levels.negated(), 2)
    if value in _SURVEY_CODES and _is_short_scale(levels.where(slice(-1)), 2):
        return bool(levels.values[-2] <= tuning.MOST_SCALE_LEVELS)
    if not looks_like_code(value):
        return False
    nines = np.mean([_digits(other).endswith("9") for other in levels.values[:-1][-tuning.NINES_LEVELS :]])
    return bool(nines < tuning.NINES_SHARE) and stands_apart(levels.negated())


def _is_periodic(cells: Bools) -> bool:
    """Whether these cells recur at a fixed interval, as the zeros of a shop that is closed on Sundays."""
    gaps = np.diff(np.flatnonzero(cells[1:] & ~cells[:-1]))
    regular = len(gaps) >= tuning.LEAST_PERIODS and np.bincount(gaps).max() >= tuning.PERIODIC_SHARE * len(gaps)
    return regular and cells.mean() < tuning.MOST_PERIODIC_ZEROS


def _is_out_of_reach(value: float, rest: Levels) -> bool:
    """Whether a value below all the rest is so far below that their tail could not have produced it."""
    nearest = rest.values[0]
    tail = max(rest.at(tuning.TAIL_SHARE * rest.total) - nearest, rest.step())
    return bool(value < tuning.OUT_OF_REACH * nearest < 0 or nearest - value > tuning.OUT_OF_REACH * tail)


def _is_round_sentinel(value: float) -> bool:
    return value < _TOTAL_LOSS and not looks_like_code(value)


def _low_code(value: float, rest: Levels) -> Code:
    # -500 could be a refund, and so could -99 among amounts of that size.
    is_an_amount = value > _TOTAL_LOSS and -value < rest.values[-1] and not rest.is_whole()
    if not looks_like_code(value) or is_an_amount:
        return Code(value, certain=False)
    return Code(value, certain=bool(rest.values[0] >= 0) or _is_out_of_reach(value, rest))


def _high_code(value: float, rest: Levels) -> Code:
    if not looks_like_code(value):
        return Code(value, certain=value in _SURVEY_CODES)
    certain = _is_out_of_reach(-value, rest.negated())
    return Code(value, certain, top=not certain)


def find_codes(levels: Levels, in_row_order: Floats) -> list[Code]:
    low = _codes_at_low_end(levels, 1, _is_low_code)
    high = _codes_at_low_end(levels.negated(), -1, lambda own: _is_high_code(own.negated()))
    rest = levels.where(~np.isin(levels.values, low + high))
    if not len(rest.values):
        return []
    codes = [_low_code(value, rest) for value in low] + [_high_code(value, rest) for value in high]
    return [code for code in codes if code.value or not _is_periodic(in_row_order == 0)]


def _codes_at_low_end(levels: Levels, sign: int, is_code: Callable[[Levels], bool]) -> list[float]:
    """With a sign of -1, the levels are negated, and the codes are those of the high end."""
    # -999 and -998 stand apart together, so the innermost code decides for those beyond it.
    for depth in reversed(range(min(tuning.MOST_CODES_PER_END, len(levels.values) - 2))):
        if levels.counts[depth] < 2 or not is_code(levels.where(slice(depth, None))):
            continue
        values = (sign * levels.values[: depth + 1] + 0.0).tolist()
        coded = [looks_like_code(value) or value in (*range(-9, 0), 9, *_SURVEY_CODES) for value in values[:-1]] + [
            True
        ]
        # Beyond a code there may be other codes and strays, but nothing in ordinary use.
        if all(own or count < 2 for own, count in zip(coded, levels.counts, strict=False)):
            return list(compress(values, coded))
    return []


def confirm_shared(codes: dict[str, list[Code]]) -> dict[str, list[Code]]:
    """Make a round negative number certain where it is a code in several columns."""
    columns_with = Counter(code.value for own in codes.values() for code in own if _is_round_sentinel(code.value))
    return {
        name: [Code(code.value) if columns_with[code.value] >= tuning.SHARED_CODE_COLUMNS else code for code in own]
        for name, own in codes.items()
    }


def _outermost(data: Data, low: Block, high: Block) -> list[Levels]:
    """For each column, the exact counts of its few outermost values beyond a sample's ends."""

    def trimmed(values: np.ndarray, counts: np.ndarray) -> Levels:
        distinct, where = np.unique(values, return_inverse=True)
        levels = Levels(distinct, np.bincount(where, counts, len(distinct)).astype(np.int64))
        places = np.arange(len(distinct))
        return levels.where(np.minimum(places, places[::-1]) < tuning.MOST_CODES_PER_END)

    def summarise(block: Block, _: int) -> list[Levels]:
        outer = (block <= low) | (block >= high)
        found = [finite(column[cells]) for column, cells in zip(block, outer, strict=True)]
        return [trimmed(values := cells[~np.isnan(cells)], np.ones(len(values))) for cells in found]

    def merge(parts: list[list[Levels]]) -> list[Levels]:
        return [trimmed(*map(np.concatenate, zip(*column, strict=True))) for column in zip(*parts, strict=True)]

    return data.fold(summarise, merge)


def column_levels(data: Data, ordered: Block) -> Iterator[Levels]:
    """Each column's levels in a sorted sample, joined by repeated extremes too rare for the sample to show."""
    columns = [column[:size] for column, size in zip(ordered, present(ordered), strict=True)]
    if ordered.shape[1] == data.rows:
        yield from map(Levels.of, columns)
        return
    low = np.array([[_open_end(column[:2])] for column in columns])
    high = -np.array([[_open_end(-column[:-3:-1])] for column in columns])
    for levels, outer in zip(map(Levels.of, columns), _outermost(data, low, high), strict=True):
        outer = outer.where(outer.counts > 1)
        if len(outer.values):
            kept = levels.where(~np.isin(levels.values, outer.values))
            values, counts = np.concatenate([kept.values, outer.values]), np.concatenate([kept.counts, outer.counts])
            levels = Levels(values, counts).where(np.argsort(values, kind="stable"))
        yield levels


def _open_end(lowest: Floats) -> float:
    """Given a sample's two lowest values: the highest value at that end that it has not already seen repeat."""
    if not len(lowest):
        return np.inf
    return float(np.nextafter(lowest[0], -np.inf) if len(lowest) > 1 and lowest[0] == lowest[1] else lowest[0])
