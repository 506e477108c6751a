"""Naming the context that relations use."""

from collections import defaultdict
from typing import NamedTuple

from farout._arrays import Floats
from farout._auto.relations import Relations
from farout._auto.surroundings import Surroundings
from farout._auto.terms import GroupLevel
from farout._wording import listing


class _Setting(NamedTuple):
    """The names of a relation's groups, and of its other partners."""

    within: tuple[str, ...]
    against: tuple[str, ...]


def context_phrases(relations: Relations, around: Surroundings) -> list[str]:
    """Such as "price within product". Columns with the same context share a phrase, and groups come first."""
    # A column's last relation is its own.
    own_relation = {column: relation for relation, column in enumerate(relations.columns.tolist())}
    settings = {around.name(column): _setting(relations, at, around) for column, at in own_relation.items()}
    alike: dict[tuple[frozenset[str], frozenset[str]], list[str]] = defaultdict(list)
    for name, (within, against) in settings.items():
        circle = {name, *against}
        is_mutual = all(other in settings and {other, *settings[other].against} == circle for other in against)
        alike[frozenset(within), frozenset(circle if against and is_mutual else against)].append(name)

    phrases = []
    for (_, partners), names in sorted(alike.items(), key=lambda own: not own[0][0]):
        within, against = settings[names[0]]
        is_circle = len(names) > 1 and names[0] in partners
        others = listing(["each other", *sorted(partners - set(names))] if is_circle else against)
        words = [listing(names), *(["within", listing(within)] if within else [])]
        phrases.append(" ".join([*words, "against", others] if against else words))
    return phrases


def _setting(relations: Relations, relation: int, around: Surroundings) -> _Setting:
    within, against = [], []
    for partner in relations.named_partners(relation):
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
