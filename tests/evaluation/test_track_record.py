import polars as pl
import pytest

from tests.chain import LAST, WEEK, Chain, weekly_sales


@pytest.fixture
def chain(tmp_path):
    return Chain.at(tmp_path, settings="[report]\nenabled = false\n")


def test_the_first_run_has_an_empty_record(chain):
    chain.run("forecast")
    assert chain.table("latest/track_record").is_empty()
    assert chain.table("latest/track_record_by_series").columns == [
        "store",
        "dept",
        "count",
        "bias",
        "outside",
    ]


def test_the_record_agrees_with_a_join_of_published_forecasts_and_sales(chain):
    earlier = []
    for back in (5, 3, 2):
        chain.run("forecast", "--as-of", LAST - back * WEEK)
        earlier += [chain.table().with_columns(model=pl.lit("published")), chain.table("latest/baseline")]
    chain.run("forecast")
    error, sales = pl.col("forecast") - pl.col("sales"), pl.col("sales")
    cells = pl.concat(earlier).join(weekly_sales(), on=["store", "dept", "week"])
    lead = ((pl.col("week") - pl.col("as_of")).dt.total_days() // 7).alias("lead")
    expected = cells.group_by("model", lead).agg(
        wape=error.abs().sum() / sales.sum(),
        bias=error.sum() / sales.sum(),
        coverage=sales.is_between("q10", "q90").mean(),
        count=pl.len(),
    )
    record = chain.table("latest/track_record").filter(pl.col("model") != "statistical")
    record = record.pivot("metric", index=["model", "lead", "count"])
    assert len(record) == len(expected) == 8
    for column in ("wape", "bias", "coverage", "count"):
        found, wanted = (table.sort("model", "lead")[column].to_list() for table in (record, expected))
        assert found == pytest.approx(wanted)
    assert set(chain.table("latest/track_record_by_series")["count"]) == {4 + 3 + 2}


def test_trials_and_replaced_runs_are_not_scored(chain):
    for options in ((), ("--models", "naive"), ("--models", "mean", "--trial")):
        chain.run("forecast", "--as-of", LAST - WEEK, *options)
    chain.run("forecast")
    before, after = (weekly_sales().filter(week=week)["sales"].sum() for week in (LAST - WEEK, LAST))
    bias = chain.table("latest/track_record").filter(model="published", metric="bias")
    assert bias.select("value", "count").rows() == [(pytest.approx(before / after - 1), 8)]


def test_a_change_of_quantiles_leaves_earlier_runs_out_of_coverage_only(chain):
    chain.run("forecast", "--as-of", LAST - WEEK)
    chain.configure("quantiles = [0.05, 0.95]\n")
    chain.run("forecast")
    assert set(chain.table("latest/track_record")["metric"]) == {"wape", "mae", "bias"}


def test_a_run_whose_tables_were_deleted_by_hand_is_left_out(chain):
    for back in (2, 1):
        chain.run("forecast", "--as-of", LAST - back * WEEK)
    (chain.out / "runs" / chain.runs()[0] / "forecasts.parquet").unlink()
    chain.run("forecast")
    assert set(chain.table("latest/track_record")["lead"]) == {1}


def test_overrides_are_scored_against_the_statistical_forecast_once_sales_arrive(tmp_path):
    chain = Chain.at(tmp_path, settings='[report]\nenabled = false\n[plan]\noverrides = "overrides.csv"\n')
    good, bad = weekly_sales().filter(week=LAST).head(2).iter_rows(named=True)
    rows = [
        {"store": row["store"], "dept": row["dept"], "start": LAST - WEEK / 7 * 6, "end": LAST}
        | {"set": row["sales"] * times, "reason": reason, "who": "buying"}
        for row, times, reason in ((good, 1, "fair"), (bad, 3, "hunch"))
    ]
    pl.DataFrame(rows).write_csv(tmp_path / "overrides.csv")
    chain.run("forecast", "--as-of", LAST - WEEK)
    assert chain.table("latest/override_record").is_empty()
    assert chain.table("latest/baseline")["reason"].is_null().all()
    before = chain.table().drop_nulls("reason")["statistical"] / pl.Series([good["sales"], bad["sales"]])
    chain.run("forecast")
    record = chain.table("latest/override_record")
    assert record.select("reason", "who", "count").rows() == [("fair", "buying", 1), ("hunch", "buying", 1)]
    assert record["wape"].to_list() == pytest.approx([0, 2])
    assert record["value_added"].to_list() == pytest.approx(
        ((before - 1).abs() - pl.Series([0, 2])).to_list()
    )
    wape = dict(chain.table("latest/track_record").filter(metric="wape").select("model", "value").rows())
    assert wape["statistical"] < wape["published"]
