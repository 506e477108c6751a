"""Whether one label looks like a slip for another: in case or spacing, or by one letter."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum

from farout import _tuning as tuning

_DIGITS = re.compile(r"\d+")
# Other marks carry meaning, as in A+ and A-, or 1.5 and 15.
_SPACING = re.compile(r"(?<=[^\W\d_])(?:[\s_.,'\u2019-]+(?=[^\W\d_])|\.$)")
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORDS = re.compile(r"[A-Z]+(?![^\W\dA-Z_])|[^\W\d_][^\W\dA-Z_]*")
_ROMAN = re.compile(r"[IVX]+|[ivx]+")


class Slip(IntEnum):
    """In the order of how easily each turns one real label into another."""

    # Case, accents or spacing.
    FORM = 0
    # Two letters swapped, one doubled, or one dropped inside the label.
    FINGERS = 1
    # Any other letter added, dropped or replaced.
    LETTER = 2


def folded(label: str) -> str:
    """Without its case, its accents and the spacing between its words."""
    if not label.isascii():
        label = _ACCENTS.sub("", unicodedata.normalize("NFD", label))
    return _SPACING.sub("", label).casefold()


def slip_between(label: str, common: str) -> Slip | None:
    """How `label` would have come of `common`, if by one slip."""
    if folded(label) == folded(common):
        # A lone letter's case is often its meaning: m and M.
        return Slip.FORM if sum(map(str.isalpha, common)) > 1 else None
    if len(label) != len(label.lower()) or len(common) != len(common.lower()):
        return None
    wrong, right = label.lower(), common.lower()
    shortest = min(len(wrong), len(right))
    at = next((place for place in range(shortest) if wrong[place] != right[place]), shortest)
    slip, letters = _edit(wrong, right, at)
    # In scripts without case, one character is a whole syllable or word.
    if slip is None or not all(letter != letter.upper() for letter in letters):
        return None
    if _in_code(common, min(at, len(common) - 1)) and _in_code(label, min(at, len(label) - 1)):
        return None
    is_short = len(common) < tuning.LEAST_LETTERS
    if len(common) < tuning.LEAST_LETTERS_FOR_SLIPS or (is_short and (slip == Slip.LETTER or len(label) < len(common))):
        return None
    return slip


def _edit(wrong: str, right: str, at: int) -> tuple[Slip | None, str]:
    """The kind of the one edit at the first place where the two differ, and the letters in it.

    People get the start of a word right, and its ending is often grammar: Gambia and Zambia, Mario and Maria.
    """
    if wrong[at + 1 :] == right[at:]:
        is_doubled = at > 0 and wrong[at - 1] == wrong[at]
        return Slip.FINGERS if is_doubled else Slip.LETTER if 0 < at < len(right) else None, wrong[at]
    if wrong[at:] == right[at + 1 :]:
        is_inside = at < len(wrong) or right[at - 1] == right[at]
        # A short word without its last letter is often another word: Sara and Sarah.
        if at == 0 or (not is_inside and len(wrong) < tuning.LEAST_LETTERS):
            return None, right[at]
        return Slip.FINGERS if is_inside else Slip.LETTER, right[at]
    if wrong[at + 1 :] == right[at + 1 :]:
        return Slip.LETTER if at > 1 and right[at + 1 : at + 2].isalpha() else None, wrong[at] + right[at]
    is_swap = wrong[at : at + 2] == right[at : at + 2][::-1] and wrong[at + 2 :] == right[at + 2 :]
    return Slip.FINGERS if is_swap else None, right[at : at + 2]


def _in_code(label: str, at: int) -> bool:
    """Whether a place lies in a word such as the B of "Grade B", the II of "Type II" or the AB of "AB-1234"."""
    word = next((found[0] for found in _WORDS.finditer(label) if found.end() >= at + 1), "")
    is_shouted = label.isupper() and any(len(own) > tuning.CODE_LETTERS for own in _WORDS.findall(label))
    is_code = word.isupper() and len(word) <= tuning.CODE_LETTERS and not is_shouted
    return len(word) < 2 or is_code or bool(_ROMAN.fullmatch(word))


class Lexicon:
    """Some labels, indexed to find those near another without comparing every pair."""

    def __init__(self, labels: Sequence[str]) -> None:
        self.labels = labels
        self._digits = {_digits(label) for label in labels}
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, label in enumerate(labels):
            for form in _forms(label):
                self._places[form].append(place)

    def nearest(self, label: str, most: Slip) -> tuple[int, Slip] | None:
        """The first of the other labels that `label` could be a slip for, and the kind of slip."""
        if _digits(label) not in self._digits:
            return None
        places = {place for form in _forms(label) for place in self._places.get(form, ())[: tuning.MOST_ALIKE]}
        for place in sorted(places):
            other = self.labels[place]
            if other != label and (slip := slip_between(label, other)) is not None and slip <= most:
                return place, slip
        return None


def _digits(label: str) -> str:
    return " ".join(_DIGITS.findall(label))


def _forms(label: str) -> set[str]:
    """Two labels that are one edit apart are the same once a letter is dropped from one or both."""
    lower = label.lower()
    places = range(len(lower)) if len(lower) <= tuning.MOST_CHARACTERS else ()
    return {folded(label), lower, *(lower[:at] + lower[at + 1 :] for at in places if lower[at].isalpha())}
