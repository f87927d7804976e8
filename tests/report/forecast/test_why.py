"""Drivers, overrides, cleaning and the attention list, from the planner's files to the page in Chromium."""

import numpy as np
import polars as pl
import pytest

from tests.chain import LAST, WEEK, Chain, weekly_sales
from tests.report.driving import cells, drawn, expect, find, numbers

REASON = "<img src=x onerror=alert(1)> fair"


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """Two runs, a fortnight apart. Store 002's toys have an order and a needless override; store 004 goes quiet."""
    toys = (pl.col("store") == "002") & (pl.col("dept") == "toys")
    sales = weekly_sales().with_columns(
        sales=pl.when(toys & (pl.col("week") == LAST - 9 * WEEK)).then(5000).otherwise("sales")
    )
    food = (pl.col("dept") == "food") & (pl.col("store") != "001") & (pl.col("week") > LAST - 2 * WEEK)
    sales = sales.with_columns(sales=pl.when(food).then(0).otherwise("sales"))
    chain = Chain.at(tmp_path_factory.mktemp("why"), sales, '[plan]\noverrides = "overrides.csv"\n', ["auto"])
    (chain.folder / "overrides.csv").write_text(
        f"store,dept,start,end,change,reason,who\n002,toys,2024-06-17,2024-07-14,50%,{REASON},Ana\n"
    )
    chain.run("forecast", "--as-of", LAST - 2 * WEEK)
    chain.run("forecast", "--override")
    return chain


@pytest.fixture
def page(visit, chain):
    return visit((chain.out / "latest" / "report.html").read_text(encoding="utf-8"))


def test_a_series_shows_its_drivers_its_override_and_what_was_cleaned(page, chain):
    find(page, "002 toys", "store 002 · dept toys")
    own = chain.table().filter(store="002", dept="toys")
    change = (own["forecast"] - own["statistical"]).to_numpy()
    assert (change > 0).tolist() == [True, True, False, False]
    assert drawn(page, "#drivers")["overrides"][0] == pytest.approx(change, abs=0.5)
    lines = drawn(page, "#chart")
    assert lines["Before overrides"][0][-4:] == pytest.approx(own["statistical"].to_numpy(), abs=0.6)
    [cleaned] = np.flatnonzero(~np.isnan(lines["As cleaned"][0]))
    assert (lines["Observed"][0][cleaned], lines["As cleaned"][0][cleaned] < 500) == (5000, True)
    expect(page.locator("#reasons")).to_have_text(f"Override: {REASON}")

    page.press("#why summary", "Enter")
    expect(page.locator("#driver-periods table")).to_be_visible()
    *drivers, total = numbers(
        page.locator("#driver-periods tbody tr").first.locator("td").all_text_contents()[1:]
    )
    assert sum(drivers) == pytest.approx(total, abs=2)

    page.click("#parents >> text=store 002")
    expect(page.locator("#title")).to_have_text("store 002")
    assert drawn(page, "#drivers")["overrides"][0] == pytest.approx(change, abs=0.5)
    find(page, "001 toys", "store 001 · dept toys")
    assert not {"Before overrides", "As cleaned"} & drawn(page, "#chart").keys()


def test_the_page_says_that_a_needless_override_hurt(page):
    expect(page.locator("#overrides > p")).to_contain_text("overrides have hurt")
    assert [cells(page, "#overrides", column) for column in (1, 2, 6)] == [[REASON], ["Ana"], ["2"]]
    assert "Before overrides" in drawn(page, "#record")


def test_an_item_that_series_share_leads_to_their_total_and_to_each(page):
    item = page.locator(".items > li", has_text="Gone quiet")
    item.locator("a").first.click()
    expect(page.locator("#title")).to_have_text("dept food")
    item.locator("summary").click()
    item.locator("details a").first.click()
    expect(page.locator("#title")).to_have_text("store 004 · dept food")


def test_explain_names_the_override(chain):
    assert f"2024-07-07  2024-07-14  {REASON}" in chain.run("explain", "store=002")
