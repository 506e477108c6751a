"""Find the outliers in a table, see why each is one, and treat them without harming the rest.

`scan` judges one table, `fit` and `load` give a model that judges others, and `compare` runs several methods.

Examples
--------
>>> import farout
>>> result = farout.scan({"km": [10, 12, 11, 13, 12, 11, 10, 95]})
>>> result.clean("drop")
{'km': [10, 12, 11, 13, 12, 11, 10]}
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from farout._errors import CleanRefused, FaroutError

if TYPE_CHECKING:
    from farout.api import compare, fit, load, scan
    from farout.comparison import Comparison
    from farout.model import Model
    from farout.result import Result

__version__ = "0.1.0"
__all__ = ["CleanRefused", "Comparison", "FaroutError", "Model", "Result", "compare", "fit", "load", "scan"]

_HOMES = {"Comparison": "comparison", "Model": "model", "Result": "result"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `farout --help` imports no numeric library.
    if name not in __all__:
        raise AttributeError(f"module 'farout' has no attribute {name!r}")
    return getattr(import_module(f"farout.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
