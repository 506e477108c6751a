"""Findings: as arrays inside, and as the records that users get."""
