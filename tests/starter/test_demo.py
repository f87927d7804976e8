from datetime import date

import polars as pl
import pytest
from click.testing import CliRunner

from storecast.cli import main
from storecast.errors import InputError
from storecast.runs.spec import RunSpec, read
from storecast.settings import load_config
from storecast.starter.demo import feed_demo, synthetic_chain, write_demo


def demo(folder):
    return CliRunner().invoke(main, ["demo", str(folder), "--no-prefect"], catch_exceptions=False)


def test_the_demo_says_it_is_synthetic_and_ends_with_a_leaderboard_and_its_paths(tmp_path):
    output = demo(tmp_path / "new").output
    assert "synthetic" in output
    board = output.partition("Leaderboard")[2].split()
    assert {"auto", "linear", "svd_linear", "random_forest"} <= set(board)
    for file in ("latest/forecasts.parquet", "latest/report.html", "backtest/scores.parquet"):
        assert str(tmp_path / "new/out" / file) in board
        assert (tmp_path / "new/out" / file).is_file()
    assert demo(tmp_path / "new").output.count("(0 jobs fitted") == 2


def test_the_chain_is_seeded_and_has_promotions_holidays_gaps_and_a_new_store():
    sales, future = synthetic_chain()
    assert sales.equals(synthetic_chain()[0])
    weeks = sales.group_by("store").agg(pl.col("week").n_unique())["week"].sort()
    assert weeks[0] < 26 < weeks[1] < weeks[-1]
    for flag in ("promotion", "holiday"):
        assert sales.filter(pl.col(flag) == 1)["sales"].mean() > 1.1 * sales["sales"].mean()
    assert future["week"].min() > sales["week"].max()


@pytest.mark.parametrize("name", ["sales.csv", "storecast.toml", "out"])
def test_a_users_file_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert demo(tmp_path).exit_code == 2
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {name: "mine"}


def test_a_fed_demo_keeps_its_history_and_passes_a_scheduled_runs_checks(tmp_path):
    config = load_config(write_demo(tmp_path))
    for today, sunday in ((date(2026, 1, 4), date(2025, 12, 28)), (date(2026, 1, 5), date(2026, 1, 4))):
        before = (tmp_path / "sales.csv").read_text()
        assert feed_demo(tmp_path, today) == sunday
        assert (tmp_path / "sales.csv").read_text().startswith(before)
        run = read(RunSpec("forecast", config, [sunday], scheduled=True))
        assert [check.passed for check in run.checks] == [True] * 5


@pytest.mark.parametrize("name", ["sales.csv", "future.csv"])
def test_a_changed_demo_is_not_fed(tmp_path, name):
    write_demo(tmp_path)
    (tmp_path / name).write_text("mine")
    before = {file: file.read_text() for file in tmp_path.iterdir()}
    with pytest.raises(InputError, match=name):
        feed_demo(tmp_path, date(2026, 1, 5))
    assert {file: file.read_text() for file in tmp_path.iterdir()} == before


def test_an_edited_demo_config_is_kept(tmp_path):
    write_demo(tmp_path).write_text("edited")
    assert "is not the demo's" in demo(tmp_path).output
    assert (tmp_path / "storecast.toml").read_text() == "edited"
