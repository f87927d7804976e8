"""The scores of totals and of orders, against the slow and obvious way."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm

import storecast
from storecast.evaluation.order_scores import TEXTBOOK
from tests.planning.chain import KEYS, chain, day, rows, settings

POLICY = rows({"lead_days": 7, "review_days": 7, "service_level": 0.9})


@pytest.fixture(scope="module")
def sales():
    """One week of one series is unknown, inside the window of the last fold."""
    return chain().filter(
        ~((pl.col("store") == 1) & (pl.col("item") == "tea") & (pl.col("week") == day(-15)))
    )


@pytest.fixture(scope="module")
def tables(sales):
    return storecast.backtest(sales, **settings(policy=POLICY, count=3, absent="unknown"))


def test_a_level_is_scored_on_its_sums_over_the_known_cells(tables):
    known = tables["forecasts"].drop_nulls("actual").with_columns(texas=pl.col("store") == 3)
    sums = known.group_by("texas", "week").agg(pl.sum("forecast", "actual"))
    scores = dict(tables["scores_by_level"].filter(level="state", span="date")["metric", "value"].rows())
    assert scores["wape"] == pytest.approx(
        (sums["forecast"] - sums["actual"]).abs().sum() / sums["actual"].sum()
    )
    assert scores["bias"] == pytest.approx(sums["forecast"].sum() / sums["actual"].sum() - 1)
    assert 0.4 < scores["coverage"] <= 1


def test_each_rule_is_scored_on_the_levels_that_it_would_have_set(sales, tables):
    over = {"median": [], TEXTBOOK: []}
    for as_of in tables["forecasts"]["as_of"].unique():
        orders = storecast.forecast_tables(sales, as_of=as_of, **settings(policy=POLICY, absent="unknown"))[
            "orders"
        ]
        for store, item, level in orders[[*KEYS, "order_up_to"]].rows():
            own = sales.filter(store=store, item=item)
            weeks = (own["week"] - as_of).dt.total_days() // 7
            recent, ahead = (own.filter(weeks.is_between(*span))["units"] for span in ((-12, 0), (1, 2)))
            if len(ahead) == 2:
                over["median"].append(level - ahead.sum())
                over[TEXTBOOK].append(2 * recent.mean() + norm.ppf(0.9) * recent.std() * 2**0.5 - ahead.sum())
    for rule, own in over.items():
        row = tables["order_scores"].filter(model=rule).row(0, named=True)
        assert row["count"] == len(own) == 17
        assert row["reached"] == pytest.approx(np.mean(np.array(own) >= 0))
        assert row["stock"] == pytest.approx(np.maximum(own, 0).sum() / 3)
        curve = tables["service_curve"].filter(model=rule)
        assert curve["stock"].is_sorted()
        assert curve.filter(service_level=0.9)["fill_rate"].item() == pytest.approx(row["fill_rate"])
