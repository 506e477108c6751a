"""Reading a text file as farout sees it."""

import numpy as np

import farout


def read_back(path, **options):
    """The numeric columns as farout reads them: z-scores give every value back."""
    result = farout.scan(path, "zscore", **options)
    return result, result._summary.details.data().take(np.arange(result.rows)).T
