"""Fitting a list of checks to a table, and running them over its rows."""
