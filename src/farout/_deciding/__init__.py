"""The user's verdicts on single findings: their file, and the cells that they mean."""
