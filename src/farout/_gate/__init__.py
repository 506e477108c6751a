"""What is wrong with a table as a whole, beside the one that a model was fitted on."""
