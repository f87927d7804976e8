"""`storecast chart` and `storecast profile`."""

from datetime import date

import polars as pl
import pytest
from click.testing import CliRunner

from storecast.cli import main
from storecast.runs.spec import RunSpec, read
from storecast.runs.steps import run_plainly
from storecast.settings import load_config
from tests.report.samples import page_data

CONFIG = """[data]
sales = "sales.csv"
keys = ["Store", "Dept"]
date = "Date"
target = "Sales"
[forecast]
horizon = 2
models = ["naive"]
[run]
workers = 1
"""


@pytest.fixture
def config(tmp_path):
    rows = [
        (store, dept, f"2024-{month:02}-01", 10 + month)
        for store in ("007", "=1+1")
        for dept in ("a/b", "..")
        for month in range(1, 13)
    ]
    pl.DataFrame(rows, ["Store", "Dept", "Date", "Sales"], orient="row").write_csv(tmp_path / "sales.csv")
    (tmp_path / "storecast.toml").write_text(CONFIG)
    return tmp_path / "storecast.toml"


@pytest.fixture
def published(config):
    run_plainly(read(RunSpec("forecast", load_config(config))))
    return config


def storecast(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


@pytest.mark.parametrize(
    ("keys", "views", "stores"),
    [
        (["store==1+1", "Dept=.."], 4, ["=1+1"]),
        (["Store=007"], 4, ["007"]),
        (["Dept=a/b"], 4, ["007", "=1+1"]),
    ],
)
def test_chart_writes_the_chosen_series_and_their_totals(published, keys, views, stores):
    result = storecast("chart", published, *keys)
    page = published.parent / "out" / "chart.html"
    assert (result.exit_code, result.output) == (0, f"{page}\n")
    data = page_data(page.read_text())
    assert (data["charted"], data["keys"][0]["values"]) == (views, stores)


@pytest.mark.parametrize(
    ("keys", "message"),
    [(["Store=7"], "Store=007"), (["007"], "Store=VALUE Dept=VALUE"), (["Store=007", "Store=8"], "again")],
)
def test_chart_of_an_unknown_series_says_how_to_name_one(published, keys, message):
    result = storecast("chart", published, *keys)
    assert result.exit_code == 2
    assert message in result.output


def test_chart_before_any_forecast_says_to_run_one(config):
    result = storecast("chart", config, "Store=007")
    assert result.exit_code == 2
    assert "Run `storecast forecast` first" in result.output


def test_chart_is_the_same_after_the_inputs_and_their_config_have_changed(published):
    page = published.parent / "out" / "chart.html"
    storecast("chart", published, "Store=007")
    before = page.read_text()
    page.unlink()
    (published.parent / "sales.csv").unlink()
    published.write_text(CONFIG.replace("Dept", "Line").replace('"Sales"', '"Units"'))
    assert storecast("chart", published, "Store=007").exit_code == 0
    assert page.read_text() == before


def test_profile_needs_no_forecast(config):
    assert storecast("profile", config).exit_code == 0
    assert page_data((config.parent / "out" / "profile.html").read_text())["heatmap"]["rows"] == [
        "007",
        "=1+1",
    ]


def test_a_page_is_never_written_over_the_sales(config):
    sales = config.parent / "sales.csv"
    before = sales.read_bytes()
    assert storecast("profile", config, "--output", sales).exit_code == 2
    assert sales.read_bytes() == before


def test_after_a_second_run_on_one_date_the_chart_compares_with_the_date_before(config):
    for as_of in ([date(2024, 11, 30)], [], []):
        run_plainly(read(RunSpec("forecast", load_config(config), as_of)))
    assert storecast("chart", config, "Store=007").exit_code == 0
    assert page_data((config.parent / "out" / "chart.html").read_text())["previous"] == "30 Nov 2024"


def test_a_flag_of_days_that_are_summed_to_weeks_is_marked_and_profiled_and_a_price_is_not(config):
    days = pl.date_range(date(2024, 1, 1), date(2024, 6, 30), eager=True)
    promo = pl.int_range(pl.len()) % 21 < 2
    sales = days.to_frame("Date").with_columns(
        Store=1, Dept=1, Sales=10 + 7 * promo, Promo=promo.cast(int), Price=0.9 - 0.1 * promo
    )
    sales.write_csv(config.parent / "sales.csv")
    config.write_text(
        CONFIG.replace("[forecast]", 'sum_to = "weekly"\nknown = ["Promo", "Price"]\n[forecast]')
    )
    outcome = run_plainly(read(RunSpec("forecast", load_config(config), [date(2024, 6, 16)])))
    assert page_data(outcome.report.html)["marks"] == ["Promo"]
    assert storecast("profile", config).exit_code == 0
    page = (config.parent / "out" / "profile.html").read_text()
    assert ">Promo</td><td>9</td><td>84</td><td>70</td>" in page
