"""What a cell means: numbers, units, dates and labels, and how to write a new one."""
