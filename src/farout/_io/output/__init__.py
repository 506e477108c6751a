"""Putting files in place safely."""
