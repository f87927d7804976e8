"""A chain that comes in many parts gets the pages that it would get in one."""

import re
import shutil

import numpy as np
import polars as pl
import pytest

from storecast.ingest.load import load_dataset
from storecast.numerics import packed
from storecast.output.history import history_tables
from storecast.output.saved_run import SavedRun, write_tables
from storecast.report.backtest.page import backtest_report
from storecast.report.flags import drawn_flags
from storecast.report.forecast.page import forecast_report
from storecast.settings import load_config
from tests.chain import LAST, WEEK, Chain
from tests.report.driving import expect
from tests.report.samples import page_data, unpacked

CONFIG = """[data]
sales = "sales.csv"
keys = ["store", "item"]
date = "week"
target = "units"
known = ["promo", "kind", "price"]
price = "price"
open = "open"
in_stock = "stocked"
group = "aisle"
country = "DE"
absent = "zero"
[forecast]
horizon = 4
models = "auto"
[plan]
overrides = "overrides.csv"
"""


def eventful_sales():
    """Five stores of twelve items. One store's feed is down for a while, and single series have their own news."""
    weeks = pl.date_range(LAST - 115 * WEEK, LAST + 4 * WEEK, "1w", eager=True).to_frame("week")
    stores, items = pl.DataFrame({"store": list("12345")}), pl.DataFrame({"item": list("abcdefghijkl")})
    rows = stores.join(items, how="cross").join(weeks, how="cross")
    draws = np.random.default_rng(0).random((6, 60, 120))
    units, price = np.round((1 + draws[0]) * np.arange(20, 80)[:, None]), 2 + draws[3] / 10
    units[3, -9:] = units[50, -8:] = 0
    units[14:19, -8:] *= 4
    units[40, -12] = 9000
    price[33, -2] = 0.1
    absent = draws[5] < 0.02
    absent[24:36, 90:94] = absent[57, :-7] = True
    return rows.with_columns(
        units=units.ravel(),
        aisle=pl.col("item") < "e",
        promo=draws[1].ravel() < 0.2,
        kind=np.where(draws[2] < np.linspace(0, 0.7, 60)[:, None], "fair", "plain").ravel(),
        price=price.ravel(),
        open=(pl.col("store") != "5") | (pl.col("week") != LAST - 20 * WEEK),
        stocked=draws[4].ravel() > 0.01,
    ).filter(~absent.ravel())


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    chain = Chain.at(tmp_path_factory.mktemp("parts"), eventful_sales())
    chain.config.write_text(CONFIG)
    (chain.folder / "overrides.csv").write_text(
        "store,item,start,end,change,reason\n4,c,2024-06-17,2024-07-14,50%,fair\n"
    )
    chain.run("forecast", "--as-of", LAST - 2 * WEEK, "--override")
    chain.run("forecast", "--as-of", LAST, "--override")
    return chain


@pytest.fixture
def split(monkeypatch):
    def from_now_on():
        monkeypatch.setattr(packed, "PART_CELLS", 2000)
        monkeypatch.setattr(packed.Packed, "__array__", lambda *_: pytest.fail("unpacked whole"))

    return from_now_on


def assert_alike(found, expected):
    """A total that is summed in another order may round the other way."""
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        found, expected = [found[name] for name in expected], list(expected.values())
    if isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_alike(*pair)
    elif isinstance(expected, np.ndarray | float):
        np.testing.assert_allclose(found, expected, rtol=1e-6, atol=0.011)
    else:
        assert found == expected


def assert_same_page(found, expected):
    assert_alike(*(unpacked(page_data(html)) for html in (found, expected)))
    words, expected = (
        re.sub(r"<script.*?</script>", "", html, flags=re.DOTALL) for html in (found, expected)
    )
    assert words == expected


def report(chain, dataset=None):
    """By default from the saved history, which has no prices."""
    first, last = map(SavedRun, sorted((chain.out / "runs").glob("*-forecast")))
    last.dataset = dataset or last.dataset
    return forecast_report(last, first.scan("forecasts")).html


def test_the_forecast_report_is_the_same(chain, split):
    dataset = load_dataset(load_config(chain.config).data)
    whole = report(chain, dataset)
    assert all(cause in whole for cause in ("Gone quiet", "Odd price", "Large cleaning", "is a fallback"))
    assert {"previous", "cleaned", "notes", "statistical"} <= page_data(whole)["blocks"][0].keys()
    split()
    assert_same_page(report(chain, dataset), whole)


def test_a_driver_that_is_left_out_where_it_is_zero_changes_nothing(chain, split, tmp_path):
    whole, explained = report(chain), chain.run("explain", "item=c")
    shutil.copytree(chain.out, tmp_path / "out", symlinks=True)
    copy = Chain.at(tmp_path)
    copy.config.write_text(CONFIG)
    drivers = chain.table("latest/drivers")
    kept = (pl.col("driver") != "overrides") | (pl.col("value") != 0)
    drivers.filter(kept).write_parquet(copy.out / "latest" / "drivers.parquet")
    split()
    assert_same_page(report(copy), whole)
    assert copy.run("explain", "item=c") == explained


def test_the_saved_history_is_the_same(chain, split, tmp_path):
    split()
    run = SavedRun(chain.out / "latest")
    assert isinstance(run.dataset.sales, packed.Packed)
    write_tables(history_tables(run.dataset, run.manifest, drawn_flags(run.config, run.dataset)), tmp_path)
    again = SavedRun(tmp_path)
    assert again["history"].equals(run["history"])
    assert again["flags"].sort(pl.all()).equals(run["flags"].sort(pl.all()))


@pytest.mark.parametrize("keys", [("store=3", "item=b"), ("item=c",)])
def test_a_chart_is_the_same(chain, split, keys):
    def page():
        chain.run("chart", *keys)
        return (chain.out / "chart.html").read_text()

    whole = page()
    split()
    assert_same_page(page(), whole)


@pytest.mark.parametrize("keys", [("store=3", "item=b"), ("item=c",), ("aisle=true",)])
def test_a_chart_of_a_very_large_chain_lacks_only_the_chains_total(chain, split, monkeypatch, visit, keys):
    def views():
        chain.run("chart", *keys)
        data = unpacked(page_data(html := (chain.out / "chart.html").read_text()))
        [block], count = data["blocks"], data["charted"]
        return html, {
            name: block[name].reshape(count, -1) for name in ("observed", "forecast", "high", "previous")
        }

    whole = views()[1]
    split()
    monkeypatch.setattr("storecast.report.forecast.page._PARTS_CHARTED_WHOLE", 1)
    html, found = views()
    chained = len(whole["observed"]) - len(found["observed"])
    assert_alike(found, {name: lines[chained:] for name, lines in whole.items()})
    assert chained == 1
    expect(visit(html).locator("#title")).to_have_text(" · ".join(keys).replace("=", " "))
    assert "No series with store=9" in chain.run("chart", "store=9", status=2)


def test_the_profile_is_the_same_but_for_the_shapes_which_come_from_a_sample(chain, split):
    def page():
        chain.run("profile")
        html = (chain.out / "profile.html").read_text()
        return re.sub('<section id="shapes">.*?</section>', "", html, flags=re.DOTALL), "a sample of" in html

    whole, sampled = page()
    split()
    parts, sampled_now = page()
    assert_same_page(parts, whole)
    assert (sampled, sampled_now) == (False, True)


def test_the_backtest_report_is_the_same(chain, split):
    chain.run("backtest", "--models", "naive", "--override")
    split()
    assert (
        backtest_report(SavedRun(chain.out / "backtest")).html
        == (chain.out / "backtest/report.html").read_text()
    )
