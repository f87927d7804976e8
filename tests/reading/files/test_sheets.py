from datetime import datetime

import polars as pl
import pytest
import xlsxwriter

from tests.files import CLEAN, FRIDAYS, HEADER, assert_clean, load, refusal, text

PLAIN = text(CLEAN)
FORMS = {
    "semicolons": PLAIN.replace(",", ";"),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "byte-order mark": "\ufeff" + PLAIN,
    "CRLF": PLAIN.replace("\n", "\r\n"),
    "bare CR": PLAIN.replace("\n", "\r"),
    "mixed line ends": PLAIN.replace("\n", "\r", 4),
    "no last line end": PLAIN.strip(),
    "title": "Sales, by store\n\nExported;2024-03-01\n" + PLAIN,
    "Excel's separator line": "sep=;\n" + PLAIN.replace(",", ";"),
    "groups above the header": "where,when,what\n" + PLAIN,
    "header case and spaces": text(CLEAN, " STORE ,Date,Sales\u00a0"),
    "line break in the header": text(CLEAN, 'store,date,"sales\n"'),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in PLAIN.splitlines()),
    "spaces before quotes": "".join('"' + line.replace(",", '", "') + '"\n' for line in PLAIN.splitlines()),
    "spaces after separators": PLAIN.replace(",", ", "),
    "trailing separators": text([row + "," for row in CLEAN]),
    "inch marks": text([f'{row},12" pizza' for row in CLEAN[:3]] + CLEAN[3:], HEADER + ",item"),
    "an unnamed index column": text([f"{at},{row}" for at, row in enumerate(CLEAN)], "," + HEADER),
}


@pytest.mark.parametrize("form", FORMS)
def test_csv_as_people_save_it_reads_like_the_clean_file(tmp_path, form):
    assert_clean(load(tmp_path, FORMS[form]))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_setting_that_the_error_names(tmp_path, encoding):
    store = "b" if encoding == "utf-16-le" else "Köln"
    content = PLAIN.replace("b,", f"{store},").encode(encoding)
    assert "encoding = " in refusal(tmp_path, content)
    assert store in load(tmp_path, content, encoding=encoding).keys["store"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "no row of data"),
        (text([*CLEAN[:4], "a,2024-02-02,1,234"]), "more fields than the header has in row 6"),
        (text([*CLEAN[:2], '"a,2024-01-19,12', *CLEAN[3:]]), "a quote in line 4 is not closed"),
        (text(CLEAN, "store,date,sale"), "no column 'sales'. Did you mean 'sale'?"),
        (text([row + ",1" for row in CLEAN], HEADER + ",sales"), "'sales' is there twice"),
        (b"PAR1 and no more", "cannot be read"),
        (b"\xd0\xcf\x11\xe0 and no more", "cannot be read"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(tmp_path, content, message):
    said = refusal(tmp_path, content)
    assert message in said
    assert "sales.csv" in said


def write_book(path, sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for at, row in enumerate(rows):
                sheet.write_row(at + 2, 1, row)


def cells(rows):
    parts = (row.split(",") for row in rows)
    return [HEADER.split(","), *([store, datetime.fromisoformat(day), int(n)] for store, day, n in parts)]


def test_a_workbook_is_read_from_every_sheet_that_has_the_columns(tmp_path):
    sheets = {"Notes": [["Read me"]], "A": [["Title"], [], *cells(CLEAN[:6])], "B": cells(CLEAN[6:])}
    write_book(tmp_path / "s.xlsx", sheets)
    assert_clean(load(tmp_path, sales="s.xlsx"))
    assert load(tmp_path, sales="s.xlsx", sheet="B").keys.rows() == [("b",)]
    assert "Set sheet to one of 'Notes', 'A', 'B'" in refusal(tmp_path, sales="s.xlsx", sheet="C")


def test_a_fault_in_a_workbook_has_the_row_number_that_excel_shows(tmp_path):
    write_book(tmp_path / "s.xlsx", {"A": [*cells(CLEAN[:5]), ["a", str(FRIDAYS[5]), "lots"]]})
    assert "(sheet 'A'): column 'sales' is not a number in row 9 ('lots')" in refusal(
        tmp_path, sales="s.xlsx"
    )


def test_a_column_of_lists_is_refused(tmp_path):
    pl.DataFrame({"store": [[1]], "date": FRIDAYS[:1], "sales": [1]}).write_parquet(tmp_path / "s.parquet")
    assert "'store' holds List(Int64) values" in refusal(tmp_path, sales="s.parquet")


@pytest.mark.parametrize(
    ("odd", "value"), [("7", 7), ("7.5", 7.5), ("7 ", 7), ("€7", 7), ("7000000000", 7e9)]
)
def test_one_odd_cell_deep_in_a_large_file_of_whole_numbers_is_read(tmp_path, odd, value):
    rows = [f"{store:05},{day},12,{'x' * 200}" for store in range(1000) for day in FRIDAYS]
    rows[4001] = rows[4001].replace(",12,", f",{odd},")
    dataset = load(tmp_path, text(rows, HEADER + ",remark"))
    assert (dataset.keys[0, 0], dataset.sales.sum()) == ("00000", 12 * 5999 + value)


@pytest.mark.parametrize("error", ["#DIV/0!", "#REF!", "#VALUE!"])
def test_a_broken_formula_is_refused_as_it_is_in_a_csv(tmp_path, error):
    with xlsxwriter.Workbook(tmp_path / "s.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([HEADER, *CLEAN]):
            sheet.write_row(at + 1, 2, row.split(","))
        sheet.write_formula("E8", "=A1", None, error)
        sheet.write_formula("E4", "=NA()", None, "#N/A")
    assert f"'sales' is not a number in row 8 ('{error}')." in refusal(tmp_path, sales="s.xlsx")


def test_barcodes_that_excel_has_rounded_are_not_summed(tmp_path):
    rows = [f"4.00638E+12{row[1:]}" for row in CLEAN]
    assert "has rounded, such as '4.00638E+12' in row 2" in refusal(tmp_path, rows, sum_to="weekly")
