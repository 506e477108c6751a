"""A small table to put in each kind of frame."""

COLUMNS = {
    "n": [5, 6, 7, 8, 9, 10, 6, 7, 100],
    "x": [1.5, 2.5, 2.0, None, 3.0, 1.0, 2.2, 1.8, 2.1],
    "s": list("abcdefghi"),
}
