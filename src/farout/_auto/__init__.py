"""The default method: codes and roles first, then limits, context, series, labels and dates."""
