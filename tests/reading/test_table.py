import numpy as np
import polars as pl
import pytest

from tests.files import CLEAN, FRIDAYS, HEADER, SALES, assert_clean, days, load, refusal, same, text

WIDE = text([f"{s},{','.join(map(str, row))}" for s, row in zip("ab", SALES, strict=True)], "store,{}")


@pytest.mark.parametrize("pattern", ["%Y-%m-%d", "%d/%m/%Y", "%d %b %Y"])
def test_a_wide_sheet_reads_like_the_long_one(tmp_path, pattern):
    assert_clean(load(tmp_path, WIDE.format(",".join(f"{day:{pattern}}" for day in FRIDAYS))))


def test_a_wide_sheet_drops_its_totals_and_takes_blanks_as_missing_rows(tmp_path):
    rows = ["a,x,1,,3,4", "", "b,x,10,20,30,60", "Total,,11,20,33,64", "Source: till"]
    content = text(rows, "store,dept,Jan 2024,Feb 2024,Mar 2024,Total")
    dataset = load(tmp_path, content, keys=["store", "dept"], absent="zero")
    same(dataset.sales, [[1, np.nan, 3], [10, 20, 30]])
    assert dataset.unknown is None
    assert "'Total' was not read as a period" in dataset.notes[0]
    assert dataset.notes[1].endswith("row 5, row 6.")


def test_a_fault_in_a_wide_sheet_names_its_row(tmp_path):
    assert "in row 3 ('x')" in refusal(tmp_path, "store,2024-01,2024-02\na,1,2\nb,3,x\n")


@pytest.mark.parametrize(
    "name", ["007", "1E5", "NA", "null", "Köln", "a/b", "..", "=1+1", "<b>", "1.0", "Total"]
)
def test_ids_come_back_as_written(tmp_path, name):
    dataset = load(tmp_path, [f"{name}{row[1:]}" if row[0] == "a" else row for row in CLEAN])
    assert sorted(dataset.keys["store"]) == sorted([name, "b"])


def test_codes_that_turn_to_letters_after_many_rows_stay_text(tmp_path):
    stores = [*(f"{n:04}" for n in range(6000)), "A1"]
    dataset = load(tmp_path, [f"{store},{day},1" for store in stores for day in days("2024-01-01", 2)])
    assert dataset.keys["store"].to_list() == stores


def test_ids_that_differ_invisibly_are_one(tmp_path):
    names = ["Köln Süd", "Ko\u0308ln Süd", " Köln\u00a0Süd "]
    dataset = load(tmp_path, [f"{name},{day},1" for name, day in zip(names, FRIDAYS, strict=False)])
    assert dataset.keys["store"].to_list() == ["Köln Süd"]


@pytest.mark.parametrize(
    ("usual", "typed"), [("007", "7"), ("Dairy", "DAIRY"), ("12", "12.0"), ("A 1", "A1.")]
)
def test_similar_ids_are_two_series_only_if_they_share_a_date_or_the_config_says_so(tmp_path, usual, typed):
    rows = [f"{usual},{day},1" for day in FRIDAYS[:5]] + [f"{typed},{FRIDAYS[5]},1"]
    assert f"(store {typed!r})" in refusal(tmp_path, rows)
    assert len(load(tmp_path, rows, similar_ids="separate").keys) == 2
    assert "separate series" in load(tmp_path, [*rows, f"{usual},{FRIDAYS[5]},1"]).notes[0]


@pytest.mark.parametrize("kind", [pl.Int16, pl.Float64, pl.String, pl.Categorical, pl.Enum(["7", "x"])])
def test_a_frame_gives_text_keys_whatever_their_type(tmp_path, kind):
    frame = pl.DataFrame({"store": "7", "date": FRIDAYS, "sales": SALES[0]}).cast({"store": kind})
    dataset = load(tmp_path, frames={str(tmp_path / "sales.csv"): frame})
    assert dataset.keys.rows() == [("7",)]
    same(dataset.sales, SALES[:1])


def test_a_frame_is_validated_like_a_file(tmp_path):
    frame = pl.DataFrame({"store": ["a", None, "a"], "date": FRIDAYS[:3], "sales": [1.0, 2.0, np.inf]})
    said = refusal(tmp_path, frames={str(tmp_path / "sales.csv"): frame})
    assert "'store' is blank in row 2" in said
    assert "'sales' is not a number in row 3 ('inf')" in said


def test_a_column_that_clashes_with_the_outputs_works_once_renamed_as_told(tmp_path):
    content = text(CLEAN, "model,date,actual")
    assert 'rename = { "model" = "my_model" }' in refusal(tmp_path, content, keys="model", target="actual")
    dataset = load(tmp_path, content, keys="my_model", target="actual", rename={"model": "my_model"})
    assert dataset.keys.columns == ["my_model"]
    same(dataset.sales, SALES)


def test_a_constant_gives_a_key_to_a_file_without_one(tmp_path):
    content = text([row[2:] for row in CLEAN[:6]], HEADER.removeprefix("store,"))
    assert load(tmp_path, content, constants={"store": "all"}).keys.rows() == [("all",)]
