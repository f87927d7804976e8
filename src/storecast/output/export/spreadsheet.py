"""Tables as files that a spreadsheet opens, with users' text kept as text."""

from pathlib import Path

import polars as pl
import polars.selectors as cs

from storecast.errors import InputError
from storecast.output.long_tables import batches, height

FORMATS = ("xlsx", "csv")
XLSX_ROWS = 1_048_575
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_SIGNED_NUMBER = r"^[+-]\d+(\.\d+)?$"


def best_format(table: pl.LazyFrame) -> str:
    return "xlsx" if height(table) <= XLSX_ROWS else "csv"


def write_table(table: pl.LazyFrame, name: str, kind: str, path: Path, *, raw: bool = False) -> None:
    """`kind` is one of `FORMATS`, and `name` is what an error calls the table."""
    if kind == "csv":
        _write_csv(table, path, raw)
    elif best_format(table) == "xlsx":
        _write_xlsx(table, path)
    else:
        raise InputError(
            f"{name} has {height(table):,} rows, and a sheet holds {XLSX_ROWS:,}. Export it as .csv."
        )


def _write_csv(table: pl.LazyFrame, path: Path, raw: bool) -> None:
    """Unless `raw`, text is quoted, and text that a spreadsheet would run as a formula is led by an apostrophe."""
    # Without the mark, Excel reads the file in the machine's own code page.
    foreign = pl.any_horizontal(False, cs.string().str.contains(r"[^\x00-\x7f]")).any()
    marked = not raw and table.select(foreign).collect(engine="streaming").item()
    with path.open("wb") as file:
        for number, batch in enumerate(batches(table)):
            if not raw:
                batch = batch.with_columns(_inert(cs.string()).name.keep())
                batch.columns = pl.select(_inert(pl.lit(pl.Series(batch.columns)))).to_series().to_list()
            batch.write_csv(
                file,
                include_header=not number,
                include_bom=marked and not number,
                quote_style="necessary" if raw else "non_numeric",
                float_scientific=False,
            )


def _write_xlsx(table: pl.LazyFrame, path: Path) -> None:
    """Each cell is written by its type: xlsxwriter's general `write` takes some text for formulas or links."""
    from xlsxwriter import Workbook

    schema = table.collect_schema()
    with Workbook(path, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        text, day = book.add_format({"num_format": "@"}), book.add_format({"num_format": "yyyy-mm-dd"})
        by_type = {
            pl.String: (sheet.write_string, text),
            pl.Date: (sheet.write_datetime, day),
            pl.Boolean: (sheet.write_boolean, None),
        }
        writers = [by_type.get(kind.base_type(), (sheet.write_number, None)) for kind in schema.dtypes()]
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(schema) - 1, 14)
        for column, name in enumerate(schema):
            sheet.write_string(0, column, name)
        for row, values in enumerate((row for batch in batches(table) for row in batch.iter_rows()), 1):
            for column, (value, (write, style)) in enumerate(zip(values, writers, strict=True)):
                if value is not None:
                    write(row, column, value, style)


def _inert(text: pl.Expr) -> pl.Expr:
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_SIGNED_NUMBER)
    return pl.when(runs).then(text.str.replace("^", "'")).otherwise(text)
