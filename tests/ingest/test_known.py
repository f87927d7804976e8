import numpy as np
import pytest

from tests.files import CLEAN, HEADER, load, refusal, same, text

NAN = np.nan


def with_column(values):
    return text([f"{row},{value}" for row, value in zip(CLEAN, values, strict=False)], HEADER + ",x")


def known(folder, values, files=None, **data):
    return load(folder, with_column(values), files, known="x", **data).known["x"]


def test_flags_in_any_spelling_are_one_and_zero(tmp_path):
    column = known(tmp_path, ["TRUE", "no", "1", "False", "Yes", ""])
    assert not column.categorical
    same(column.values, [[1, 0, 1, 0, 1, NAN]])


def test_a_column_of_ticks_is_zero_where_blank(tmp_path):
    same(known(tmp_path, ["", "yes", "", "yes"]).values, [[0, 1, 0, 1]])


def test_text_is_numbered_by_first_period_so_later_rows_renumber_nothing(tmp_path):
    values = ["0", "z", "", "z", "b", "a"]
    column = known(tmp_path, values)
    assert column.categorical
    same(column.values, [[0, 1, 2, 1, 3, 4]])
    same(known(tmp_path, values[:4]).values, column.values[:, :4])


def test_a_stray_word_among_numbers_is_a_fault_unless_they_are_codes(tmp_path):
    values = ["3", "2", "tbd", "5"]
    said = refusal(tmp_path, with_column(values), known="x")
    assert "row 4 ('tbd')" in said
    assert "categorical" in said
    same(known(tmp_path, values, categorical="x").values, [[0, 1, 2, 3]])


def test_the_future_extends_columns_and_adds_series_and_levels(tmp_path):
    future = {"f.csv": text(["a,2024-01-12,stale", "a,2024-01-26,new", "c,2024-01-19,p"], "store,date,x")}
    dataset = load(tmp_path, with_column("pq"), future, known="x", future="f.csv")
    same(dataset.known["x"].values, [[0, 1, NAN, 3], [NAN, NAN, 0, NAN]])
    same(dataset.requested, [[0, 1, 0, 1], [0, 0, 1, 0]])
    same(dataset.sales, [[10, 11], [NAN, NAN]])


def test_rows_with_no_sales_yet_carry_the_coming_values(tmp_path):
    dataset = load(tmp_path, with_column([1, 2]) + "a,2024-01-19,,3\n", known="x")
    assert (dataset.length, dataset.unknown) == (2, None)
    same(dataset.known["x"].values, [[1, 2, 3]])


def test_open_is_a_flag_and_never_a_known_column(tmp_path):
    dataset = load(tmp_path, with_column(["open", "0", ""]), known="x", open="x")
    assert not dataset.known
    same(dataset.open, [[1, 0, NAN]])
    assert "is not a flag in row 3 ('maybe')" in refusal(tmp_path, with_column(["1", "maybe"]), open="x")


def test_a_holiday_column_may_hold_names(tmp_path):
    same(load(tmp_path, with_column(["0", "Easter", "", "TRUE"]), holiday="x").holiday, [[0, 1, 0, 1]])


def test_the_group_is_each_series_first_value(tmp_path):
    dataset = load(tmp_path, with_column(["", "n", "n", "a", "a", "a", "007"]), group="x")
    assert (dataset.hierarchy.group, dataset.hierarchy.table["x"].to_list()) == ("x", ["n", "007"])
    assert "changes within 1 series" in dataset.notes[0]


@pytest.mark.parametrize(("keys", "group"), [(["store"], None), (["store", "x"], "x")])
def test_the_default_group_is_the_last_of_several_keys(tmp_path, keys, group):
    assert load(tmp_path, with_column("pp"), keys=keys).hierarchy.group == group


def test_a_later_zero_changes_no_earlier_blank_among_ticks(tmp_path):
    same(known(tmp_path, ["", "1", "", "1", "0", ""]).values, [[0, 1, 0, 1, 0, NAN]])


def test_a_later_zero_changes_no_earlier_gap_in_a_list_of_promotions(tmp_path):
    listed = {"p.csv": text(["a,2024-01-12,1", "b,2024-01-13,1", "a,2024-02-02,0"], "store,date,x")}
    column = load(tmp_path, CLEAN, listed, known="x", tables=[{"path": "p.csv"}]).known["x"]
    same(column.values, [[0, 1, 0, 0, 0], [0, 0, 1, 0, NAN]])
