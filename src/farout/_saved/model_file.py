"""The saved form of a model: JSON, with its limits and codes in the open. docs/models-and-engines.md describes it."""

import json
import math
import zlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from farout._batch import DateColumn, Key, LabelColumn, Nearby
from farout._checks.base import Check, ColumnRule, Method
from farout._checks.limits import Limits
from farout._errors import FaroutError
from farout._findings.records import column_record, strict
from farout._io.output.staging import Target
from farout._layouts import LAYOUTS
from farout._registry import make_method
from farout._rules.stated import read_rules
from farout._saved.values import decoded, encoded, number, texts
from farout._saved.version_1 import Document, to_version_2
from farout._saved.version_2 import VERSION
from farout._scanning.checklist import Checklist, Checks, rules_of
from farout._scanning.profile import SIZE_SHARES, ColumnProfile, Profile
from farout._schema import Code, Column, Role, Schema

FORMAT = "farout-model"
_KEY_KINDS = {"labels": LabelColumn, "dates": DateColumn}
_DAMAGE = (ValueError, KeyError, TypeError, AttributeError, IndexError, OverflowError, RecursionError, zlib.error)


class Fitted(NamedTuple):
    method: Method
    # How many it was fitted on.
    rows: int
    checklist: Checklist


def dumps(model: Fitted) -> str:
    checklist, schema = model.checklist, model.checklist.schema
    whole = _checks_document(checklist.checks, schema)
    codes = [
        {"column": name, "value": strict(code.value), "certain": code.certain, "top_code": code.top}
        for name, code in schema.codes
    ]
    document = {
        "format": FORMAT,
        "version": VERSION,
        "method": model.method.name,
        "options": {name: encoded(value) for name, value in asdict(model.method).items()},
        "rows": model.rows,
        "holds_training_rows": model.method.keeps_rows,
        "holds_labels": checklist.holds_labels,
        "by": schema.by.columns if schema.by else [],
        "time": schema.time.columns if schema.time else [],
        "id": schema.id,
        "missing_words": schema.missing_words,
        "columns": whole["columns"],
        "codes": codes,
        "roles": {name: column.role for name, column in schema.columns.items()},
        "origins": schema.origins,
        "units": schema.units,
        "skipped": {name: column.skipped for name, column in schema.columns.items() if column.skipped},
        "notes": checklist.notes,
        "profile": checklist.profile and _profile_document(checklist.profile),
        "rules": checklist.stated.document(),
        "tail": checklist.stated.tail,
        "where": checklist.stated.where,
        "small_groups": checklist.small_groups,
        "groups": {name: _checks_document(checks, schema) for name, checks in checklist.groups.items()},
        "checks": whole["checks"],
    }
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _checks_document(checks: Checks, schema: Schema) -> Document:
    def key_document(key: Key) -> Any:
        if isinstance(key, Nearby):
            return {"nearby": key.columns, "offset": key.offset}
        return next(({kind: key.columns} for kind, cls in _KEY_KINDS.items() if isinstance(key, cls)), key)

    def check_document(check: Check) -> Document:
        if not isinstance(own := encoded(check), dict):
            raise FaroutError(f"The check {type(check).__name__} cannot be saved. Declare its layout with `saves`.")
        judges = None if check.judges == schema.checked else check.judges
        given = list(map(key_document, check.given))
        return own | {"judges": judges, "given": given, "cut_off": encoded(check.cut_off), "notes": check.notes}

    limited = [name for check in checks if isinstance(check, Limits) for name in check.judges]
    if len(set(limited)) < len(limited):
        raise TypeError("A model file holds one pair of limits for each column, so only one `Limits` may judge it.")
    rules = rules_of(checks)
    columns = [column_record(name, rules.get(name, ColumnRule(np.nan))) for name in schema.checked]
    return {
        "columns": [column | {"place": place} for place, column in enumerate(columns)],
        "checks": list(map(check_document, checks)),
    }


def _profile_document(profile: Profile) -> Document:
    columns = {name: own._asdict() for name, own in profile.columns.items()}
    return {
        "rows": profile.rows,
        "repeated": profile.repeated,
        "alike": profile.alike,
        "groups": profile.groups,
        "columns": columns,
    }


def _read_profile(saved: Document) -> Profile:
    columns = {}
    for name, own in saved["columns"].items():
        levels, sizes = ([float(value) for value in own[key]] for key in ("levels", "sizes"))
        if len(sizes) not in (0, len(SIZE_SHARES)) or min(sizes, default=1) <= 0:
            raise ValueError(f"the sizes of {name!r} are inconsistent")
        empty, coded, commonest = (float(own[key]) for key in ("empty", "coded", "commonest_share"))
        columns[name] = ColumnProfile(empty, coded, commonest, levels, texts(own["labels"]), sizes)
    return Profile(
        max(int(saved["rows"]), 1), columns, float(saved["repeated"]), float(saved["alike"]), texts(saved["groups"])
    )


def _read_rules(columns: list[Document], schema: Schema) -> dict[str, ColumnRule]:
    if [(column["place"], column["name"]) for column in columns] != list(enumerate(schema.checked)):
        raise ValueError("its columns were reordered, renamed or removed")
    rules = {}
    for column in columns:
        for key in column.keys() - {"place", *column_record("", ColumnRule(0))}:
            raise ValueError(f"a column has the unknown key {key!r}")
        limits = number(column["lower"], -math.inf), number(column["upper"], math.inf)
        words = (str(column[key] or "") for key in ("rule", "shape", "why", "skipped"))
        rules[column["name"]] = ColumnRule(number(column["expected"], math.nan), *limits, *words)
    return rules


def _read_checks(document: Document, schema: Schema) -> Checks:
    def key(saved: Any) -> Key:
        if isinstance(saved, str):
            return saved
        if "nearby" in saved:
            return Nearby(tuple(texts(saved["nearby"])), int(saved["offset"]))
        ((kind, columns),) = saved.items()
        return _KEY_KINDS[kind](tuple(texts(columns)))  # type: ignore[return-value]

    rules, checks = _read_rules(document["columns"], schema), []
    for saved in document["checks"]:
        judges = tuple(texts(saved.get("judges") or list(schema.checked)))
        common: Document = {
            "judges": judges,
            "given": tuple(map(key, saved.get("given", ()))),
            "notes": texts(saved["notes"]),
        }
        if issubclass(LAYOUTS[saved["type"]].cls, Limits):
            common["columns"] = [rules[name] for name in judges]
        check = decoded(saved, cut_off=number(saved["cut_off"], math.inf), **common)
        check.validate()
        checks.append(check)
    has_limits = any(math.isfinite(rule.lower) or math.isfinite(rule.upper) for rule in rules.values())
    if has_limits and not any(rule.lower > -math.inf or rule.upper < math.inf for rule in rules_of(checks).values()):
        raise ValueError("this method judges whole rows, so its columns take no limits")
    return checks


def _read_schema(document: Document) -> Schema:
    checked = texts([column["name"] for column in document["columns"]])
    skipped = {name: str(why) for name, why in document["skipped"].items()}
    codes: dict[str, list[Code]] = {}
    for code in document["codes"]:
        top, name = bool(code.get("top_code")), str(code["column"])
        codes.setdefault(name, []).append(
            Code(number(code["value"], math.nan), bool(code.get("certain", not top)), top)
        )
    columns = {
        name: Column(
            Role(document["roles"].get(name, Role.MEASUREMENT if name in checked else Role.OTHER)),
            "" if name in checked else skipped.get(name, "not in the model"),
            tuple(codes.get(name, ())),
            int(document["origins"].get(name, 0)),
            str((document["units"] or {}).get(name, "")),
        )
        for name in [*checked, *skipped, *codes]
    }
    by, time, ids, words = (tuple(texts(document[key])) for key in ("by", "time", "id", "missing_words"))
    keys = LabelColumn(by) if by else None, DateColumn(time) if time else None
    return Schema(columns, *keys, ids, words, knows_units=document["units"] is not None)


def _read_document(document: Document) -> Fitted:
    schema = _read_schema(document)
    groups = {name: _read_checks(group, schema) for name, group in document["groups"].items()}
    small_groups, notes = texts(document["small_groups"]), texts(document["notes"])
    checklist = Checklist(schema, _read_checks(document, schema), groups, small_groups, notes)
    checklist = replace(
        checklist,
        stated=read_rules(
            document.get("rules") and dict(document["rules"]), document.get("tail"), document.get("where")
        ),
    )
    if saved := document.get("profile"):
        checklist = replace(checklist, profile=_read_profile(saved))
    checklist.try_on_a_row()
    return Fitted(make_method(document["method"], document["options"]), int(document["rows"]), checklist)


def read_model(path: Target) -> Fitted:
    try:
        document = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise FaroutError(f"Could not read the model {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        where = f" (line {error.lineno})" if isinstance(error, json.JSONDecodeError) else ""
        raise FaroutError(
            f"{path} is damaged or not a farout model: it is not valid JSON{where}. Fit it again."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise FaroutError(f"{path} is not a farout model. Fit one and save it.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise FaroutError(
            f"{path} has format version {version}, from a newer farout; this one reads {VERSION}. Upgrade farout."
        )
    try:
        if version not in (1, VERSION):
            raise ValueError("it has no valid version")
        return _read_document(to_version_2(document) if version == 1 else document)
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).splitlines()[0].rstrip(".")
        raise FaroutError(f"The model {path} is damaged: {cause}. Undo the edit, or fit it again.") from None
