import polars as pl
import pytest

from tests.chain import LAST, WEEK, Chain, weekly_sales


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    order = (pl.col("store") == "002") & (pl.col("dept") == "toys") & (pl.col("week") == LAST - 9 * WEEK)
    sales = weekly_sales().with_columns(pl.when(order).then(5000).otherwise("sales").alias("sales"))
    chain = Chain.at(tmp_path_factory.mktemp("explain"), sales, models=["auto"])
    assert "has no published forecast" in chain.run("explain", "store=002", status=2)
    chain.run("forecast")
    (chain.folder / "sales.csv").unlink()
    return chain


def lines(output):
    return [line.split() for line in output.splitlines()]


@pytest.mark.parametrize("chosen", [{"store": "002", "dept": "toys"}, {"store": "002"}])
def test_the_drivers_of_each_week_add_up_to_the_published_forecast(chain, chosen):
    _, header, *rows = lines(chain.run("explain", *(f"{key}={value}" for key, value in chosen.items())))
    weeks = chain.table().filter(**chosen).group_by("week").agg(pl.sum("forecast")).sort("week")
    assert (header[:2], header[-1]) == (["week", "base"], "forecast")
    for (day, *drivers, total), (week, forecast) in zip(rows[:4], weeks.rows(), strict=True):
        assert (day, total) == (str(week), f"{forecast:.0f}")
        assert sum(map(float, drivers)) == pytest.approx(forecast, abs=1)


def test_what_was_cleaned_is_told_for_its_own_series_alone(chain):
    assert "2024-04-28 2024-04-28 one-off order 5,000" in " ".join(chain.run("explain", "store=002").split())
    assert "Nothing was cleaned" in chain.run("explain", "store=001")


def test_a_wrong_name_is_an_error_that_shows_the_nearest(chain):
    assert "such as 'toys'" in chain.run("explain", "dept=Toy", status=2)
    assert "store=VALUE dept=VALUE" in chain.run("explain", "shop=002", status=2)
