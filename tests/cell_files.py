"""Reading back what the tests of cells scanned and wrote."""

import numpy as np


def values(result):
    return result._summary.details.data().take(np.arange(result.rows))


def written(result, path, action="impute"):
    result.clean(action, out := path.with_name("out.csv"))
    return [line.partition(",")[2] for line in out.read_text().splitlines()[1:]]
