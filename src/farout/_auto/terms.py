"""What a relation may use besides other columns as they are: a group's level, a curve, and the neighbouring rows.

A term reads some lines of the rows that `Surroundings` lays out, and gives a number on its target's scale.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from farout._arrays import Block, Bools, Floats, Ints
from farout._auto.features import Features
from farout._stats.data import present

# 2**64 over the golden ratio, which spreads the bits of a product well.
_ODD_FACTOR = np.uint64(0x9E3779B97F4A7C15)


class Term(NamedTuple):
    """For each row. The value is NaN where the term has nothing to go on."""

    value: Floats
    # How vague the value is here, on the same scale.
    roughness: Floats | float = 0.0
    # How many times the usual spread the row's residual has.
    spread: Floats | float = 1.0


def are_exact(lines: Block) -> Bools:
    """Which lines can tell groups apart. Beyond 16 digits, several identifiers share one float."""
    return np.count_nonzero((lines >= 2.0**53) | (lines <= -(2.0**53)), axis=1) == 0


def group_keys(lines: Block) -> Floats:
    """One number for each combination of the lines' values: the value itself, or else a hash of 53 bits."""
    if len(lines) == 1:
        return lines[0]
    mixed = np.zeros(lines.shape[1], np.uint64)
    # Adding 0 makes -0 and 0 the same bits.
    for bits in (lines + 0.0).view(np.uint64):
        mixed ^= bits
        for _ in range(2):
            mixed = (mixed ^ (mixed >> np.uint64(32))) * _ODD_FACTOR
    return np.where(np.isnan(lines).any(axis=0), np.nan, mixed >> np.uint64(11))


@dataclass(frozen=True)
class GroupLevel:
    """Arrays other than `lines` have an entry for each group."""

    lines: Ints
    # Ascending.
    keys: Floats
    level: Floats
    spread: Floats

    def places(self, rows: Block) -> Ints:
        """Each row's group, or one past the last for a group that is not known."""
        keys = group_keys(rows[self.lines])
        places = np.searchsorted(self.keys, keys)
        return np.where(np.append(self.keys, np.nan)[places] == keys, places, len(self.keys))

    def __call__(self, rows: Block, features: Features) -> Term:
        places = self.places(rows)
        return Term(np.append(self.level, np.nan)[places], spread=np.append(self.spread, 1.0)[places])


@dataclass(frozen=True)
class Curve:
    """Straight between its knots, and unknown beyond them."""

    lines: Ints
    knots: Floats
    level: Floats
    roughness: Floats

    def __call__(self, rows: Block, features: Features) -> Term:
        along = rows[self.lines[0]]
        level = np.interp(along, self.knots, self.level, left=np.nan, right=np.nan)
        return Term(level, np.interp(along, self.knots, self.roughness))


@dataclass(frozen=True)
class NearbyRows:
    """The median of the target in the rows just before and after, whose values `lines` hold."""

    lines: Ints
    feature: int

    def __call__(self, rows: Block, features: Features) -> Term:
        ordered = np.sort(rows[self.lines], axis=0)
        count, each = present(ordered.T), np.arange(rows.shape[1])
        # With one neighbour missing, the middle pair is the outer two of the other three.
        spared = np.where(count == len(ordered), 1, 0)
        ranks = np.array([(count - 1) // 2, count // 2, spared, count - 1 - spared])
        lower, upper, least, most = features.convert(ordered[ranks, each], np.full(4, self.feature))
        # Where the level steps right here, the row may belong to either side.
        middle = len(ordered) // 2
        before, after = features.convert(rows[self.lines[middle - 1 : middle + 1]], np.full(2, self.feature))
        roughness = np.fmax(most - least, np.abs(after - before))
        return Term(np.where(count >= len(ordered) - 1, (lower + upper) / 2, np.nan), roughness)


FittedTerm: TypeAlias = GroupLevel | Curve | NearbyRows
