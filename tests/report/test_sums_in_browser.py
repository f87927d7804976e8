"""The budget, the orders and their scores in Chromium."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from storecast.planning.orders.load import with_orders
from storecast.reading.reader import Reader
from tests.report.driving import expect
from tests.report.samples import AWKWARD, backtest_run, forecast_run, page_data, raw_values
from tests.synthetic import make_config, make_dataset, relabelled

FILES = {"policy": "frame://policy", "stock": "frame://stock"}


@pytest.fixture(scope="module")
def chain():
    dataset = make_dataset(stores=20, departments=2)
    dataset = relabelled(dataset, dataset.keys, region=pl.Series("region", np.repeat(AWKWARD[:2], [36, 4])))
    by = [["region"], ["region", "store"], ["dept"]]
    config = make_config(["mean"], tables={"orders": FILES, "totals": {"by": by}})
    policy = pl.DataFrame({"lead_days": [7], "review_days": [7], "service_level": [0.9]})
    stock = dataset.keys.with_columns(on_hand=pl.Series([0, 5] + [600] * 38))
    reader = Reader(dict(zip(FILES.values(), (policy, stock), strict=True)))
    return with_orders(dataset, config, reader), config


def test_the_budget_drills_down_by_mouse_and_keys_and_an_order_leads_to_its_chart(visit, chain, tmp_path):
    report, tables = forecast_run(chain[0], tmp_path, chain[1])
    assert not raw_values(report.html)
    page = visit(report.html)
    names, rollups = page.locator("#budget-table td:first-child"), tables["rollups"]
    expect(names).to_have_text(["Whole chain", *AWKWARD[:2]])
    names.get_by_role("button").first.focus()
    page.keyboard.press("Enter")
    expect(names).to_have_count(16)
    page.click("#budget-more")
    expect(names).to_have_count(19)
    page.locator("#budget-table th button").first.click()
    expect(names.nth(1)).to_have_text("s000")
    page.keyboard.press("Enter")
    expect(names.nth(1)).to_have_text("s017")
    first = rollups.filter(store="s017").row(0, named=True)
    cell = page.locator("#budget-table tbody tr").nth(1).locator("td").nth(1)
    expect(cell).to_have_text(f"{first['forecast']:,.0f}")
    page.get_by_role("button", name="80% range").last.click()
    expect(cell).to_have_text(f"{first['q10']:,.0f} to {first['q90']:,.0f}")
    page.click("#budget-trail button")
    page.click("#budget-levels >> text=By dept")
    expect(names).to_have_text(["Whole chain", "d01", "d00"])

    short = page.locator("#short tbody a")
    assert sorted(short.all_inner_texts()) == ["store s000 · dept d00", "store s000 · dept d01"]
    expect(page.locator("#largest tbody td").nth(1)).to_have_text(f"{tables['orders']['order'].max():,.0f}")
    short.first.click()
    expect(page.locator("#title")).to_contain_text("s000")


def test_a_backtest_shows_each_level_and_draws_service_against_stock(visit, chain, tmp_path):
    report, _ = backtest_run(chain[0], tmp_path, chain[1])
    assert not raw_values(report.html)
    page = visit(report.html)
    levels = page.locator("#levels table").first.locator("td:first-child")
    expect(levels).to_have_text(["chain", "region", "region, store", "dept"])
    expect(page.locator("#service td:first-child")).to_have_text(["mean", "textbook rule"])
    expect(page.locator("#service .legend").first).to_contain_text("textbook rule")


def test_a_long_level_keeps_its_largest_groups(tmp_path):
    dataset = replace(make_dataset(stores=900, departments=1, length=20), known={})
    config = make_config(["mean"], tables={"report": {"megabytes": 1}, "totals": {"calendar": "week"}})
    report, tables = forecast_run(dataset, tmp_path, config)
    level = page_data(report.html)["budget"]["levels"][1]
    assert 0 < level["left_out"] == 900 - len(level["groups"])
    assert level["groups"][0] == [tables["horizon_totals"].top_k(1, by="forecast")["store"].item()]
