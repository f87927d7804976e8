import re
from base64 import b64decode
from dataclasses import replace
from datetime import timedelta
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from storecast.engine.request import forecast_request
from storecast.report.forecast.page import forecast_report
from tests.report.samples import AWKWARD, forecast_run, page_data, raw_values, saved
from tests.synthetic import forecast_tables, make_config, make_dataset


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("frequency", ["daily", "weekly", "monthly"])
@pytest.mark.parametrize(
    "sales",
    [np.zeros((1, 8)), np.full((1, 1), 5.0), -np.ones((2, 20)), np.array([[1e12] * 9, [np.nan] * 9])],
    ids=["zeros", "one period", "negative", "huge and empty"],
)
def test_odd_sales_still_get_a_report_with_a_row_for_each_period(frequency, sales, tmp_path):
    dataset = make_dataset(frequency, stores=len(sales), departments=1, sales=sales)
    report, _ = forecast_run(dataset, tmp_path, make_config(horizon=2))
    assert len(report.table.splitlines()) == 4
    assert not raw_values(report.html)
    assert not raw_values(report.table)


def test_the_table_for_prefect_holds_the_chain_totals_and_their_ranges(tmp_path):
    report, tables = forecast_run(make_dataset(), tmp_path)
    first = tables["totals"].filter(level="chain").row(0, named=True)
    expected = f"| 29 Jun 2022 | {first['forecast']:,.0f} | {first['q10']:,.0f} to {first['q90']:,.0f} |"
    assert report.table.splitlines()[2] == expected


def test_months_are_named_without_a_day(tmp_path):
    report, _ = forecast_run(make_dataset("monthly"), tmp_path)
    assert "<h1>Sales forecast, Jan to Jun 2024</h1>" in report.html


def test_without_quantiles_no_range_is_named(tmp_path):
    report, _ = forecast_run(make_dataset(), tmp_path, make_config(quantiles=[]))
    assert "range" not in report.table
    assert "% range</dt>" not in report.html


def test_an_awkward_unit_stays_text_in_the_chart_for_prefect(tmp_path):
    config = make_config(tables={"report": {"unit": AWKWARD[0] + "\x01"}})
    report, _ = forecast_run(make_dataset(), tmp_path, config)
    svg = ElementTree.fromstring(b64decode(report.chart.removeprefix("data:image/svg+xml;base64,")))
    assert f"{AWKWARD[0]}  per week" in [node.text for node in svg]
    assert {node.tag.split("}")[1] for node in svg} == {"rect", "path", "text"}


def test_sales_after_the_as_of_date_do_not_change_the_page(tmp_path):
    dataset, config = make_dataset(), make_config()
    as_of = dataset.last_day - timedelta(70)
    tables = forecast_tables(dataset, config, tmp_path, as_of)
    changed = replace(dataset, sales=dataset.sales * np.where(np.arange(130) < 120, 1, 9))
    pages = {
        forecast_report(saved(forecast_request(config, each, as_of), tables)).html
        for each in (dataset, changed)
    }
    assert len(pages) == 1


def test_marks_names_the_columns_under_the_chart(tmp_path):
    pages = [
        forecast_run(make_dataset(), tmp_path, make_config(tables={"report": settings}))[0].html
        for settings in ({}, {"marks": ["prom"]})
    ]
    assert [page_data(html)["marks"] for html in pages] == [["promo"], []]
    assert "which is not a known column" in pages[1]


def test_a_chain_too_large_even_to_list_keeps_to_its_size_and_says_so(tmp_path):
    dataset = make_dataset(stores=400, departments=99, length=12)
    config = make_config(horizon=1, quantiles=[], tables={"report": {"megabytes": 1}})
    html = forecast_run(dataset, tmp_path, config)[0].html
    assert len(html.encode()) <= 1e6
    assert f"The {40_100 - page_data(html)['listed']:,} smallest of those" in html


def section(html, name):
    return html.split(f'<section id="{name}">')[1].split("</section>")[0]


@pytest.mark.parametrize("subset", [False, True])
def test_the_earlier_forecast_is_named_by_its_date_with_the_series_that_only_it_had(subset, tmp_path):
    dataset, config = make_dataset(), make_config()
    previous = forecast_tables(dataset, config, tmp_path, dataset.last_day - timedelta(7))["forecasts"]
    fewer = dataset.take(np.arange(3))
    tables = forecast_tables(fewer, config, tmp_path)
    run = saved(forecast_request(config, fewer), tables, stores=["s000", "s001"] * subset)
    moved = section(forecast_report(run, previous).html, "moved")
    assert "since the forecast as of 21 Jun 2022" in moved
    named = re.findall(r'<td class="words">(store [^<]*)</td><td>([^<]*)', moved.split('id="dropped"')[1])
    sums = previous.group_by("store", "dept").agg(pl.sum("forecast")).sort("store", "dept")
    gone = sums[3 : 4 if subset else 6].sort("forecast", descending=True)
    assert named == [(f"store {store} · dept {dept}", f"{total:,.0f}") for store, dept, total in gone.rows()]
