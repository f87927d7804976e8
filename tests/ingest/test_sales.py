from datetime import date

import numpy as np
import pytest

from storecast.panel.demand import actuals
from tests.files import CLEAN, HEADER, days, load, refusal, same, text


def test_a_repeated_key_and_date_shows_both_rows(tmp_path):
    assert "row 3 and row 14 (store 'a', 2024-01-12)" in refusal(tmp_path, [*CLEAN, CLEAN[1]])


@pytest.mark.parametrize("sum_to", [None, "weekly"])
def test_overlapping_files_are_never_summed(tmp_path, sum_to):
    rows = [f"a,{day},{day.day}" for day in days("2024-01-01", 21)]
    said = refusal(tmp_path, files={"w/1.csv": rows[:8], "w/2.csv": rows[7:]}, sales="w", sum_to=sum_to)
    assert "row 9 of 1.csv" in said
    assert "row 2 of 2.csv" in said


def test_files_from_two_tills_are_summed(tmp_path):
    tills = {f"t/{n}.csv": [f"a,{day},{n}" for day in days("2024-01-01", 3)] for n in (1, 2)}
    same(load(tmp_path, files=tills, sales="t", sum_to="daily").sales, [[3, 3, 3]])


def test_many_missing_rows_need_a_choice(tmp_path):
    rows = [CLEAN[0], *CLEAN[3:]]
    said = refusal(tmp_path, rows)
    assert "17% of the weeks inside series have no row, such as store 'a' on 2024-01-12" in said
    same(actuals(load(tmp_path, rows, absent="zero"), 4)[0], [10, 0, 0, 13])
    same(actuals(load(tmp_path, rows, absent="unknown"), 4)[0], [10, np.nan, np.nan, 13])


def test_a_few_missing_rows_and_a_late_start_need_none(tmp_path):
    dataset = load(tmp_path, [CLEAN[0], *CLEAN[2:], "c,2024-02-09,1"])
    assert dataset.absent == "unknown"
    assert dataset.notes[0].startswith("Inside series, weeks with no row (1)")


def test_stock_outs_are_unknown(tmp_path):
    stock = ["yes", "0", "12", "", "no", "1"] + ["1"] * 6
    content = text([f"{row},{flag}" for row, flag in zip(CLEAN, stock, strict=True)], HEADER + ",stock")
    same(load(tmp_path, content, in_stock="stock").unknown, [[0, 1, 0, 0, 1, 0], [0] * 6])


def test_excluded_ranges_are_unknown_in_every_period_they_touch(tmp_path):
    exclude = [
        [date(2023, 1, 1), date(2024, 1, 6)],
        {"first": date(2024, 2, 9), "last": date(2030, 1, 1), "where": {"store": "b"}},
    ]
    same(load(tmp_path, CLEAN, exclude=exclude).unknown, [[1, 1, 0, 0, 0, 0], [1, 1, 0, 0, 0, 1]])
    exclude[1]["where"] = {"store": [7]}
    assert "no series has store '7'" in refusal(tmp_path, CLEAN, exclude=exclude)


def test_a_day_restated_in_the_next_file_is_not_summed(tmp_path):
    rows = [f"a,{day},5" for day in days("2024-01-01", 14)]
    files = {"w/1.csv": rows[:7], "w/2.csv": ["a,2024-01-07,6", *rows[7:]]}
    assert "overlap on 2024-01-07" in refusal(tmp_path, files=files, sales="w", sum_to="weekly")
