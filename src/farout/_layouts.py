"""How a class is laid out in a model file. A file can ask for no class but those declared with `saves`."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Layout(NamedTuple):
    cls: type
    # Each saved key with its type: np.ndarray, int, float, str, list, a class that has a layout, or a union of those.
    keys: Mapping[str, Any]
    # The attribute behind a key, where the two differ.
    attributes: Mapping[str, str]


LAYOUTS: dict[str, Layout] = {}


def saves(cls: type, name: str, keys: Mapping[str, Any], attributes: Mapping[str, str] | None = None) -> None:
    """Let a class be saved under a name. A check's `judges`, `given`, `cut_off` and `notes` need no mention."""
    LAYOUTS[name] = Layout(cls, keys, attributes or {})
