"""The user's verdicts on single findings: their keys, their file, and the cells that they mean."""
