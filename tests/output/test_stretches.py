import numpy as np
import polars as pl
import pytest

from storecast.output.stretches import located


@pytest.mark.parametrize("scattered", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_any_series_are_found_in_a_table_of_any_order(seed, scattered):
    draws = np.random.default_rng(seed).choice(["1", "10", "2", "é"], (300, 3))
    table = pl.DataFrame(draws, list("abc"), orient="row").with_row_index("row")
    keys = table.select(*"abc").unique(maintain_order=True).head(1 + 4 * seed)
    expected = table.join(keys.with_row_index("place"), on=keys.columns).sort("row")
    rows, places = located(table.lazy(), keys, scattered=scattered)
    assert (rows["row"].to_list(), places.tolist()) == (
        expected["row"].to_list(),
        expected["place"].to_list(),
    )
