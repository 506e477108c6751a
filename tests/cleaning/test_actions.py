"""What the actions do to a table, and when they are refused."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from frame_kinds import COLUMNS
from tables import CELL_METHODS

import farout


@pytest.mark.parametrize("method", CELL_METHODS)
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16])
def test_a_second_cap_changes_nothing(method, dtype, rng):
    values = (100 * rng.standard_t(3, (300, 2))).astype(dtype)
    values[0] = 30_000
    model = farout.fit(values, method)
    once = model.scan(values).clean("cap")
    assert once.dtype == dtype and once[0, 0] < 30_000
    assert not model.scan(once).flagged_rows


def test_flag_adds_verdict_score_and_reason():
    cleaned = farout.scan(pl.DataFrame(COLUMNS), "iqr").clean("flag")
    assert cleaned["farout_flag"].arg_true().to_list() == [8] == [cleaned["farout_score"].arg_max()]
    assert cleaned["farout_reason"].drop_nulls().to_list() == ["n: above the upper limit of 13.5 (quartiles ± 1.5 IQR)"]
    with pytest.raises(farout.CleanRefused, match="already has"):
        farout.scan(cleaned, "iqr").clean("flag")


def test_structure_is_not_cleaned_unless_forced(rng):
    result = farout.scan(rng.normal(size=1_000), "sigma", k=0.5)
    assert "structure" in result.notes[-1]
    with pytest.raises(farout.CleanRefused, match="force"):
        result.clean("drop")
    assert len(result.clean("drop", force=True)) == 1_000 - result.flagged_rows
    assert len(result.clean("flag")) == 1_000


def test_the_preview_is_what_cleaning_gives(rng):
    frame = pd.DataFrame(rng.lognormal(size=(500, 2)), columns=["a", "b"])
    result = farout.scan(frame, "iqr")
    preview = result.preview().set_index(["action", "column"])
    for action in ("drop", "cap", "blank", "impute"):
        cleaned = result.clean(action)["a"]
        assert preview.loc[action, "a"].tolist() == pytest.approx(
            [len(cleaned), cleaned.mean(), cleaned.std(), cleaned.sum()]
        )
