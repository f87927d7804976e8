import gzip
import zipfile

import polars as pl
import pytest
import xlsxwriter

from storecast.reading import limits
from tests.files import CLEAN, days, refusal, text


def test_a_gzip_file_that_unpacks_to_gigabytes_is_refused_early(tmp_path):
    assert "GB unpacked" in refusal(tmp_path, gzip.compress(b"a,2024-01-05,1\n" * 700_000) * 1000)


def test_a_zip_or_plain_file_over_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 2000)
    with zipfile.ZipFile(tmp_path / "s.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("s.csv", text(CLEAN * 20))
    assert "The limit for one file" in refusal(tmp_path, sales="s.zip")
    assert "The limit for one file" in refusal(tmp_path, CLEAN * 20)


def test_a_small_parquet_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    sales = pl.read_csv(text(CLEAN).encode()).with_row_index()
    sales.with_columns(note=pl.lit("x" * 50_000) + pl.col("index").cast(str)).write_parquet(
        tmp_path / "s.parquet", statistics=False
    )
    assert (tmp_path / "s.parquet").stat().st_size < 100_000
    assert "The limit for one file" in refusal(tmp_path, sales="s.parquet")


@pytest.mark.parametrize("name", ["sales.csv", "s.parquet"])
def test_too_many_rows_are_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_ROWS", 10)
    pl.read_csv(text(CLEAN).encode()).write_parquet(tmp_path / "s.parquet")
    assert "12 rows or more, and the limit is 10" in refusal(tmp_path, CLEAN, sales=name)


def test_a_row_number_as_key_is_refused_before_the_grid_is_made(tmp_path):
    rows = [f"{at}-{copy},{day},1" for at, day in enumerate(days("2000-01-01", 9000)) for copy in range(7)]
    assert "63,000 series × 9,000 periods is over the limit" in refusal(tmp_path, rows, absent="zero")


def test_a_cell_in_a_sheets_far_corner_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "s.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "store")
        sheet.write("XFD9000", "x")
    assert "reaches to cell XFD9000" in refusal(tmp_path, sales="s.xlsx")
