import numpy as np
from numpy.testing import assert_allclose

from farout._arrays import quiet
from farout._auto.partners import Partners
from farout._auto.regression import regress


@quiet
def test_regressions_of_clean_columns_are_least_squares(rng):
    block = rng.uniform(size=(4, 600))
    block[0] += 3 * block[1] - 2 * block[2]
    block[3] += 2 * block[1]
    block[2, :100] = np.nan
    fits, _ = regress(block, Partners(np.array([0, 3]), np.array([[1, 2, 1, 1], [1, 1, 1, 1]]), np.array([2, 1])))
    for fit, pattern, target, partners, first in ((0, 0, 0, [1, 2], 100), (0, 2, 0, [1], 100), (1, 0, 3, [1], 0)):
        design = np.column_stack([np.ones(600), *block[partners]])[first:]
        theirs = np.linalg.lstsq(design, block[target, first:])[0]
        assert_allclose(fits.coefficients[fit, pattern], np.pad(theirs, (0, 5 - len(theirs))), atol=1e-6)
