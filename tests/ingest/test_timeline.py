from datetime import date

import numpy as np
import pytest

from tests.files import CLEAN, dates, days, load, refusal, same, text


def ones(when, store="a"):
    return [f"{store},{day},1" for day in when]


@pytest.mark.parametrize("weekday", range(7))
def test_weeks_on_any_weekday_continue_on_it(tmp_path, weekday):
    weeks = days(f"2020-12-1{weekday}", 8, 7)
    assert dates(load(tmp_path, ones(weeks[:5])), 8) == weeks


@pytest.mark.parametrize(
    "months",
    [
        ["2023-11-01", "2023-12-01", "2024-01-01", "2024-02-01", "2024-03-01"],
        ["2023-11-30", "2023-12-31", "2024-01-31", "2024-02-29", "2024-03-31"],
        ["2023-11-15", "2023-12-15", "2024-01-15", "2024-02-15", "2024-03-15"],
    ],
)
def test_months_continue_on_their_day(tmp_path, months):
    assert list(map(str, dates(load(tmp_path, ones(months[:3])), 5))) == months


def test_a_leap_day_is_a_day_like_any_other(tmp_path):
    assert dates(load(tmp_path, ones(days("2024-02-27", 4))))[2] == date(2024, 2, 29)


@pytest.mark.parametrize(("label", "week"), [("end", 1), ("start", 0)])
def test_a_holiday_falls_in_the_week_that_contains_it(tmp_path, label, week):
    dataset = load(tmp_path, ones(days("2023-12-22", 3, 7)), week_label=label, country="US")
    assert ("Christmas Day", date(2023, 12, 25), None) in dataset.events.rows()
    assert dataset.periods.containing(date(2023, 12, 25)) == week


def test_a_week_on_the_wrong_weekday_is_a_fault_not_daily_data(tmp_path):
    said = refusal(tmp_path, [*CLEAN[:-1], "b,2024-02-08,25"], absent="zero")
    assert "is not a Friday like the other weeks in row 13 ('2024-02-08')" in said


def test_fortnights_and_a_single_date_are_refused_unless_the_frequency_is_given(tmp_path):
    assert "every 2 weeks" in refusal(tmp_path, ones(days("2024-01-05", 6, 14)), absent="zero")
    assert "only the date 2024-01-05" in refusal(tmp_path, ones(["2024-01-05"]))
    assert load(tmp_path, ones(["2024-01-05"]), frequency="weekly").length == 1


@pytest.mark.parametrize("typo", ["2204-02-09", "2042-02-07", "0024-02-09", "2014-02-07", "9999-12-31"])
def test_a_mistyped_year_is_refused_with_its_row(tmp_path, typo):
    said = refusal(tmp_path, [*CLEAN[:-1], f"b,{typo},25"], absent="zero")
    assert f"far from the other dates (2024-01-05 to 2024-02-09) in row 13 ('{typo}')" in said


def test_one_row_dated_next_year_in_a_chain_is_refused(tmp_path):
    rows = [row for store in range(20) for row in ones(days("2024-01-01", 30), store)]
    assert "row 602 ('2025-01-02')" in refusal(tmp_path, [*rows, "3,2025-01-02,1"], absent="zero")


def test_a_shop_that_opens_one_month_a_year_has_no_stray_dates(tmp_path):
    rows = ones([*days("2022-12-01", 24), *days("2023-12-01", 24), *days("2024-12-01", 1)])
    assert load(tmp_path, rows, absent="zero").last_day == date(2024, 12, 1)


def test_invoice_lines_are_summed_to_whole_weeks(tmp_path):
    lines = [
        f"a,{day} {time},{n}" for day in days("2024-01-03", 21) for time, n in (("09:00", 3), ("17:00", -1))
    ]
    assert 'set sum_to = "daily"' in refusal(tmp_path, lines)
    dataset = load(tmp_path, lines, sum_to="weekly")
    same(dataset.sales, [[14, 14]])
    assert dates(dataset) == [date(2024, 1, 14), date(2024, 1, 21)]
    assert "partial first week, 2024-01-07" in dataset.notes[0]
    assert "unfinished week of 2024-01-28" in dataset.notes[1]
    assert dates(load(tmp_path, lines, sum_to="weekly", week_ends="Tuesday", week_label="start")) == days(
        "2024-01-03", 3, 7
    )


def test_days_are_summed_to_whole_months(tmp_path):
    dataset = load(tmp_path, ones(days("2024-01-01", 70)), sum_to="monthly")
    same(dataset.sales, [[31, 29]])
    assert "holds no whole month" in refusal(tmp_path, ones(days("2024-01-01", 20)), sum_to="monthly")


def test_a_week_is_whole_without_the_weekday_on_which_shops_never_open(tmp_path):
    dataset = load(tmp_path, ones(d for d in days("2024-01-08", 21) if d.weekday() < 6), sum_to="weekly")
    same(dataset.sales, [[6, 6, 6]])
    assert not dataset.notes


def test_a_day_that_was_exported_at_noon_is_left_out(tmp_path):
    lines = [f"a,{day} {time},1" for day in days("2024-01-01", 22) for time in ("11:00 AM", "6:30 PM")]
    assert load(tmp_path, lines, sum_to="daily").length == 22
    assert load(tmp_path, lines[:-1], sum_to="daily").length == 21


def test_weekly_rows_are_summed_on_their_own_weeks_and_never_to_months(tmp_path):
    dataset = load(tmp_path, CLEAN * 2, sum_to="weekly")
    assert (dates(dataset)[0], dataset.sales[0, 0]) == (date(2024, 1, 5), 20)
    assert "cannot be summed to months" in refusal(tmp_path, CLEAN, sum_to="monthly")


def test_a_summed_week_that_lacks_an_unknown_day_is_unknown(tmp_path):
    month = days("2024-01-08", 21)
    rows = ones(month) + ones((d for d in month if d.weekday() < 6 and d.day != 17), "b")
    same(load(tmp_path, rows, sum_to="weekly", absent="unknown").unknown, [[0, 0, 0], [0, 1, 0]])
    assert load(tmp_path, rows, sum_to="weekly", absent="zero").unknown is None


def test_summing_averages_numbers_and_keeps_any_holiday_or_opening(tmp_path):
    rows = [f"a,{day},1,{at},{at == 3},{at > 5}" for at, day in enumerate(days("2024-01-08", 14))]
    content = text(rows, "store,date,sales,price,feast,open")
    dataset = load(tmp_path, content, sum_to="weekly", known=["price", "feast"], holiday="feast", open="open")
    same(np.vstack([dataset.known["price"].values, dataset.known["feast"].values]), [[3, 10], [1, 0]])
    same(np.vstack([dataset.holiday, dataset.open]), [[1, 0], [1, 1]])
