import threading
from datetime import date, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from storecast.runs.gate.check import GateError
from storecast.runs.spec import RunSpec, read
from storecast.runs.steps import run_plainly
from storecast.settings import load_config
from tests.chain import LAST, WEEK, Chain, weekly_sales

BACKFILL = ("--from", LAST - 6 * WEEK, "--to", LAST - 3 * WEEK)


@pytest.fixture
def chain(tmp_path):
    return Chain.at(tmp_path)


def scheduled(chain, as_of):
    return run_plainly(read(RunSpec("forecast", load_config(chain.config), [as_of], scheduled=True)))


def test_a_forecast_publishes_one_row_a_series_and_date_with_a_report_and_a_manifest(chain):
    chain.run("forecast")
    forecasts, manifest = chain.table(), chain.manifest()
    assert len(forecasts) == forecasts.select("store", "dept", "week").n_unique() == 8 * 4
    assert set(forecasts["store"]) == {"001", "002", "003", "004"}
    assert "<html" in (chain.out / "latest/report.html").read_text()
    assert (manifest["format_version"], manifest["as_of"]) == (1, str(LAST))
    assert manifest["config"]["forecast"]["horizon"] == 4
    assert list(manifest["inputs"]) == [str(chain.folder / "sales.csv")]
    assert {"storecast", "polars"} <= set(manifest["versions"])
    assert set(manifest["timings"]) == {"read", "compute", "publish"}
    assert not list(chain.out.glob("work/staging/*"))


@pytest.mark.parametrize("trial", [("--as-of", LAST - WEEK), ("--stores", "002"), ("--trial",)])
def test_a_trial_or_an_older_date_is_saved_and_leaves_latest_alone(chain, trial):
    chain.run("forecast")
    before = chain.target()
    assert "not published" in chain.run("forecast", *trial)
    assert (chain.target(), len(chain.runs())) == (before, 2)


def test_a_subset_forecasts_only_its_stores_and_is_not_published_even_as_the_first_run(chain):
    chain.run("forecast", "--stores", "002,004")
    assert set(chain.table(f"runs/{chain.runs()[0]}/forecasts")["store"]) == {"002", "004"}
    assert not (chain.out / "latest").exists()


@pytest.mark.parametrize("command", ["forecast", "backtest"])
def test_a_subsets_report_does_not_pass_for_the_whole_chain(chain, command):
    chain.run(command, "--stores", "002")
    page = (chain.out / "runs" / chain.runs()[0] / "report.html").read_text()
    assert "2 series in a trial on chosen stores" in page
    assert "Whole chain" not in page


def test_a_slow_run_does_not_replace_one_that_read_the_data_later(chain):
    slow = read(RunSpec("forecast", load_config(chain.config)))
    chain.run("forecast")
    newer = chain.target()
    assert run_plainly(slow).withheld
    assert chain.target() == newer


def test_runs_at_once_are_all_saved_whole_and_the_latest_date_is_published(chain):
    config = load_config(chain.config)
    runs = [read(RunSpec("forecast", config, [LAST - back * WEEK])) for back in (0, 1, 2, 1)]
    threads = [threading.Thread(target=run_plainly, args=[run]) for run in runs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [len(chain.table(f"runs/{run}/forecasts")) for run in chain.runs()] == [32] * 4
    assert chain.manifest()["as_of"] == str(LAST)


def test_a_failure_in_the_report_does_not_lose_the_forecast(chain, monkeypatch):
    monkeypatch.setattr("storecast.report.forecast.page.forecast_report", lambda *_, **__: 1 / 0)
    assert "The report failed" in chain.run("forecast")
    assert len(chain.table()) == 32
    assert "ZeroDivisionError" in chain.manifest()["warnings"][-1]
    assert not (chain.out / "latest/report.html").exists()


def test_a_failed_check_leaves_latest_alone_unless_it_is_overridden(chain):
    chain.run("forecast")
    before = chain.target()
    sales = weekly_sales(LAST + WEEK)
    chain.deliver(sales.filter((pl.col("week") <= LAST) | (pl.col("dept") == "food")))
    assert "half loaded" in chain.run("forecast", status=1)
    assert chain.target() == before
    chain.run("forecast", "--override")
    assert chain.table("latest/checks").filter(~pl.col("passed"))["check"].to_list() == ["last period loaded"]


def test_a_refused_first_run_is_saved_with_its_report_and_only_override_publishes_it(chain):
    chain.deliver(weekly_sales().filter((pl.col("week") < LAST) | (pl.col("dept") == "food")))
    output = chain.run("forecast", status=1)
    (refused,) = chain.runs()
    report = chain.out / "runs" / refused / "report.html"
    assert f"--as-of {LAST - WEEK} leaves it out" in output
    assert str(report) in output
    assert "did not pass" in report.read_text()
    assert "refused" in chain.run("runs")
    assert "--override" in chain.run("rollback", refused, status=2)
    assert not (chain.out / "latest").exists()
    chain.run("forecast", "--override")
    overridden = chain.target()
    chain.run("forecast", status=1)
    with pytest.raises(GateError, match="half loaded"):
        scheduled(chain, LAST)
    assert chain.target() == overridden
    chain.deliver(weekly_sales())
    chain.run("forecast")


def test_a_backtest_is_not_published_if_it_scores_a_half_loaded_week(chain):
    chain.deliver(weekly_sales().filter((pl.col("week") < LAST) | (pl.col("dept") == "food")))
    assert "half loaded" in chain.run("backtest", status=1)
    assert not (chain.out / "backtest").exists()
    chain.run("backtest", "--as-of", LAST - 5 * WEEK)
    chain.run("backtest", "--override")
    assert chain.manifest("backtest")["failed_checks"] == ["last period loaded"]


def test_a_run_saves_the_sales_up_to_its_date(chain):
    chain.run("forecast", "--as-of", LAST - WEEK)
    expected = weekly_sales().filter(pl.col("week") < LAST).sort("store", "dept", "week")
    assert_frame_equal(chain.table("latest/history"), expected)


def test_a_second_run_on_one_date_is_compared_with_the_last_earlier_date(chain):
    for back in (1, 0, 0):
        chain.run("forecast", "--as-of", LAST - back * WEEK)
    assert "as of 23 Jun 2024" in (chain.out / "latest/report.html").read_text()


def test_an_old_date_is_published_in_an_empty_folder_and_later_only_by_the_rollback_it_names(chain):
    chain.run("forecast", "--as-of", LAST - 9 * WEEK)
    assert chain.table()["as_of"][0] == LAST - 9 * WEEK
    chain.run("forecast", "--models", "naive")
    assert chain.table()["as_of", "model"].row(0) == (LAST, "naive")
    chain.run("rollback", chain.run("forecast", "--as-of", LAST - WEEK).split()[-1])
    assert chain.table()["as_of"][0] == LAST - WEEK


def test_a_date_that_has_not_come_is_refused_so_that_it_cannot_hold_back_later_runs(chain):
    chain.deliver(weekly_sales(date.today() - WEEK))
    assert "has not come yet" in chain.run("forecast", "--as-of", date.today() + 9 * WEEK, status=2)
    assert not chain.out.exists()


def test_a_history_restated_in_cents_is_stopped_by_the_published_total(chain):
    chain.run("forecast")
    chain.deliver(weekly_sales().with_columns(pl.col("sales") * 100))
    assert "100.00 times the published forecast" in chain.run("forecast", status=1)


def test_a_missing_feed_is_named_and_does_not_pull_its_forecast_to_zero(chain):
    chain.deliver(weekly_sales().filter((pl.col("week") < LAST) | (pl.col("store") != "003")))
    assert "No rows came from store 003" in chain.run("forecast", "--models", "naive")
    assert chain.table().filter(store="003")["forecast"].min() > 200


def test_only_a_scheduled_run_fails_on_stale_data(chain):
    with pytest.raises(GateError, match="stale"):
        scheduled(chain, LAST + WEEK)
    assert not chain.out.exists()
    chain.run("forecast", "--as-of", LAST + WEEK)
    assert chain.table()["week"].min() == LAST + 2 * WEEK


def test_a_rerun_by_hand_replaces_a_scheduled_run_that_is_dated_after_the_data(chain):
    scheduled(chain, LAST + timedelta(2))
    for _ in range(2):
        chain.run("forecast")
    assert chain.target() == chain.runs()[2]
    assert chain.manifest()["as_of"] == str(LAST + timedelta(2))


def test_a_backfill_gives_the_forecasts_that_runs_on_those_dates_would_have(chain):
    chain.run("backtest", *BACKFILL, "--step", 3)
    folds = chain.table("backtest/forecasts").filter(model="linear").drop("actual")
    assert folds["as_of"].unique().sort().to_list() == [LAST - 6 * WEEK, LAST - 3 * WEEK]
    chain.deliver(weekly_sales().filter(pl.col("week") <= LAST - 3 * WEEK))
    chain.run("forecast")
    assert_frame_equal(chain.table().drop("statistical", "reason"), folds.filter(as_of=LAST - 3 * WEEK))


def test_a_backfill_refits_nothing_for_a_new_week_and_only_later_folds_for_a_restated_one(chain):
    sales = weekly_sales(LAST + WEEK)
    restated = pl.when(pl.col("week") == LAST - 3 * WEEK).then(1.0).otherwise("sales").alias("sales")
    fitted = []
    for delivery in (sales.filter(pl.col("week") <= LAST), sales, sales.with_columns(restated)):
        chain.deliver(delivery)
        chain.run("backtest", *BACKFILL)
        fitted.append(chain.manifest("backtest")["jobs"]["fitted"])
    assert fitted[0] >= 8
    assert fitted[1:] == [0, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("forecast", "--stores", "7"), "has no '7'"),
        (("forecast", "--models", "linaer"), "Did you mean 'linear'"),
        (("forecast", "--as-of", "31/01/2024"), "YYYY-MM-DD"),
        (("backtest", "--to", LAST), "needs its first date"),
        (("backtest", "--from", LAST - WEEK, "--to", LAST - 2 * WEEK), "earlier date first"),
        (("backtest", "--from", "0001-01-01"), "the sales run from"),
    ],
)
def test_a_bad_option_exits_2_and_writes_nothing(chain, arguments, message):
    assert message in chain.run(*arguments, status=2)
    assert not chain.out.exists()
