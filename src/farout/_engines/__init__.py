"""Who maps a function over the batches of a table: threads or Spark."""
