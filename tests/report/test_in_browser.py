"""The pages in Chromium."""

import shlex
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from storecast.report.forecast.overview import Overview
from storecast.report.forecast.page import chart_page
from storecast.report.profile.page import profile_page
from tests.report.driving import ask, cells, drawn, expect, find, numbers
from tests.report.samples import AWKWARD, awkward_dataset, backtest_run, forecast_run, held, page_data
from tests.synthetic import forecast_tables, make_config, make_dataset, relabelled


@pytest.fixture(scope="module")
def weekly(tmp_path_factory):
    """A report with every part, and its forecasts as read back from Parquet."""
    folder, dataset = tmp_path_factory.mktemp("weekly"), make_dataset(stores=14, departments=3)
    dataset.sales[4, 100:110] = np.nan
    dataset.sales[7, -1] /= 2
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

    ask(page, "s999")
    expect(page.locator("#matches")).to_have_text("Nothing matches.")


def test_drill_down_goes_from_chain_to_store_to_series_and_back(visit, weekly):
    html, forecasts, _ = weekly
    page = visit(html)
    page.click("#more")
    stores = forecasts.group_by("store").agg(pl.sum("forecast")).sort("forecast", descending=True)
    expect(page.locator("#more")).to_be_hidden()
    assert cells(page, "#children", 1) == [f"store {store}" for store in stores["store"]]
    assert cells(page, "#children", 2) == [f"{total:,.0f}" for total in stores["forecast"]]

    page.click("#children >> text=store s003")
    page.click("#children >> text=dept d01")
    expect(page.locator("#title")).to_have_text("store s003 · dept d01")
    page.go_back()
    expect(page.locator("#title")).to_have_text("store s003")
    page.click("#parents >> text=Whole chain")
    page.click("#lists >> text=By dept")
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
    report, tables = forecast_run(
        relabelled(dataset, dataset.keys[keys], group=dataset.hierarchy.table["kind"]), tmp_path
    )
    page = visit(report.html)
    expect(page.locator("#title")).to_have_text("Whole chain")
    lowest = tables["totals"].filter(level="chain")["q10"].to_list()
    assert numbers(text.split(" to ")[0] for text in cells(page, "#periods", 3)) == pytest.approx(
        lowest, abs=0.5
    )
    page.click("#lists >> text=By kind")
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
    dataset = relabelled(dataset, dataset.keys.with_columns(pl.col("store").replace("s149", "z it's $(a)")))
    config = make_config(["naive"], quantiles=[], tables={"report": {"megabytes": 1}})
    report, tables = forecast_run(dataset, tmp_path, config)
    page = visit(report.html)
    page.click("#lists >> text=Left out")
    uncharted = 3171 - page_data(report.html)["charted"]
    expect(page.locator("#left-out")).to_contain_text(f"the {uncharted:,} smallest of its 3,000 series")
    find(page, "it's d19", "store z it's $(a) · dept d19")
    expect(page.locator("#charted")).to_be_hidden()
    assert shlex.split(page.text_content("#command"))[3:] == ["store=z it's $(a)", "dept=d19"]

    page = visit(chart_page(Overview(config, dataset, held(tables)), {"store": "z it's $(a)", "dept": "d19"}))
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
    page.focus("#folds select")
    page.keyboard.press("End")
    last = tables["forecasts"].filter(pl.col("as_of") == pl.col("as_of").max(), model="naive")
    sums, lines = last.group_by("date").agg(pl.sum("actual", "forecast")).sort("date"), drawn(page, "#folds")
    np.testing.assert_allclose(
        [lines["Actual"][0], lines["naive"][0]], sums["actual", "forecast"].to_numpy().T
    )
    assert drawn(page, "#importance")["Error removed"][0].tolist() == [0.75, 0.25]
    page.click(".worst:visible >> text=Total error")
    page.click(".worst:visible >> text=Total error")
    errors = numbers(cells(page, ".worst:visible", 6))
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
    page.press("#layers", "ArrowDown")
    expect(page.locator("#reading")).to_contain_text("Point at a cell")
    canvas.hover(position={"x": area["left"] + area["width"] / 2, "y": area["top"] + area["height"] / 2 + 1})
    expect(page.locator("#reading")).to_have_text(
        f"store s001 · dept d01: {np.nanmean(dataset.sales[4]):.0f}"
    )
    percentiles = cells(page, "#values .pair", 1)
    page.click("#values th >> text=Percentile")
    assert cells(page, "#values .pair", 1) == percentiles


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
        assert page.locator("main img, main script, b:text-is('dept')").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_viewer_without_scripts_shows_the_chart_and_the_tables(visit, weekly):
    page = visit(weekly[0], java_script_enabled=False)
    expect(page.locator("#explorer img")).to_be_visible()
    expect(page.locator("#moved tbody tr").last).to_be_visible()


@pytest.fixture(scope="module")
def numbered(tmp_path_factory):
    """Stores and departments that share their numbers, and stores with names. Store 12 has no department 8."""
    stores = sorted(["7", "8", "12", "112", "Zürich", "Straße & Co=1", "Dept Store Nord"])
    keys = pl.DataFrame({"Store": np.repeat(stores, 4), "Dept": ["12", "7", "72", "8"] * 7})
    dataset = relabelled(make_dataset(stores=7, departments=4, length=20), keys, group=keys["Dept"])
    dataset = dataset.take(np.flatnonzero((keys["Store"] != "12") | (keys["Dept"] != "8")))
    dataset.sales[-5, :-2] = np.nan
    folder = tmp_path_factory.mktemp("numbered")
    return [forecast_run(each, folder)[0].html for each in (dataset, dataset.take(np.arange(4, 27)))]


def test_a_query_finds_what_its_words_mean(visit, numbered):
    page = visit(numbered[0])
    meanings = {
        "Store 12 · Dept 7": ["12 7", "dept 7 store 12", "Store=12 Dept=7", "12/7", "12-7", "dep 7, sto 12"],
        "Store 7 · Dept 12": ["7 12", "dept 12 7"],
        "Store 7 · Dept 7": ["7/7"],
        "Dept 12": ["dept 12"],
        "Store Zürich": ["zurich", "ZÜR"],
        "Store Straße & Co=1 · Dept 8": ["strasse dept 8"],
        "Store Dept Store Nord": ["dept store nord"],
        "Whole chain": ["chain"],
    }
    for title, queries in meanings.items():
        for query in queries:
            ask(page, query)
            assert (query, page.locator("#matches > *").first.text_content()) == (query, title)
    ask(page, "dept 8 store 12")
    assert page.locator("#matches a").all_text_contents() == ["Store 112 · Dept 8"]


def test_the_search_box_answers_to_keys_and_to_the_mouse(visit, numbered):
    page = visit(numbered[0])
    box, matches, keys = page.locator("#search"), page.locator("#matches"), page.keyboard
    ask(page, "12 78")
    keys.press("Backspace")
    expect(box).to_have_value("12 7")
    names = matches.locator("a").all_text_contents()
    for key in ("ArrowUp", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp"):
        keys.press(key)
    expect(matches.locator("[aria-selected=true]")).to_have_text(names[1])
    keys.press("Enter")
    expect(page.locator("#title")).to_have_text(names[1])
    expect(matches).to_be_hidden()

    keys.press("ArrowDown")
    expect(matches).to_be_visible()
    keys.press("Escape")
    expect(matches).to_be_hidden()
    box.click()
    matches.locator("a").nth(2).click()
    expect(page.locator("#title")).to_have_text(names[2])
    keys.press("ArrowDown")
    keys.press("Tab")
    expect(box).not_to_be_focused()
    expect(matches).to_be_hidden()


def test_a_link_opens_the_same_series_in_a_report_with_other_series(visit, numbered):
    first, later = visit(numbered[0]), visit(numbered[1])
    file = later.url
    first.click("#attention a")
    expect(first.locator("#title")).to_have_text("Store Straße & Co=1 · Dept 8")
    links = {
        first.evaluate("location.hash"): "Store Straße & Co=1 · Dept 8",
        "#Dept=7&Store=8": "Store 8 · Dept 7",
    }
    find(first, "zurich", "Store Zürich")
    for address, title in (links | {first.evaluate("location.hash"): "Store Zürich"}).items():
        later.goto("about:blank")
        later.goto(file + address)
        expect(later.locator("#title")).to_have_text(title)
        expect(later.locator("#unknown")).to_be_hidden()
    later.goto(f"{file}#Store=112&Dept=7")
    expect(later.locator("#unknown")).to_contain_text("Store 112 · Dept 7, which is not in this file")
    expect(later.locator("#title")).to_have_text("Whole chain")


def test_back_returns_to_the_open_list_and_the_place_on_the_page(visit, weekly):
    page = visit(weekly[0])
    for control in ("text=All series", "#more", "#children >> text=Name"):
        page.click(control)
    names = cells(page, "#children", 1)
    for link in (page.locator("#children a").nth(38), page.locator("#moved a").first):
        link.scroll_into_view_if_needed()
        place = link.bounding_box()
        link.click()
        expect(page.locator("#title")).to_contain_text("dept")
        expect(page.locator("#title")).to_be_in_viewport()
        page.go_back()
        expect(page.locator("#title")).to_have_text("Whole chain")
        expect(page.locator("#children tbody tr")).to_have_count(42)
        assert cells(page, "#children", 1) == names
        assert link.bounding_box() == pytest.approx(place, abs=2)


def test_a_link_to_a_section_keeps_the_chart_and_a_link_to_the_chart_shown_leads_to_it(visit, weekly):
    page = visit(weekly[0])
    for _ in range(2):
        page.click("#attention a")
        expect(page.locator("#title")).to_have_text("store s002 · dept d01")
        expect(page.locator("#title")).to_be_in_viewport()
    for link in page.locator("nav a").all():
        link.click()
        expect(page.locator(f"{link.get_attribute('href')} h2")).to_be_in_viewport()
    page.click("#parents >> text=Whole chain")
    expect(page.locator("#title")).to_have_text("Whole chain")
    page.go_back()
    expect(page.locator("#title")).to_have_text("store s002 · dept d01")


def test_the_controls_of_the_chart_and_the_lists_work_by_keyboard_and_keep_the_focus(visit, weekly):
    page = visit(weekly[0])

    def press(selector):
        page.press(selector, "Enter")
        expect(page.locator(selector)).to_be_focused()

    press("#spans >> text=All history")
    assert len(drawn(page, "#chart")["Observed"][0]) == 136
    press("#chart .legend >> text=Observed")
    assert not page.locator("#chart canvas").evaluate(
        "(canvas) => Chart.getChart(canvas).isDatasetVisible(0)"
    )
    press("#charted > details summary")
    expect(page.locator("#periods")).to_be_visible()
    press("#lists >> text=By dept")
    for _ in range(2):
        press("#children button >> text=Name")
    assert cells(page, "#children", 1) == ["dept d02", "dept d01", "dept d00"]
    press("#moved .more")
    expect(page.locator("#moved tbody tr:visible")).to_have_count(25)


def test_a_view_names_only_the_events_of_its_regions(visit, tmp_path):
    dataset = make_dataset(region=pl.Series("state", ["BY", "BY", "HH", "HH", None, None]))
    rows = [("Fair", "BY"), ("Regatta", "HH"), ("Sale", None), ("Elsewhere", "NW")]
    events = pl.DataFrame(rows, ["name", "region"], orient="row").with_columns(
        day=dataset.last_day + timedelta(1)
    )
    page = visit(forecast_run(replace(dataset, events=events, known={}), tmp_path)[0].html)
    notes = {
        "store s000": "Fair, Sale",
        "store s001 · dept d01": "Regatta, Sale",
        "store s002": "Sale",
        "Whole chain": "Fair (BY), Regatta (HH), Sale",
    }
    for title, note in notes.items():
        find(page, title, title)
        assert cells(page, "#periods", 5)[0] == note


def test_a_backtest_shows_where_each_model_errs_and_sorts_its_folds_by_date(visit, tmp_path):
    config = make_config(["naive", "seasonal_naive"], tables={"backtest": {"count": 5}}, metric="wape")
    report, tables = backtest_run(make_dataset(), tmp_path, config)
    page = visit(report.html)
    assert "publish" not in page.text_content("#where")
    page.focus("#where select")
    for model in tables["leaderboard"]["model"]:
        scores = tables["scores_by_store"].filter(model=model, metric="wape")["value"].sort(descending=True)
        assert cells(page, ".panel:visible .pair > :first-child", 2) == [f"{score:.1%}" for score in scores]
        leads = tables["scores_by_lead"].filter(model=model, metric="wape").sort("lead")["value"]
        np.testing.assert_allclose(drawn(page, "#leads figure:first-child")[model][0], leads, atol=1e-7)
        page.keyboard.press("ArrowDown")
    folds = cells(page, "#folds", 1)
    for expected in (folds, folds[::-1]):
        page.click("#folds th >> text=Fold")
        assert cells(page, "#folds", 1) == expected
    page.click("text=Every metric")
    expect(page.locator("#leaderboard details table")).to_be_visible()
    page.emulate_media(media="print")
    expect(page.locator(".panel:visible")).to_have_count(2)


def test_on_paper_a_table_is_whole_or_says_what_it_lacks(visit, weekly):
    page = visit(weekly[0])
    expect(page.locator("#moved tbody tr:visible")).to_have_count(10)
    page.emulate_media(media="print")
    expect(page.locator("#moved tbody tr:visible")).to_have_count(25)
    expect(page.locator("#drill p:visible")).to_have_text("Another 4 are not listed.")


def test_a_store_that_is_the_second_key_still_heads_its_list_and_the_heat_map(visit, tmp_path):
    dataset = make_dataset(stores=3, departments=2)
    dataset = relabelled(dataset, dataset.keys.rename({"store": "item", "dept": "shop"}), store=1)
    page = visit(forecast_run(dataset, tmp_path)[0].html)
    find(page, "s001 d01", "item s001 · shop d01")
    expect(page.locator("#inside")).to_contain_text("shop d01: totals")
    assert "<h2>shop × item</h2>" in profile_page(make_config(), dataset)
