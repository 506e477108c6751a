"""Methods, and the checks that they fit. Every module here is found by the registry."""
