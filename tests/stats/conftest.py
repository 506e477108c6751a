import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _as_inside_the_api():
    with np.errstate(all="ignore"):
        yield
