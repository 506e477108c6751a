"""The default method: codes and roles first, then limits, relations and spikes, all by one tail rule."""

from farout.methods.auto.fit import AutoFit
from farout.methods.auto.method import Auto

__all__ = ["Auto", "AutoFit"]
