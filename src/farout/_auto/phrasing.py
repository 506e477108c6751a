"""Naming the context that relations use."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from farout._arrays import Floats
from farout._auto.relations import Relations
from farout._auto.surroundings import Surroundings
from farout._auto.terms import GroupLevel
from farout._batch import Key
from farout._wording import listing


class _Setting(NamedTuple):
    """The names of a relation's groups, and of its other partners."""

    within: tuple[str, ...]
    against: tuple[str, ...]


def context_phrases(relations: Relations, around: Surroundings, absent: frozenset[Key]) -> list[str]:
    """Such as "price within product". Columns with the same context share a phrase, and groups come first."""
    settings = {around.name(column): _setting(relations, own, around, absent) for column, own in relations.own.items()}
    alike: dict[tuple[frozenset[str], frozenset[str]], list[tuple[str, _Setting]]] = defaultdict(list)
    # A witness flags nothing.
    for relation in np.flatnonzero(np.isfinite(relations.slack)).tolist():
        name, setting = around.name(relations.columns[relation]), _setting(relations, relation, around, absent)
        if not any(setting):
            continue
        circle = {name, *setting.against}
        is_mutual = any(own in settings and {own, *settings[own].against} == circle for own in setting.against)
        partners = circle if is_mutual else setting.against
        alike[frozenset(setting.within), frozenset(partners)].append((name, setting))

    phrases = []
    for (_, shared), members in sorted(alike.items(), key=lambda own: not own[0][0]):
        names, (within, against) = list(dict.fromkeys(name for name, _ in members)), members[0][1]
        is_circle = len(names) > 1 and names[0] in shared
        others = listing(["each other", *sorted(shared - set(names))] if is_circle else against)
        words = [listing(names), *(["within", listing(within)] if within else [])]
        phrases.append(" ".join([*words, "against", others] if against else words))
    return phrases


def _setting(relations: Relations, relation: int, around: Surroundings, absent: frozenset[Key]) -> _Setting:
    within, against = [], []
    for partner in relations.named_partners(relation):
        if absent.intersection(around.keys[line] for line in relations.lines(partner)):
            continue
        names = [around.name(line) for line in relations.lines(partner)]
        if isinstance(relations.term(partner), GroupLevel):
            within += names
        else:
            against += names
    return _Setting(tuple(dict.fromkeys(within)), tuple(dict.fromkeys(against)))


def compared_with(relations: Relations, relation: int, around: Surroundings, row: Floats | None) -> list[str]:
    """What predicts a column, in general or in one row, where a group is named by its value."""
    names = []
    for partner in relations.named_partners(relation, row):
        is_group = isinstance(relations.term(partner), GroupLevel)
        for line in relations.lines(partner):
            names.append(around.cell(line, row[line]) if is_group and row is not None else around.name(line))
    return list(dict.fromkeys(names))
