"""What a column's name says about its role. Only general words count, and the values must agree."""

import re
from itertools import pairwise

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+|#")
# As the last word: "order_id", "InvoiceNo", "account number".
_ENDINGS = {"id", "ids", "key", "code", "cd", "no", "nr", "num", "nbr", "number", "nummer", "numero", "#", "ref", "pk"}
# Anywhere in the name.
_KINDS = {"id", "uid", "guid", "ssn", "isbn", "sku", "ean", "upc", "gtin", "iban", "naics", "sic", "pin", "serial"}
# These are told by their digits as well: "phone" may be the phones in a household.
_LONG_KINDS = {"zip", "plz", "postal", "tract", "phone", "telephone", "tel", "fax", "mobile", "account"}
# Names are often run together: "zipcode", "countyfips", "objectid".
_RUN_TOGETHER = re.compile(r"fips|zipcode|postcode|(primary|foreign)key|.{3}(code|key|number)$|.{3}id$")
_LONG_RUN_TOGETHER = re.compile(r"zip$|phone$|^census(tract|block)|^tract(?!or|ion)|^geoid")
_PLAIN_WORDS_IN_ID = re.compile(r"(aid|oid|uid|cid|lid|pid|mid|vid|grid|brid|bid|kid)$|(turkey|monkey|hockey|whiskey)$")
_JOINING = {"at", "for", "in", "from", "to", "home", "work"}
_COUNTING = {"of", "total", "count", "n", "mean", "avg", "per", "sum"}
_YEARS = {"year", "years", "yr", "yyyy", "jahr", "année", "año", "ano", "built", "born", "birth", "founded", "season"}
_YEARS |= {"date", "time", "period", "vintage", "cohort", "since", "fy", "dob", "yob", "start", "end"}
_MEASURES = {
    "weight", "height", "length", "width", "depth", "mass", "area", "volume", "size", "distance", "elevation",
    "price", "cost", "amount", "value", "salary", "wage", "income", "rent", "sales", "revenue", "balance", "total",
    "count", "quantity", "score", "rating", "speed", "pressure", "power", "energy", "calories", "duration",
    "g", "kg", "mg", "lb", "lbs", "mm", "cm", "km", "ft", "ml", "ms", "kcal", "kwh", "rpm", "usd", "eur",
}  # fmt: skip
_DATE_PARTS = {"year", "quarter", "month", "week", "weekday", "day", "hour", "minute", "second", "dow", "doy"}
_LEAST_LONG = 100


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def names_an_identifier(name: str, median: float) -> bool:
    """For a column of whole numbers."""
    words = words_of(name)
    if not words or _COUNTING & set(words) or words[-1] in _MEASURES:
        return False
    # A bare "number" or "no" may well be a count.
    if (words[-1] in _ENDINGS and (len(words) > 1 or words[0] in ("key", "code", "#"))) or _KINDS & set(words):
        return True
    # "home phone" and "zip at birth" name one, but "phone minutes" does not.
    head = next((before for before, word in pairwise(words) if word in _JOINING), words[-1])
    if median >= _LEAST_LONG and (head in _LONG_KINDS or _LONG_RUN_TOGETHER.search(head)):
        return True
    return any(_RUN_TOGETHER.search(word) and not _PLAIN_WORDS_IN_ID.search(word) for word in words)


def names_a_measure(name: str) -> bool:
    """Whether numbers that look like years or identifiers are better taken for amounts."""
    words = set(words_of(name))
    return bool(words & _MEASURES) and not words & _YEARS


def names_part_of_a_date(name: str) -> bool:
    """Such a column follows the time by definition, and is no series."""
    return set(words_of(name)) - {"of", "the", "in"} <= _DATE_PARTS and bool(words_of(name))
