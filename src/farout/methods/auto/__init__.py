"""The default method: codes and roles first, then limits, relations and spikes, all by one tail rule."""

from farout.methods.auto.method import Auto, AutoFit

__all__ = ["Auto", "AutoFit"]
