import subprocess
import sys
from datetime import date, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import storecast

WEEKS = [date(2024, 1, 7) + timedelta(7 * week) for week in range(32)]
SALES = pl.DataFrame(
    [
        (shop, day, 10.0 + 5 * (n % 3 == 0), n % 3 == 0)
        for shop in ("007", "Köln")
        for n, day in enumerate(WEEKS)
    ],
    ["shop", "week", "units", "deal"],
    orient="row",
)
COLUMNS = {"keys": "shop", "date": "week", "target": "units", "horizon": 2}


def test_frames_go_in_and_a_frame_comes_out():
    past, future = SALES.filter(pl.col("week") < WEEKS[30]), SALES.filter(pl.col("week") >= WEEKS[30])
    table = storecast.forecast(past, future=future.lazy().drop("units"), known=["deal"], **COLUMNS)
    assert table.columns == [
        "shop",
        "week",
        "as_of",
        "model",
        "forecast",
        "q10",
        "q50",
        "q90",
        "fallback",
        "statistical",
        "reason",
    ]
    assert_frame_equal(table.select("shop", "week"), future.select("shop", "week"))
    assert table["forecast"].to_list() == pytest.approx(future["units"].to_list(), rel=0.1)


def test_a_config_a_path_and_a_frame_agree_and_nothing_is_written(tmp_path):
    SALES.write_csv(tmp_path / "sales.csv")
    config = tmp_path / "storecast.toml"
    config.write_text(
        '[data]\nsales="sales.csv"\nkeys="shop"\ndate="week"\ntarget="units"\n[forecast]\nhorizon=9'
    )
    settings = {"models": ["linear"], "as_of": "2024-06-30"}
    expected = storecast.forecast(SALES, **COLUMNS, **settings)
    assert_frame_equal(storecast.forecast(tmp_path / "sales.csv", **COLUMNS, **settings), expected)
    assert_frame_equal(storecast.forecast(config, horizon=2, **settings), expected)
    assert len(list(tmp_path.iterdir())) == 2


def test_models_take_options_and_a_backtest_ranks_them():
    models = {"naive": {}, "every_third": {"type": "seasonal_naive", "season": 3}}
    board = storecast.backtest(SALES, models=models, count=2, **COLUMNS)["leaderboard"]
    assert board.select("model", "mae").row(0) == ("every_third", 0)


@pytest.mark.parametrize(
    ("settings", "cause"), [({"horizn": 2}, "Did you mean 'horizon'"), ({"as_of": "soon"}, "not a date")]
)
def test_a_bad_argument_is_an_input_error(settings, cause):
    with pytest.raises(storecast.InputError, match=cause):
        storecast.forecast(SALES, **COLUMNS, **settings)


def test_the_api_does_not_import_prefect():
    program = "import sys, storecast; storecast.forecast; sys.exit('prefect' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
