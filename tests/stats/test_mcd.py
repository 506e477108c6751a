import numpy as np
import pytest
from blocks import classic

from farout._stats.ellipsoid import robust_fit
from farout._stats.scaling import robust_scaling


@pytest.mark.parametrize(
    ("name", "width", "size", "published"),
    [
        ("hbk", 3, 39, -1.047858),
        ("starsCYG", 2, 25, -8.031215),
        ("wood", 5, 13, -36.270094),
        ("bushfire", 5, 22, 18.135810),
        ("stackloss", 3, 12, 5.472581),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_mcd_reaches_the_published_determinant(data, name, width, size, published, seed):
    block = classic(data, name)[:width]
    subset = robust_fit(block, robust_scaling(np.sort(block)), seed).raw_rows
    assert subset.sum() == size
    assert np.linalg.slogdet(np.cov(block[:, subset]))[1] <= published + 1e-6
