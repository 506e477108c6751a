"""What the user knows about a table, stated as rules."""
