"""Mathematics on arrays. Nothing here knows about tables, names or files."""
