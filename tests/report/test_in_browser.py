"""The pages in Chromium, with the network off. Every test also fails on a console error, a dialog or a request."""

import shlex
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from storecast.report.forecast import chart_page
from storecast.report.overview import Overview
from storecast.report.profile import profile_page
from tests.browser import chromium
from tests.report.samples import AWKWARD, awkward_dataset, backtest_run, forecast_run, page_data
from tests.synthetic import forecast_tables, make_config, make_dataset

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, tmp_path):
    problems, contexts = [], []

    def open_page(html, **options):
        file = tmp_path / f"page{len(contexts)}.html"
        file.write_text(html, encoding="utf-8")
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        for event in ("console", "pageerror"):
            page.on(event, problems.append)
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(("file:", "data:")) or problems.append(sent.url))
        page.goto(file.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not problems


@pytest.fixture(scope="module")
def weekly(tmp_path_factory):
    """A report with every part, and its forecasts as read back from Parquet."""
    folder, dataset = tmp_path_factory.mktemp("weekly"), make_dataset(stores=14, departments=3)
    dataset.sales[4, 100:110] = np.nan
    config = make_config(["linear"], impute=True)
    previous = forecast_tables(dataset, config, folder, dataset.last_day - timedelta(7))["forecasts"]
    scores = [
        (model, lead, metric, 0.125 * lead, 42)
        for model in ("published", "seasonal_naive")
        for lead in (1, 2)
        for metric in ("wape", "bias", "coverage")
    ]
    report, tables = forecast_run(
        dataset,
        folder,
        config,
        previous,
        track_record=pl.DataFrame(scores, ["model", "lead", "metric", "value", "count"], orient="row"),
        track_record_by_series=dataset.keys[7].with_columns(count=8, bias=0.5, outside=0.25),
        checks=pl.DataFrame({"check": ["fresh data"], "passed": [False], "detail": ["The data is stale."]}),
    )
    tables["forecasts"].write_parquet(folder / "forecasts.parquet")
    return report.html, pl.read_parquet(folder / "forecasts.parquet"), dataset


def find(page, query, title):
    expect(page.locator("#title")).not_to_be_empty()
    page.fill("#search", query)
    page.press("#search", "Enter")
    expect(page.locator("#title")).to_have_text(title)


def drawn(page, selector):
    """Each line's name: its values and its colour."""
    script = """(canvas) => Chart.getChart(canvas).data.datasets.map(
        (line) => [line.label, line.data.map((value) => value ?? NaN), line.borderColor])"""
    lines = page.locator(f"{selector} canvas").evaluate(script)
    return {name: (np.array(values), colour) for name, values, colour in lines}


def cells(page, selector, column):
    return page.locator(f"{selector} tbody td:nth-child({column})").all_text_contents()


def numbers(texts):
    return [float(text.replace(",", "")) for text in texts]


def test_a_searched_series_shows_the_figures_in_parquet(visit, weekly):
    html, forecasts, _ = weekly
    page = visit(html)
    assert page.locator(".tile b").first.text_content() == f"{forecasts['forecast'].sum():,.0f}"

    find(page, "S011 d02", "store s011 · dept d02")
    own = forecasts.filter(store="s011", dept="d02")
    assert numbers(cells(page, "#periods", 2)) == pytest.approx(own["forecast"].to_list(), abs=0.5)
    low, high = numbers(cells(page, "#periods", 3)[0].split(" to "))
    assert (low, high) == pytest.approx(own["q10", "q90"].row(0), abs=0.5)
    assert f"Forecast {own['forecast'].sum():,.0f} over 6 weeks" in page.text_content("#summary")
    assert drawn(page, "#chart")["Forecast"][0][-6:] == pytest.approx(own["forecast"].to_list(), abs=0.5)

    page.fill("#search", "s999")
    expect(page.locator("#matches")).to_have_text("Nothing matches.")


def test_drill_down_goes_from_chain_to_store_to_series_and_back(visit, weekly):
    html, forecasts, _ = weekly
    page = visit(html)
    page.click("#more")
    stores = forecasts.group_by("store").agg(pl.sum("forecast")).sort("forecast", descending=True)
    assert cells(page, "#children", 1) == [f"store {store}" for store in stores["store"]]
    assert cells(page, "#children", 2) == [f"{total:,.0f}" for total in stores["forecast"]]

    page.click("#children >> text=store s003")
    page.click("#children >> text=dept d01")
    expect(page.locator("#title")).to_have_text("store s003 · dept d01")
    page.go_back()
    expect(page.locator("#title")).to_have_text("store s003")
    page.click("#parents >> text=Whole chain")
    page.click("text=By dept")
    page.click("#children >> text=Name")
    assert cells(page, "#children", 1) == ["dept d00", "dept d01", "dept d02"]


def test_a_gappy_series_has_observed_imputed_and_forecast_values_in_three_colours(visit, weekly):
    html, _, dataset = weekly
    page = visit(html)
    find(page, "s001 d01", "store s001 · dept d01")
    page.click("text=All history")
    lines = drawn(page, "#chart")
    assert len({lines[name][1] for name in ("Observed", "Imputed", "Forecast")}) == 3
    np.testing.assert_allclose(lines["Observed"][0][:130], dataset.sales[4], atol=0.5)
    np.testing.assert_allclose(lines["Last year"][0][130:], dataset.sales[4, 78:84], atol=0.5)
    assert np.flatnonzero(~np.isnan(lines["Imputed"][0])).tolist() == list(range(100, 110))
    promoted = ["promo" in note for note in cells(page, "#periods", 6)]
    assert promoted == (dataset.known["promo"].values[4, 130:136] == 1).tolist()


def test_a_series_that_needs_attention_leads_to_its_chart(visit, weekly):
    page = visit(weekly[0])
    expect(page.locator("main > .notice")).to_contain_text("The data is stale.")
    assert cells(page, "#record", 2) == ["12.5%", "25.0%"]
    page.click("#attention a")
    expect(page.locator("#title")).to_have_text("store s002 · dept d01")
    expect(page.locator("#title")).to_be_in_viewport()


@pytest.mark.parametrize("keys", [["store"], ["store", "dept"]])
def test_a_group_that_is_not_a_key_can_be_drilled_into(visit, tmp_path, keys):
    dataset = make_dataset(stores=4, departments=1, group=pl.Series("kind", ["big", "small", "big", None]))
    report, tables = forecast_run(replace(dataset, keys=dataset.keys[keys]), tmp_path)
    page = visit(report.html)
    expect(page.locator("#title")).to_have_text("Whole chain")
    lowest = tables["totals"].filter(level="chain")["q10"].to_list()
    assert numbers(text.split(" to ")[0] for text in cells(page, "#periods", 3)) == pytest.approx(
        lowest, abs=0.5
    )
    page.click("text=By kind")
    page.click("#children >> text=kind big")
    expect(page.locator("#title")).to_have_text("kind big")
    assert sorted(name[:10] for name in cells(page, "#children", 1)) == ["store s000", "store s002"]
    highest = tables["totals"].filter(key="big")["q90"].to_list()
    assert drawn(page, "#chart")["80% range"][0][-6:] == pytest.approx(highest, abs=0.5)


def test_closed_days_are_skipped_until_asked_for(visit, tmp_path):
    is_open = np.tile(np.arange(470) % 7 != 4, (6, 1)).astype(np.float32)
    dataset = make_dataset("daily", open=is_open)
    page = visit(forecast_run(replace(dataset, sales=dataset.sales * is_open[:, :450]), tmp_path)[0].html)
    expect(page.locator("#title")).to_have_text("Whole chain")
    assert not (drawn(page, "#chart")["Observed"][0] == 0).any()
    page.uncheck("#skip-closed")
    assert (drawn(page, "#chart")["Observed"][0] == 0).sum() == 9


def test_a_series_that_was_left_out_is_listed_with_the_command_that_charts_it(visit, tmp_path):
    dataset = make_dataset(stores=150, departments=20)
    dataset.sales[-1] /= 1000
    dataset = replace(dataset, keys=dataset.keys.with_columns(pl.col("store").replace("s149", "z it's $(a)")))
    config = make_config(["naive"], quantiles=[], tables={"report": {"megabytes": 1}})
    report, tables = forecast_run(dataset, tmp_path, config)
    page = visit(report.html)
    page.click("#lists >> text=Left out")
    uncharted = 3171 - page_data(report.html)["charted"]
    expect(page.locator("#left-out")).to_contain_text(f"the {uncharted:,} smallest of its 3,000 series")
    find(page, "it's d19", "store z it's $(a) · dept d19")
    expect(page.locator("#charted")).to_be_hidden()
    assert shlex.split(page.text_content("#command"))[3:] == ["store=z it's $(a)", "dept=d19"]

    page = visit(chart_page(Overview(config, dataset, tables), {"store": "z it's $(a)", "dept": "d19"}))
    expect(page.locator("#title")).to_have_text("store z it's $(a) · dept d19")
    np.testing.assert_allclose(drawn(page, "#chart")["Observed"][0][:26], dataset.sales[-1, -26:], rtol=1e-6)


def test_a_backtest_shows_its_scores_and_each_fold(visit, tmp_path):
    importance = pl.DataFrame(
        {"model": "naive", "feature": ["lag", "week"], "gain": [3.0, 1.0], "splits": 2.0}
    )
    report, tables = backtest_run(make_dataset(), tmp_path, importance=importance)
    page = visit(report.html)
    assert cells(page, "#leaderboard > .scroll", 2) == [
        f"{score:.3f}" for score in tables["leaderboard"]["rmsse"]
    ]
    page.select_option("#folds select", index=2)
    last = tables["forecasts"].filter(pl.col("as_of") == pl.col("as_of").max(), model="naive")
    sums, lines = last.group_by("date").agg(pl.sum("actual", "forecast")).sort("date"), drawn(page, "#folds")
    np.testing.assert_allclose(
        [lines["Actual"][0], lines["naive"][0]], sums["actual", "forecast"].to_numpy().T
    )
    assert drawn(page, "#importance")["Error removed"][0].tolist() == [0.75, 0.25]
    page.click("#worst >> text=Total error")
    page.click("#worst >> text=Total error")
    errors = numbers(cells(page, "#worst", 6))
    assert errors == sorted(errors)


def test_a_heat_map_cell_reads_out_its_rows(visit):
    dataset = make_dataset(stores=3, departments=3)
    dataset.sales[4, :30] = np.nan
    page = visit(profile_page(make_config(), dataset))
    expect(page.locator("#reading")).to_contain_text("Point at a cell")
    canvas = page.locator("#heatmap canvas")
    area = canvas.evaluate("(canvas) => Chart.getChart(canvas).chartArea")
    canvas.hover(position={"x": area["left"] + area["width"] / 2, "y": area["top"] + area["height"] / 2})
    expect(page.locator("#reading")).to_have_text("store s001 · dept d01: 100")


def test_awkward_ids_stay_text_and_every_page_fits_a_phone(visit, tmp_path):
    dataset = awkward_dataset()
    dataset.sales[0, 50] *= 100
    forecast, backtest = forecast_run(dataset, tmp_path)[0], backtest_run(dataset, tmp_path)[0]
    pages = [
        visit(html, viewport={"width": 360, "height": 700})
        for html in (forecast.html, backtest.html, profile_page(make_config(), dataset))
    ]
    for value in AWKWARD:
        find(pages[0], f"store {value}", f"store {value}")
    assert f"store {AWKWARD[-1]} · <b>dept</b> {AWKWARD[-1]}" in pages[0].text_content("#attention")
    assert set(AWKWARD) <= set(cells(pages[1], "#where", 1))
    assert f"store {AWKWARD[0]} · <b>dept</b> {AWKWARD[0]}" in cells(pages[2], "#values", 1)
    for page in pages:
        assert page.locator("main img, main script, section b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_viewer_without_scripts_shows_the_chart_and_the_tables(visit, weekly):
    page = visit(weekly[0], java_script_enabled=False)
    expect(page.locator("#explorer img")).to_be_visible()
    expect(page.locator("#moved tbody tr").last).to_be_visible()
