"""The saved form of a model: JSON, with its limits and codes in the open. docs/models-and-engines.md describes it."""

import base64
import json
import math
import re
import zlib
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from farout._arrays import Array, Floats, Ints
from farout._auto import AutoFit
from farout._checks.base import Code, ColumnRule, Fit
from farout._checks.limits import Limits
from farout._checks.rows import RowFit
from farout._errors import FaroutError
from farout._findings.records import column_record, strict
from farout._io.output.staging import Target
from farout._io.request import Selection
from farout._registry import make_method
from farout._scanning.fitting import Fitted
from farout._stats.ellipsoid import Ellipsoid
from farout._stats.ensemble import Ensemble
from farout._stats.forest import Forest
from farout._stats.neighbours import Neighbours
from farout._stats.relations import Features, Relations
from farout._stats.scaling import Scaling
from farout._stats.spikes import Spikes

FORMAT, VERSION = "farout-model", 2

# The only types that a file can ask for. Their names here and their fields are part of the format.
_TYPES: dict[str, type] = {
    **{"limits": Limits, "auto": AutoFit, "rows": RowFit, "scaling": Scaling, "ellipsoid": Ellipsoid, "forest": Forest},
    **{"neighbours": Neighbours, "ensemble": Ensemble, "features": Features, "relations": Relations, "spikes": Spikes},
}
_TYPE_NAMES = {kind: name for name, kind in _TYPES.items()}
# The guesses that true values can look like: 0, 9, -1 to -9, and round amounts such as -500.
_COULD_BE_TRUE = re.compile(r"0|9|-[1-9]0*")
_DTYPES = {"<f8", "<f4", "<i8", "<i4", "<u4", "<i2"}


def _encode(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        little = np.ascontiguousarray(value, value.dtype.newbyteorder("<"))
        return {
            "dtype": little.dtype.str,
            "shape": value.shape,
            "data": base64.b64encode(zlib.compress(little.data, 1)).decode(),
        }
    if is_dataclass(value):
        # The column rules are kept apart, where people can edit them.
        names = [f.name for f in fields(value) if f.init and (type(value), f.name) != (Limits, "columns")]
        return {"type": _TYPE_NAMES[type(value)], **{name: _encode(getattr(value, name)) for name in names}}
    return strict(value.item() if isinstance(value, np.generic) else value)


def _decode(value: Any, rules: list[ColumnRule]) -> Any:
    if not isinstance(value, dict):
        return value
    if "type" not in value:
        if value["dtype"] not in _DTYPES:
            raise ValueError("an array has an unknown type")
        size = math.prod(value["shape"]) * np.dtype(value["dtype"]).itemsize
        unpacker = zlib.decompressobj()
        # Reading to the end of the stream is what checks its checksum.
        data = unpacker.decompress(base64.b64decode(value["data"], validate=True), size + 1)
        if not unpacker.eof:
            raise ValueError("an array is cut short")
        return np.frombuffer(data, value["dtype"]).reshape(value["shape"]).copy()
    parts = {name: _decode(part, rules) for name, part in value.items() if name != "type"}
    if "cut_off" in parts:
        parts["cut_off"] = _number(parts["cut_off"], math.inf)
    for field in fields(_TYPES[value["type"]]):
        if field.type in (Array, Floats, Ints) and not isinstance(parts[field.name], np.ndarray):
            raise ValueError(f"{field.name} is not an array")
    return _TYPES[value["type"]](**parts, **({"columns": rules} if value["type"] == "limits" else {}))


def _number(value: object, absent: float) -> float:
    if value is None:
        return absent
    if value not in ("inf", "-inf") and (
        isinstance(value, bool) or not isinstance(value, int | float) or value != value
    ):
        raise ValueError(f"{value!r} is not a number")
    return float(value)


def _fit_document(fit: Fit, names: list[str]) -> dict[str, Any]:
    columns = [
        column_record(name, rule) | {"place": place}
        for place, (name, rule) in enumerate(zip(names, fit.rules(), strict=True))
    ]
    return {"columns": columns, "fitted": _encode(fit)}


def _read_fit(document: dict[str, Any], names: list[str]) -> Fit:
    if [column["name"] for column in document["columns"]] != names:
        raise ValueError("a group lists other columns than the model")
    for place, column in enumerate(document["columns"]):
        if column["place"] != place:
            raise ValueError("its columns were reordered or one was removed")
        for key in column.keys() - {"place", *column_record("", ColumnRule(0))}:
            raise ValueError(f"a column has the unknown key {key!r}")
    rules = [
        ColumnRule(
            _number(column["expected"], math.nan),
            _number(column["lower"], -math.inf),
            _number(column["upper"], math.inf),
            *(str(column[key] or "") for key in ("rule", "shape", "why", "skipped")),
        )
        for column in document["columns"]
    ]
    fit = _decode(document["fitted"], rules)
    if not isinstance(fit, Fit):
        raise ValueError("it holds no fit")
    if isinstance(fit, RowFit) and any(math.isfinite(rule.lower) or math.isfinite(rule.upper) for rule in rules):
        raise ValueError("this method judges whole rows, so its columns take no limits")
    fit.check(len(names))
    # Whatever else does not hang together shows on a trial row.
    fit.judge(np.zeros((len(names), 1)))
    return fit


def dumps(fitted: Fitted) -> str:
    selection, whole = fitted.selection, _fit_document(fitted.whole, fitted.checked)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "method": fitted.method.name,
        "options": {name: _encode(value) for name, value in asdict(fitted.method).items()},
        "rows": fitted.rows,
        "holds_training_rows": fitted.method.keeps_rows,
        **{"by": selection.by, "time": selection.time, "id": selection.id, "missing_words": selection.missing_words},
        "origins": selection.origins or {},
        "columns": whole["columns"],
        "codes": [
            {"column": n, "value": strict(c.value), "certain": c.certain, "top_code": c.top}
            for n, own in fitted.codes.items()
            for c in own
        ],
        "skipped": fitted.skipped,
        "notes": fitted.notes,
        "small_groups": fitted.small_groups,
        "groups": {key: _fit_document(fit, fitted.checked) for key, fit in fitted.groups.items()},
        "fitted": whole["fitted"],
    }
    return json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def _texts(values: object) -> list[str]:
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise ValueError(f"{values!r:.40} is not a list of names")
    return values


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """Version 1 did not say which codes are certain, so those that `auto` may have guessed are told by their digits."""

    def is_certain(code: dict[str, Any]) -> bool:
        # Only `auto` guesses, and a record without `top_code` was added by hand.
        if document["method"] != "auto" or "top_code" not in code:
            return True
        return not code["top_code"] and not _COULD_BE_TRUE.fullmatch(f"{_number(code['value'], math.nan):.15g}")

    return document | {"origins": {}, "codes": [code | {"certain": is_certain(code)} for code in document["codes"]]}


def _read_document(document: dict[str, Any]) -> Fitted:
    checked, codes = _texts([column["name"] for column in document["columns"]]), dict[str, list[Code]]()
    if len(set(checked)) < len(checked):
        raise ValueError("a column is listed twice")
    for code in document["codes"]:
        top = bool(code.get("top_code"))
        codes.setdefault(str(code["column"]), []).append(
            Code(_number(code["value"], math.nan), bool(code.get("certain", not top)), top)
        )
    by, time, ids, words = (_texts(document[key]) for key in ("by", "time", "id", "missing_words"))
    origins = {name: int(origin) for name, origin in document["origins"].items()}
    selection = Selection(None, [], by, time, ids, words, origins)
    return Fitted(
        make_method(document["method"], document["options"]),
        selection,
        int(document["rows"]),
        checked,
        {name: str(why) for name, why in document["skipped"].items()},
        codes,
        _read_fit(document, checked),
        {key: _read_fit(group, checked) for key, group in document["groups"].items()},
        _texts(document["small_groups"]),
        _texts(document["notes"]),
    )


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
        raise FaroutError(f"{path} is not a farout model. Make one with farout fit.")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise FaroutError(
            f"{path} has format version {version}, from a newer farout; this one reads {VERSION}. Upgrade farout."
        )
    try:
        if version not in (1, VERSION):
            raise ValueError("it has no valid version")
        return _read_document(_from_version_1(document) if version == 1 else document)
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        IndexError,
        OverflowError,
        RecursionError,
        zlib.error,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).splitlines()[0].rstrip(".")
        raise FaroutError(f"The model {path} is damaged: {cause}. Undo the edit, or fit it again.") from None
