"""The model file: a schema for each version, and migrations."""
