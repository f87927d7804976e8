import shutil
from datetime import date

import numpy as np
import polars as pl
import pytest

from storecast.output.saved_run import SavedRun
from storecast.report.backtest.page import backtest_report
from storecast.report.forecast.page import forecast_report
from tests.chain import Chain
from tests.output.test_folder import FORMAT_1
from tests.report.samples import page_data

CONFIG = """[data]
sales = "sales.csv"
keys = ["item", "shop"]
date = "day"
target = "units"
known = ["promo", "kind", "price"]
open = "open"
in_stock = "stocked"
group = "aisle"
region = "state"
country = "DE"
absent = "zero"
[forecast]
horizon = 7
models = "naive"
"""


def untidy_sales():
    days = pl.date_range(date(2024, 1, 1), date(2024, 7, 14), eager=True).to_frame("day")
    series = pl.DataFrame(
        {
            "item": list("aabb"),
            "shop": list("1212"),
            "aisle": ["x", "x", None, None],
            "state": ["BY", "HH"] * 2,
        }
    )
    rows = series.join(days, how="cross")
    draws = np.random.default_rng(0).random((6, len(rows)))
    rows = rows.with_columns(
        units=draws[0] * 9,
        promo=draws[1] < 0.3,
        kind=np.where(draws[2] < 0.1, "fair", "plain"),
        price=1 + draws[3],
    )
    return rows.with_columns(open=pl.col("day").dt.weekday() < 7, stocked=draws[4] > 0.05).filter(
        draws[5] > 0.05
    )


@pytest.mark.parametrize(
    ("command", "link", "report"),
    [("forecast", "latest", forecast_report), ("backtest", "backtest", backtest_report)],
)
def test_a_report_is_drawn_again_from_the_run_alone(tmp_path, command, link, report):
    chain = Chain.at(tmp_path, untidy_sales())
    chain.config.write_text(CONFIG)
    chain.run(command, "--as-of", "2024-06-30", "--override")
    (tmp_path / "sales.csv").unlink()
    assert report(SavedRun(chain.out / link)).html == (chain.out / link / "report.html").read_text()


@pytest.mark.parametrize("inputs", ["there", "gone", "others"])
def test_a_stored_run_with_no_history_is_charted_with_what_the_inputs_still_have(tmp_path, inputs):
    chain = Chain.at(tmp_path)
    shutil.copytree(FORMAT_1, chain.out, symlinks=True)
    if inputs == "gone":
        (tmp_path / "sales.csv").unlink()
    elif inputs == "others":
        chain.config.write_text(chain.config.read_text().replace('"store", "dept"', '"dept", "store"'))
    output = chain.run("chart", "store=001")
    data = page_data((chain.out / "chart.html").read_text())
    assert ("observed" in data["blocks"][0]) == ("none is drawn" not in output) == (inputs == "there")
    assert (data["dates"][data["history"]], data["horizon"]) == ("23 Jun 2024", "4 weeks")
