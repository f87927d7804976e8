"""Dates in parts or as numbers, a column a series, and totals with no label."""

from datetime import date

import polars as pl
import pytest

from tests.files import CLEAN, FRIDAYS, SALES, assert_clean, dates, load, refusal, same, text

ONE = {"keys": "series", "constants": {"series": "all"}}
BY_STORE = [f"{day},{a},{b},{at - 2}" for at, (day, a, b) in enumerate(zip(FRIDAYS, *SALES, strict=True))]


def rows(written):
    return [f"{row[0]},{written(FRIDAYS[at % 6], at % 6 + 1)},{row[-2:]}" for at, row in enumerate(CLEAN)]


@pytest.mark.parametrize("month", ["%m", "%b"])
def test_year_month_and_day_in_columns_of_their_own_are_a_date(tmp_path, month):
    content = text([*rows(lambda day, _: f"{day:%Y,{month},%d}"), "Total,,,,210"], "store,Y,M,D,sales")
    assert_clean(load(tmp_path, content, date_parts={"year": "y", "month": "m", "day": "d"}))


@pytest.mark.parametrize(
    ("unit", "written", "last"),
    [("month", "{}.0", "2024-06-01"), ("week", "{}", "2024-02-11"), ("week", "W0{}", "2024-02-11")],
)
def test_a_year_with_a_month_or_week_dates_the_sales_and_the_future(tmp_path, unit, written, last):
    content = text(rows(lambda _, n: f"2024,{written.format(n)}"), "store,year,part,sales")
    parts = {"year": "year", unit: "part"}
    plan = {"plan.csv": "store,year,part\na,2024,8\n"}
    dataset = load(tmp_path, content, plan, date_parts=parts, future="plan.csv")
    same(dataset.sales, SALES)
    assert str(dates(dataset)[-1]) == last
    assert dataset.requested[0, 7]
    assert "not a date in row 14" in refusal(tmp_path, content + "a,2024,54,1\n", date_parts=parts)


def test_numbered_periods_are_dated_from_the_first(tmp_path):
    assert_clean(load(tmp_path, rows(lambda _, n: n), period_one={"week": FRIDAYS[0]}))
    wide = "store," + ",".join(f"w_{n}" for n in range(1, 7)) + "\na,10,11,12,13,14,15\nb,20,21,22,23,24,25\n"
    assert_clean(load(tmp_path, wide, period_one={"week": FRIDAYS[0]}))
    months = load(tmp_path, rows(lambda _, n: n + 1), period_one={"month": date(2023, 11, 30)})
    assert dates(months)[:3] == [date(2023, 12, 31), date(2024, 1, 31), date(2024, 2, 29)]


def test_each_listed_column_is_a_series_and_the_others_may_be_known(tmp_path):
    content = text([*BY_STORE, ",75,135,"], "date,a,B,frost")
    dataset = load(tmp_path, content, series_columns=["a", "b"], known="frost")
    assert_clean(dataset)
    same(dataset.known["frost"].values[:, :6], [range(-2, 4)] * 2)
    assert "no column 'c'" in refusal(tmp_path, content, series_columns=["a", "c"])


def test_a_table_in_a_database_may_have_these_layouts_too(tmp_path, warehouse):
    warehouse.put("s", pl.DataFrame({"y": 2024, "m": range(1, 7), "a": SALES[0], "b": SALES[1]}))
    layout = {"date_parts": {"year": "y", "month": "m"}, "series_columns": ["a", "b"]}
    same(load(tmp_path, sales={"url": warehouse.url, "table": "s"}, **layout).sales, SALES)


def test_a_last_row_without_a_date_is_left_out_only_if_it_is_the_sum(tmp_path):
    content = text([row[2:] for row in CLEAN[:6]], "date,sales")
    dataset = load(
        tmp_path, content.replace("sales\n", "sales\n\n").replace("11\n", "11\n,\n") + ",75\n", **ONE
    )
    same(dataset.sales, SALES[:1])
    assert "totals or remarks: row 10" in dataset.notes[0]
    assert "not a date in row 8" in refusal(tmp_path, content + ",74\n", **ONE)


def test_dotted_dates_are_day_first(tmp_path):
    months = load(tmp_path, [f"a,01.{month:02}.2023,1" for month in range(1, 13)])
    assert dates(months)[1] == date(2023, 2, 1)
    assert_clean(load(tmp_path, rows(lambda day, _: f"{day:%y.%m.%d}")))
    american = rows(lambda day, _: f"{day:%m.%d.%Y}")
    assert "date_format" in refusal(tmp_path, american)
    assert_clean(load(tmp_path, american, date_format="%m.%d.%Y"))
