"""The migration of a model file from format version 1, which farout 0.1 wrote. It works on the JSON alone."""

import math
import re
from typing import Any

import numpy as np

from farout._saved.values import encoded, number

Document = dict[str, Any]

# The guesses that true values can look like: 0, 9, -1 to -9, and round amounts such as -500.
_COULD_BE_TRUE = re.compile(r"0|9|-[1-9]0*")


def to_version_2(document: Document) -> Document:
    def is_certain(code: Document) -> bool:
        # Only `auto` guesses, and a record without `top_code` was added by hand.
        if document["method"] != "auto" or "top_code" not in code:
            return True
        return not code["top_code"] and not _COULD_BE_TRUE.fullmatch(f"{number(code['value'], math.nan):.15g}")

    def with_checks(part: Document) -> Document:
        return {"columns": part["columns"], "checks": _checks(part["fitted"], document["time"])}

    groups = {name: with_checks(group) for name, group in document["groups"].items()}
    codes = [code | {"certain": is_certain(code)} for code in document["codes"]]
    return (
        document
        | with_checks(document)
        | {"version": 2, "groups": groups, "codes": codes, "roles": {}, "origins": {}, "units": None}
    )


def _checks(fitted: Document, time: list[str]) -> list[Document]:
    """Version 1 had one fit, in which `auto` nested its limits and its spikes."""
    if fitted["type"] != "auto":
        return [fitted]
    if relations := fitted["relations"]:
        (amount,) = relations["target"]["shape"]
        bounds = np.tile([-np.inf, np.inf], (amount, 1))
        relations = relations | {"terms": [], "rounding": encoded(np.zeros(amount)), "bounds": encoded(bounds)}
        relations["slack"] = encoded(np.ones(amount))
    context = fitted | {"type": "context", "centre": fitted["limits"]["centre"], "uninformative": fitted["inert"]}
    context |= {"labels": [], "relations": relations, "population": encoded(np.full(fitted["usual"]["shape"], np.nan))}
    context |= {"origins": [0] * fitted["usual"]["shape"][1], "names_groups": False}
    series = fitted | {"type": "spike check", "given": [{"dates": time}], "notes": [], "spikes": fitted["series"]}
    return [context, series] if fitted["series"] else [context]
