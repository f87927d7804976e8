"""The planner's files as Excel saves them, through the commands."""

import polars as pl
import pytest
from click.testing import CliRunner
from xlsxwriter import Workbook

from storecast.cli import main
from tests.planning.chain import chain, day, of

CONFIG = """
[data]
sales = "sales.csv"
keys = ["store", "item"]
date = "week"
target = "units"
price = "price"
known = ["deal"]
attributes = ["state"]
[forecast]
horizon = 4
models = ["median"]
[report]
enabled = false
[run]
workers = 1
"""
PLAN = '[plan]\npromotions = "promotions.xlsx"\nlifecycle = "lifecycle.xlsx"\noverrides = "overrides.xlsx"\n'


class Percent(float):
    pass


def save(path, *rows):
    """Under a title, a column in, with a blank row after each, and beside a sheet of notes."""
    with Workbook(path) as book:
        book.add_worksheet("Read me").write_string(0, 0, "Ask before changing this")
        sheet = book.add_worksheet("Plan")
        forms = {Percent: "0.0%", type(day(0)): "dd/mm/yy"}
        sheet.write_string(0, 1, "Spring plan")
        for number, row in enumerate(rows):
            for place, cell in enumerate(row):
                form = book.add_format({"num_format": forms.get(type(cell), "General")})
                sheet.write(2 + 2 * number, 1 + place, float(cell) if type(cell) is Percent else cell, form)


@pytest.fixture
def run(tmp_path):
    chain().with_columns(pl.col("store").cast(str).str.zfill(3)).write_csv(tmp_path / "sales.csv")
    (config := tmp_path / "storecast.toml").write_text(CONFIG)

    def invoke(command):
        plain = ["--no-prefect"] * (command == "forecast")
        return CliRunner().invoke(main, [command, str(config), *plain], catch_exceptions=False)

    assert PLAN in invoke("templates").output
    config.write_text(CONFIG + PLAN)
    return invoke


def test_the_empty_workbooks_can_be_used_and_are_never_replaced(run, tmp_path):
    header = pl.read_excel(tmp_path / "promotions.xlsx", drop_empty_cols=False, raise_if_empty=False).columns
    assert header == ["store", "item", "state", "start", "end", "discount", "deal", "price"]
    assert "overrides.xlsx (sheet 'Sheet1'): 0 rows" in run("check").output
    (tmp_path / "lifecycle.xlsx").write_text("mine")
    assert run("templates").output.count("Left the") == 3
    assert (tmp_path / "lifecycle.xlsx").read_text() == "mine"


def test_workbooks_are_understood_and_a_bad_row_leaves_the_published_forecast(run, tmp_path):
    save(
        tmp_path / "promotions.xlsx",
        ["Item", "Start", "End", "Discount", "Deal", "Notes"],
        ["Tea", day(0), day(13), Percent(0.25), "yes", "Leaflet"],
        ["Coffee", day(-400), day(-390), Percent(0.1), "yes"],
    )
    save(
        tmp_path / "lifecycle.xlsx",
        ["Store", "Start", "Like", "Scale"],
        [140, day(7), "store=2", Percent(0.8)],
    )
    header = ["Store", "Item", "Start", "End", "Change", "Reason"]
    save(tmp_path / "overrides.xlsx", header, [1, "milk", day(0), day(6), Percent(3), "fair"])
    said = run("check").output
    assert "2 rows, 1 of them in the past" in said
    assert "matches 4 series: deal is 1, 25% off the regular price, in 2 weeks" in said
    assert "matches 2 series: 2 are new, 2 borrow history at 80%" in said
    assert f"matches 1 series: +300%, on {day(6)}" in said
    assert run("forecast").exit_code == 0
    table = pl.read_parquet(published := tmp_path / "out/latest/forecasts.parquet")
    assert of(table, "001", "milk")[:2] == pytest.approx([200, 50], rel=0.06)
    assert of(table, 140)[:2] == pytest.approx([0, 160], rel=0.06)

    save(tmp_path / "overrides.xlsx", header, [1, "milk", day(0), day(6), 3, "fair"])
    refused = run("forecast")
    assert refused.exit_code == 2
    assert "change is not a share in row 5 (store '1', item 'milk'" in refused.output
    assert pl.read_parquet(published).equals(table)
    assert len(list((tmp_path / "out/runs").iterdir())) == 1


def test_the_gate_lets_the_planner_add_and_withdraw_large_changes(run, tmp_path):
    assert run("forecast").exit_code == 0
    save(tmp_path / "lifecycle.xlsx", ["item", "start", "replaces"], ["chai", day(0), "item=tea"])
    save(tmp_path / "overrides.xlsx", ["item", "change"], ["milk", Percent(-0.7)])
    assert run("forecast").exit_code == 0
    save(tmp_path / "lifecycle.xlsx", ["item", "start", "replaces"])
    save(tmp_path / "overrides.xlsx", ["item", "change"])
    assert run("forecast").exit_code == 0
    save(tmp_path / "overrides.xlsx", ["store", "add"], [1, 1_000_000])
    assert "The total jumps" in run("forecast").output
