"""Tables as files that a spreadsheet opens, with users' text kept as text."""

from pathlib import Path

import polars as pl
import polars.selectors as cs

XLSX_ROWS = 1_048_575
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_SIGNED_NUMBER = r"^[+-]\d+(\.\d+)?$"


def write_csv(table: pl.DataFrame, path: Path, *, raw: bool) -> None:
    """Unless `raw`, text is quoted, and text that a spreadsheet would run as a formula is led by an apostrophe."""
    if not raw:
        header = pl.select(_inert(pl.lit(pl.Series(table.columns)))).to_series()
        table = table.with_columns(_inert(cs.string()).name.keep())
        table.columns = header.to_list()
    # Without the mark, Excel reads the file in the machine's own code page.
    marked = (
        not raw
        and table.select(pl.any_horizontal(False, cs.string().str.contains(r"[^\x00-\x7f]")).any()).item()
    )
    table.write_csv(
        path, quote_style="necessary" if raw else "non_numeric", include_bom=marked, float_scientific=False
    )


def write_xlsx(table: pl.DataFrame, path: Path) -> None:
    """Each cell is written by its type: xlsxwriter's general `write` takes some text for formulas or links."""
    from xlsxwriter import Workbook

    with Workbook(path, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        text, day = book.add_format({"num_format": "@"}), book.add_format({"num_format": "yyyy-mm-dd"})
        by_type = {
            pl.String: (sheet.write_string, text),
            pl.Date: (sheet.write_datetime, day),
            pl.Boolean: (sheet.write_boolean, None),
        }
        writers = [by_type.get(kind.base_type(), (sheet.write_number, None)) for kind in table.dtypes]
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, table.width - 1, 14)
        for column, name in enumerate(table.columns):
            sheet.write_string(0, column, name)
        for row, values in enumerate(table.iter_rows(), 1):
            for column, (value, (write, style)) in enumerate(zip(values, writers, strict=True)):
                if value is not None:
                    write(row, column, value, style)


def _inert(text: pl.Expr) -> pl.Expr:
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_SIGNED_NUMBER)
    return pl.when(runs).then(text.str.replace("^", "'")).otherwise(text)
