import numpy as np
import pytest

from tests.files import FRIDAYS, load, refusal, same, text


def column(values, separator=";"):
    rows = [
        separator.join(["a", str(day), f'"{value}"']) for day, value in zip(FRIDAYS, values, strict=False)
    ]
    return text(rows, separator.join(["store", "date", "sales"]))


@pytest.mark.parametrize(
    ("written", "values"),
    [
        (["1,5", "1,234"], [1.5, 1.234]),
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["0.125", "1.234"], [0.125, 1.234]),
        (["1\u00a0234,5", "1\u202f000", "1'234.5"], [1234.5, 1000, 1234.5]),
        (["$1,234.50", "-$5", "$-6", "($7.25)"], [1234.5, -5, -6, -7.25]),
        (["12,50 €", "EUR 3", "4 kr", "R$ 5"], [12.5, 3, 4, 5]),
        (["Fr. 1'200.–", "CHF 5.-", "3,--", "SFr. 2.50"], [1200, 5, 3, 2.5]),
        (["Rs. 1,200/-", "₹ 5", "₹1,500"], [1200, 5, 1500]),
        (["£1,200", "£987"], [1200, 987]),
        (["5-", "−6", "+7", " 8 "], [-5, -6, 7, 8]),
        (["1,23,456.5", "1.5E+03", ".5", "１２"], [123456.5, 1500, 0.5, 12]),  # noqa: RUF001
    ],
)
def test_numbers_as_people_write_them_have_their_value(tmp_path, written, values):
    same(load(tmp_path, column(written)).sales, [values])


@pytest.mark.parametrize(
    ("written", "separator"),
    [(["1,234", "7"], ";"), (["1,234", "7"], ","), (["1.234", "7"], ";"), (["1.250", "7"], ",")],
)
def test_a_mark_that_could_be_either_needs_the_setting(tmp_path, written, separator):
    content, mark = column(written, separator), written[0][1]
    said = refusal(tmp_path, content)
    assert f"row 2 ('{written[0]}')" in said
    assert 'decimal = ","' in said
    digits = int(written[0].replace(mark, ""))
    same(load(tmp_path, content, decimal=mark).sales, [[digits / 1000, 7]])
    same(load(tmp_path, content, decimal=".,".replace(mark, "")).sales, [[digits, 7]])


def test_three_decimals_in_a_comma_separated_file_are_decimals(tmp_path):
    same(load(tmp_path, column(["1.250", "7.000"], ",")).sales, [[1.25, 7]])


@pytest.mark.parametrize(
    "value", ["about 5", "inf", "1e400", "#DIV/0!", "1,2,3", "1 2", "TRUE", "2024-01-01"]
)
def test_a_word_among_the_sales_is_refused_with_its_row(tmp_path, value):
    assert f"'sales' is not a number in row 3 ({value!r})" in refusal(tmp_path, column(["1", value, "3"]))


@pytest.mark.parametrize("blank", ["", "NA", "n/a", "NaN", "#N/A"])
def test_a_blank_sale_is_unknown_even_where_absent_is_zero(tmp_path, blank):
    dataset = load(tmp_path, column(["1", blank, "3"]), absent="zero")
    same(dataset.unknown, [[False, True, False]])
    assert "row 3" in dataset.notes[0]


def test_a_dash_is_a_missing_row(tmp_path):
    dataset = load(tmp_path, column(["1", "$ -", "3", "4"]), absent="zero")
    same(dataset.sales, [[1, np.nan, 3, 4]])
    assert dataset.unknown is None


def test_a_column_that_is_all_in_doubt_is_one_problem(tmp_path):
    assert "problems" not in refusal(tmp_path, column(["1,234", "2,345"]))
