"""A rare slip for a common label is a finding, and a merely rare label is not."""

from string import ascii_lowercase

import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_tables import scanned

import farout


def beside(common, rare, times=1):
    return scanned({"label": [rare] * times + [common] * 60 + ["something else"] * 30})


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        *[("Germany", rare) for rare in ("Gemrany", "Germny", "Germanny", "Germeny", "German", "GERMANY", "germany")],
        *[("New York", rare) for rare in ("Nw York", "NewYork", "New  York", "New-York")],
        ("São Paulo", "Sao Paulo"),
        ("Male", "Mael"),
        ("Yes", "yes"),
        ("Москва", "Мосвка"),
    ],
)
def test_a_slip_expects_the_common_label(common, rare):
    assert beside(common, rare) == {0: ("label", rare, common)}


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        *[("A", "B"), ("m", "M"), ("Type I", "Type II"), ("Stage III", "Stage II"), ("Grade A", "Grade B")],
        *[("Rating AA", "Rating AAA"), ("male", "female"), ("Room 101", "Room 110"), ("Blood A+", "Blood A-")],
        *[("dose 1.5", "dose 15"), ("treatA", "treatB"), ("Iran", "Iraq"), ("Ireland", "Iceland")],
        *[("Zambia", "Gambia"), ("Australia", "Austria"), ("Mario", "Maria"), ("typical", "atypical")],
        ("北京市朝阳区", "北京市东阳区"),
    ],
)
def test_another_label_is_no_slip(common, rare):
    assert beside(common, rare) == {}


def test_a_frequent_variant_is_no_slip():
    assert len(beside("Germany", "germany", 3)) == 3
    assert beside("Germany", "germany", 4) == {}


def test_an_open_list_is_held_only_to_slips_of_the_fingers():
    others = [f"{letter}name{letter * 3}" for letter in ascii_lowercase]
    names = ["Andersen", "Andesron", *["Anderson"] * 40, *others]
    assert scanned({"surname": names}) == {1: ("surname", "Andesron", "Anderson")}


def test_labels_that_are_all_one_letter_apart_are_codes():
    assert scanned({"motif": ["acgtt", *["acgat", "acggt", "acgct", "actat", "acaat"] * 20]}) == {}


def test_a_short_label_may_differ_in_case_where_case_has_a_meaning():
    assert scanned({"genotype": ["aa", *["AA", "Aa"] * 30]}) == {}


def test_a_label_that_stands_for_missing_is_no_slip():
    table = {"state": ["unknwn", *["unknown"] * 30, *["known"] * 30]}
    assert scanned(table) and not scanned(table, missing="unknwn")


def test_the_group_is_checked_for_misspellings(rng):
    table = {"shop": ["Nroth", *["North", "South"] * 50], "x": rng.uniform(1, 2, 101)}
    assert scanned(table, by="shop") == {0: ("shop", "Nroth", "North")}


def test_a_misspelling_has_its_kind_and_no_numbers():
    (record,) = farout.scan({"country": ["Gemrany", *["Germany"] * 20]}).to_dict()["findings"]
    assert (record["kind"], record["value"], record["expected"]) == ("label", None, None)
    assert record["score"] > 1 and "20 rows" in record["reason"]


@given(st.text("abcdefgh", min_size=6, max_size=30), st.data())
def test_any_doubled_dropped_or_swapped_letter_is_found(word, data):
    at = data.draw(st.integers(1, len(word) - 2))
    slips = [
        word[:at] + word[at + 1 :],
        word[: at + 1] + word[at:],
        word[:at] + word[at + 1] + word[at] + word[at + 2 :],
    ]
    slip = data.draw(st.sampled_from([own for own in slips if own != word]))
    assert beside(word, slip) == {0: ("label", slip, word)}


@given(st.lists(st.text(max_size=8), min_size=1, max_size=6), st.text(max_size=8))
def test_any_text_can_be_scanned_and_only_the_rare_one_is_flagged(common, rare):
    assert scanned({"label": [rare, *common * 10]}).keys() <= {0}
