"""Reading a source into a store of numbers, labels and dates."""
