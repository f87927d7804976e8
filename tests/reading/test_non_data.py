import pytest

from tests.files import CLEAN, FRIDAYS, HEADER, assert_clean, load, refusal

EXTRAS = {
    "empty rows": ["", *CLEAN[:3], "   ", ",,", *CLEAN[3:], ",,", ""],
    "total": [*CLEAN, "Grand Total,,210"],
    "total under the date": [*CLEAN, ",Summe,210"],
    "total without a label": [*CLEAN, ",,210"],
    "total in another language": [*CLEAN, "Yhteensä,,210"],
    "subtotals": [*CLEAN[:6], "a Total,,75", *CLEAN[6:], "b Total,,135"],
    "a total for each date": [*CLEAN, *(f"Total,{day},{30 + 2 * at}" for at, day in enumerate(FRIDAYS))],
    "units": [",,EUR", *CLEAN],
    "footnote": [*CLEAN, "", "Exported on Monday"],
    "repeated header": [*CLEAN[:6], HEADER, *CLEAN[6:]],
}


@pytest.mark.parametrize("kind", EXTRAS)
def test_rows_that_are_no_data_are_left_out_and_noted(tmp_path, kind):
    dataset = load(tmp_path, EXTRAS[kind])
    assert_clean(dataset)
    assert len(dataset.notes) == (kind != "empty rows")


@pytest.mark.parametrize(
    "rows",
    [
        [*CLEAN, "b,,26"],
        [*CLEAN, ",,26"],
        [*CLEAN[:3], "a;2024-01-26;13", *CLEAN[4:]],
        [*CLEAN, ",2024-02-16,1"],
    ],
)
def test_a_sale_that_lacks_its_date_or_key_is_never_dropped(tmp_path, rows):
    assert "in row " in refusal(tmp_path, rows)
