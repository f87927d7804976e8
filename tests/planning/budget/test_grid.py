import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from storecast.planning.budget.grid import Grid, rounded


@given(st.integers(0, 1000), st.sampled_from([0, 2]))
def test_rounded_levels_add_up_and_no_figure_moves_a_whole_step(seed, decimals):
    values = np.random.default_rng(seed).normal(1, 2, (3, 5, 4))
    states = pl.DataFrame({"state": list("abc")})
    stores = pl.DataFrame({"store": list("vwxyz")}).join(states, how="cross", maintain_order="left_right")
    exact = [values.sum(axis=(0, 1))[None], values.swapaxes(0, 1).reshape(15, 4), values.sum(axis=1)]
    levels = [
        Grid(labels, pl.DataFrame(), {"forecast": own})
        for labels, own in zip((pl.DataFrame(), stores, states), exact, strict=True)
    ]
    chain, by_store, by_state = found = [
        grid.values["forecast"] for grid in rounded(levels, ["forecast"], decimals)
    ]
    np.testing.assert_allclose(by_store.reshape(5, 3, 4).sum(axis=0), by_state, atol=1e-9)
    np.testing.assert_allclose(by_state.sum(axis=0), chain[0], atol=1e-9)
    for own, true in zip(found, exact, strict=True):
        assert np.abs(own - true).max() < 10**-decimals
        np.testing.assert_allclose(own, own.round(decimals))
