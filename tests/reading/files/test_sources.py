import gzip
import zipfile
import zlib

import polars as pl
import pytest

from tests.files import CLEAN, assert_clean, load, refusal, text

PLAIN = text(CLEAN).encode()


def test_gzip_and_zip_read_like_the_plain_file(tmp_path):
    assert_clean(load(tmp_path, files={"one.csv.gz": gzip.compress(PLAIN)}, sales="one.csv*"))
    with zipfile.ZipFile(tmp_path / "two.CSV.ZIP", "w") as archive:
        archive.writestr("a.csv", text(CLEAN[:6]))
        archive.writestr("b.csv", text(CLEAN[6:]))
        archive.writestr("__MACOSX/._a.csv", "\0\5")
    assert_clean(load(tmp_path, sales="two.CSV.ZIP"))


def test_an_archive_beside_its_unpacked_copy_is_skipped_with_a_note(tmp_path):
    dataset = load(tmp_path, PLAIN, {"sales.csv.gz": gzip.compress(PLAIN)}, sales="sales.csv*")
    assert_clean(dataset)
    assert "sales.csv.gz was not read" in dataset.notes[0]


@pytest.mark.parametrize("location", ["weeks", "weeks/*", "weeks/**/w*"])
def test_a_folder_or_glob_joins_files_of_any_form_and_skips_lock_files(tmp_path, location):
    folder = tmp_path / "export [2]"
    reordered = text([";".join(row.split(",")[::-1]) for row in CLEAN[4:8]], "SALES;date;store")
    files = {
        "w1.csv": CLEAN[:4],
        "old/w2.csv": reordered,
        "~$w3.xlsx": "lock",
        ".DS_Store": "\0",
        "why.md": "!",
    }
    (folder / "weeks").mkdir(parents=True)
    pl.read_csv(text(CLEAN[8:]).encode(), try_parse_dates=True).write_parquet(folder / "weeks/w3.parquet")
    dataset = load(folder, files={f"weeks/{name}": body for name, body in files.items()}, sales=location)
    assert_clean(dataset)
    assert len(dataset.inputs) == 3


def test_partition_folders_give_their_column(tmp_path):
    rows = [row[2:] for row in CLEAN]
    files = {"s/store=a/0.csv": text(rows[:6], "date,sales"), "s/store=b/0.csv": text(rows[6:], "date,sales")}
    assert_clean(load(tmp_path, files=files, sales="s"))


def test_each_file_has_the_fingerprint_of_its_bytes(tmp_path):
    expected = {str(tmp_path / "sales.csv"): f"crc32:{zlib.crc32(PLAIN):08x}"}
    assert load(tmp_path, PLAIN).inputs == expected


@pytest.mark.parametrize(
    "content", [gzip.compress(PLAIN)[:-20], b"PK\x03\x04 cut short"], ids=["gzip", "zip"]
)
def test_a_cut_off_archive_is_refused(tmp_path, content):
    assert "sales.csv: cannot be unpacked" in refusal(tmp_path, content)


def test_a_missing_file_and_a_web_address_are_refused(tmp_path):
    assert "sales.csv: no such file" in refusal(tmp_path)
    assert "only paths and s3://" in refusal(tmp_path, sales="nothing://sales.csv")
