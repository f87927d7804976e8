from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from storecast.engine import plan
from storecast.engine.cache import FitCache
from storecast.evaluation.folds import backtest_request
from storecast.runs.compute import run_backtest
from tests.synthetic import backtest_tables, forecast_tables, make_config, make_dataset, run_in_turn


def backtest(dataset, folder, histories, models=("linear",)):
    as_ofs = [dataset.periods.last_day(history) for history in histories]
    with FitCache(str(folder)) as store:
        return run_backtest(backtest_request(make_config(models), dataset, as_ofs), store, run_in_turn)


def test_a_fold_is_the_same_alone_with_later_folds_and_with_another_future(tmp_path):
    dataset = make_dataset()
    alone = backtest(replace(dataset, sales=dataset.sales[:, :100]), tmp_path / "alone", [100], ["auto"])
    dataset.sales[:, 100:] *= 9
    dataset.sales[0, 103:] = np.nan
    among = backtest(dataset, tmp_path / "among", [100, 120], ["auto"]).tables["forecasts"]
    first = among.filter(as_of=dataset.periods.last_day(100))
    assert_frame_equal(alone.tables["forecasts"].drop("actual"), first.drop("actual"), check_exact=True)


def test_a_new_week_refits_nothing_old_and_a_restated_series_only_its_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "_BATCH_CELLS", 1)
    dataset = make_dataset()
    first = backtest(replace(dataset, sales=dataset.sales[:, :-1]), tmp_path, [100, 110])
    again = backtest(dataset, tmp_path, [100, 110])
    assert (again.fitted, again.reused) == (0, first.fitted)
    assert_frame_equal(first.tables["forecasts"], again.tables["forecasts"], check_exact=True)
    dataset.sales[2, 105] += 1
    assert backtest(dataset, tmp_path, [100, 110]).fitted == 1


def test_a_backtest_forecasts_every_row_of_the_fold_and_scores_only_those(tmp_path):
    dataset = make_dataset()
    dataset.sales[0, :126] = dataset.sales[1, -1] = np.nan
    tables = backtest_tables(dataset, make_config(tables={"backtest": {"count": 1}}), tmp_path)
    rows = tables["forecasts"]
    assert (len(rows), rows["actual"].null_count(), rows["fallback"].count()) == (34, 1, 4)
    error = (pl.col("forecast") - pl.col("actual")).abs().mean().alias("value")
    assert tables["leaderboard"]["mae"].item() == pytest.approx(rows.select(error).item())
    for name, keys in {"store": ["store"], "department": ["dept"], "series": ["store", "dept"]}.items():
        scored = tables[f"scores_by_{name}"].filter(metric="mae").select(*keys, "value")
        assert_frame_equal(scored, rows.group_by(keys).agg(error).sort(keys))


def test_totals_add_up_and_their_ranges_are_narrower_than_the_summed_ones(tmp_path):
    tables = forecast_tables(make_dataset(stores=20), make_config(["linear"]), tmp_path)
    rows, width = tables["forecasts"], (pl.col("q90") - pl.col("q10")).sum()
    for total in (*tables["totals"].partition_by("level"), tables["horizon_totals"]):
        assert total["forecast"].sum() == pytest.approx(rows["forecast"].sum())
        assert 0 < total.select(width).item() < 0.9 * rows.select(width).item()
    assert tables["totals"]["level"].unique(maintain_order=True).to_list() == ["chain", "store", "dept"]


def test_filled_gaps_are_written_out_and_never_scored(tmp_path):
    dataset = make_dataset()
    dataset.sales[0, 112:115] = np.nan
    config = make_config(["linear"], impute=True)
    filled = forecast_tables(dataset, config, tmp_path)["imputed"]
    assert filled["date"].to_list() == dataset.periods.dates(np.arange(112, 115)).tolist()
    assert backtest_tables(dataset, config, tmp_path)["forecasts"]["actual"].null_count() == 3


def test_importance_names_the_keys_as_the_config_does(tmp_path):
    config = make_config(["lightgbm"], quantiles=[], tables={"models": {"lightgbm": {"rounds": 5}}})
    assert {"store", "dept"} <= set(
        forecast_tables(make_dataset(), config, tmp_path)["importance"]["feature"]
    )
