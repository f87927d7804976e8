"""A chain in shards against the same chain whole."""

from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from storecast.combine.distribution import Demand
from storecast.combine.joint import Totals
from storecast.engine.cache import FitCache
from storecast.engine.rehearsals import rehearsals
from storecast.engine.request import forecast_request
from storecast.numerics import packed
from storecast.runs.fitting import Fitting
from storecast.shards import tables
from storecast.shards.tally import total
from tests.chain import LAST, WEEK, Chain
from tests.combine.test_joint import predicted
from tests.combine.test_ranges import H, noise
from tests.synthetic import (
    backtest_tables,
    forecast_tables,
    make_config,
    make_dataset,
    make_window,
    run_in_turn,
)

STORES, DEPTS, WEEKS = 4, 9, 70
SMALL = f"[run]\nshard_size = {8 * (WEEKS + 4)}\n"
FILES = {
    "overrides": "store,dept,start,end,change,add,set,reason\n"
    f"s1,,{LAST + timedelta(1)},{LAST + 2 * WEEK},,,5000,a tender\n,d3,,,-10%,,,a rival\n",
    "lifecycle": f"store,dept,start,like\ns0,new,{LAST + timedelta(1)},dept=d5\n",
    "policy": "lead_days,review_days,service_level\n7,7,95%\n",
}
PLANNED = (
    '[plan]\noverrides = "overrides.csv"\nlifecycle = "lifecycle.csv"\n[orders]\npolicy = "policy.csv"\n'
)


def sales():
    """Store s2 sent nothing in the last week."""
    rng = np.random.default_rng(0)
    rows = [
        (f"s{store}", f"d{dept}", LAST - back * WEEK, float(rng.poisson(20 * (1 + dept))))
        for store in range(STORES)
        for dept in range(DEPTS)
        for back in range(store == 2, WEEKS)
    ]
    return pl.DataFrame(rows, ["store", "dept", "week", "sales"], orient="row")


def ran(folder, settings):
    chain = Chain.at(folder, sales(), PLANNED + settings, ["mean", "naive"])
    for name, text in FILES.items():
        (folder / f"{name}.csv").write_text(text)
    chain.run("forecast", "--as-of", LAST - WEEK)
    chain.run("forecast")
    chain.run("backtest")
    return chain


@pytest.fixture(scope="module")
def chains(tmp_path_factory):
    whole = ran(tmp_path_factory.mktemp("whole"), "")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packed, "PART_CELLS", 7 * WEEKS)
        patch.setattr(packed.Packed, "__array__", None)
        patch.setattr(tables, "_STRETCH_ROWS", 50)
        return whole, ran(tmp_path_factory.mktemp("shards"), SMALL)


RANGED = r"^(q\d+|seconds|coverage|pinball|safety_stock|order_up_to|outside|reached|fill_rate|stock)$"


@pytest.mark.parametrize("link", ["latest", "backtest"])
def test_with_a_model_of_single_series_every_table_is_the_same_but_for_its_ranges(chains, link):
    whole, sharded = chains
    assert (whole.manifest(link)["shards"], sharded.manifest(link)["shards"]) == (1, 5)
    assert sharded.manifest(link)["warnings"] == whole.manifest(link)["warnings"]
    assert (sharded.out / link / "report.html").exists()
    for file in (whole.out / link).glob("*.parquet"):
        one, other = (chain.table(f"{link}/{file.stem}").select(pl.exclude(RANGED)) for chain in chains)
        if "metric" in one.columns:
            one, other = (each.filter(~pl.col("metric").str.contains(RANGED)) for each in (one, other))
        assert_frame_equal(
            one, other, check_row_order=file.stem in ("forecasts", "totals") and link == "latest"
        )


def test_a_total_that_is_set_over_several_shards_is_met_and_a_lender_is_found(chains):
    forecasts = chains[1].table()
    tender = forecasts.filter(pl.col("week") <= LAST + 2 * WEEK, pl.col("dept") != "d3", store="s1")
    assert 4000 < tender["forecast"].sum() < 5000
    assert forecasts.filter(dept="new")["fallback"].str.starts_with("lent").all()


def test_ranges_are_about_as_wide(chains):
    """Eight series say little of how errors move together, so their sums keep nearer to the wide prior."""
    for name, most in {"forecasts": 1.25, "totals": 2, "rollups": 2}.items():
        one, other = (
            chain.table(f"latest/{name}").select(pl.sum("q90") - pl.sum("q10")).item() for chain in chains
        )
        assert 0.8 < other / one < most


@pytest.mark.parametrize("names", [(), ("store",), ("dept",)])
def test_the_ranges_of_sums_do_not_depend_on_how_the_series_are_divided(names):
    whole = predicted(100 + 5 * noise(60) + 3 * noise(1, seed=1), 100, departments=6)
    errors, weights = whole.errors, np.random.default_rng(0).random((60, H))

    def totals(rows):
        own = replace(
            errors,
            state=errors.state.take(rows),
            hierarchy=errors.hierarchy.take(rows),
            shared=errors.shocks.levels,
            taught=errors.calibration,
        )
        own.__dict__["cells"] = Demand(*(np.broadcast_to(each, (60, H))[rows] for each in errors.cells))
        part = SimpleNamespace(forecast=whole.forecast[rows], errors=own)
        return Totals.by([names], part, weights[rows], np.tri(H), [0.1, 0.9], {})[names]

    shards = map(np.sort, np.array_split(np.random.default_rng(0).permutation(60), 11))
    expected = errors.shocks.parts(errors.cells, errors.hierarchy.by(*names).codes, weights, np.tri(H))
    found = total(map(totals, shards)).quantiles()[0.9]
    assert found == pytest.approx(expected.demand(errors.shares).quantiles(np.array(0.9), False))


def test_sums_correct_the_series_of_every_shard_and_only_the_first_rehearses(tmp_path):
    dataset = make_dataset(stores=2, departments=24, length=60)
    run = {"run": {"shard_size": 16 * 66}}
    plain, reconciled = (
        forecast_tables(dataset, make_config(["auto"], tables=run, reconcile=each), tmp_path / str(each))[
            "forecasts"
        ]
        for each in (False, True)
    )
    factors = plain.with_columns(factor=reconciled["forecast"] / plain["forecast"]).group_by("store", "date")
    factors = factors.agg(pl.std("factor").alias("spread"), pl.mean("factor"))
    assert factors["spread"].max() < 1e-6 < (factors["factor"] - 1).abs().min()
    earlier = len(rehearsals(dataset.periods, make_window(dataset, 6, 60)))
    assert (
        len(list((tmp_path / "False/fits").iterdir())) == earlier + 3 * 3
    )  # A fit, a state and the cleaning each.


def test_a_blend_that_chooses_for_each_series_rehearses_in_every_shard(tmp_path):
    models = {"best": {"type": "ensemble", "members": ["naive", "mean"], "rule": "best"}}
    whole, sharded = (
        backtest_tables(
            make_dataset(stores=6), make_config(["best"], tables={"models": models, "run": run}), tmp_path
        )
        for run in ({}, {"shard_size": 500})
    )
    assert_frame_equal(
        whole["scores_by_series"].filter(metric="mae"), sharded["scores_by_series"].filter(metric="mae")
    )


def test_a_shard_is_given_no_address_that_may_hold_a_password(tmp_path):
    config = make_config(tables={"run": {"shard_size": 300}})
    config = config.model_copy(update={"data": config.data.model_copy(update={"sales": "hunter2"})})
    with FitCache(str(tmp_path)) as cache:
        assert len(Fitting.of(forecast_request(config, make_dataset()), cache, run_in_turn).shards) > 1
        assert not any(b"hunter2" in file.read_bytes() for file in tmp_path.rglob("*.npz"))
