"""The default method: codes and roles first, then limits, relations and spikes, all by one tail rule."""

from farout._auto.context import AutoFit
from farout._auto.method import Auto

__all__ = ["Auto", "AutoFit"]
