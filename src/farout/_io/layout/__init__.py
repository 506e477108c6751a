"""Finding the table among the rows of a file: its header, its end and its totals."""
