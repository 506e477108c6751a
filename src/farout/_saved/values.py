"""Arrays and fitted parts as JSON, each by its layout."""

import base64
import math
import zlib
from typing import Any

import numpy as np

from farout._arrays import Array
from farout._findings.records import strict
from farout._layouts import LAYOUTS

_DTYPES = {"<f8", "<f4", "<i8", "<i4", "<u4", "<i2"}


def encoded(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        little = np.ascontiguousarray(value, value.dtype.newbyteorder("<"))
        if little.dtype.str not in _DTYPES:
            raise TypeError(f"A model file cannot hold an array of {value.dtype}. Save a list.")
        data = base64.b64encode(zlib.compress(little.data, 1)).decode()
        return {"dtype": little.dtype.str, "shape": value.shape, "data": data}
    if isinstance(value, list):
        return list(map(encoded, value))
    if isinstance(value, dict):
        raise TypeError("A model file cannot hold a dict. Save its keys and its values as lists.")
    for name, layout in LAYOUTS.items():
        if type(value) is layout.cls:
            return {"type": name} | {
                key: encoded(getattr(value, layout.attributes.get(key, key))) for key in layout.keys
            }
    return strict(value.item() if isinstance(value, np.generic) else value)


def decoded(saved: Any, **more: Any) -> Any:
    """`more` holds attributes that are saved elsewhere."""
    if isinstance(saved, list):
        return list(map(decoded, saved))
    if not isinstance(saved, dict):
        return saved
    if "type" not in saved:
        return _array(saved)
    layout = LAYOUTS[saved["type"]]
    for key, kind in layout.keys.items():
        value = number(saved[key], math.nan) if kind is float else decoded(saved[key])
        if not isinstance(value, kind):
            raise ValueError(f"{key} has the wrong type")
        more[layout.attributes.get(key, key)] = value
    return layout.cls(**more)


def _array(saved: dict[str, Any]) -> Array:
    if saved["dtype"] not in _DTYPES:
        raise ValueError("an array has an unknown type")
    size, unpacker = math.prod(saved["shape"]) * np.dtype(saved["dtype"]).itemsize, zlib.decompressobj()
    # Reading to the end of the stream is what checks its checksum.
    data = unpacker.decompress(base64.b64decode(saved["data"], validate=True), size + 1)
    if not unpacker.eof:
        raise ValueError("an array is cut short")
    return np.frombuffer(data, saved["dtype"]).reshape(saved["shape"]).copy()


def number(saved: Any, absent: float) -> float:
    if saved is None:
        return absent
    if saved not in ("inf", "-inf") and (type(saved) not in (int, float) or math.isnan(saved)):
        raise ValueError(f"{saved!r} is not a number")
    return float(saved)


def texts(saved: object) -> list[str]:
    if not isinstance(saved, list) or not all(isinstance(text, str) for text in saved):
        raise ValueError(f"{saved!r:.40} is not a list of names")
    return saved
