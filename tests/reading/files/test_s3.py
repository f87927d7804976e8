import gzip

from storecast.reading.files.sources import read_files
from storecast.reading.findings import Findings
from tests import bucket
from tests.files import CLEAN, assert_clean, load, refusal, text

s3 = bucket.s3


def test_files_folders_and_globs_on_s3_read_like_local_ones(tmp_path, s3):
    s3.create_bucket(Bucket="chain")
    s3.put_object(Bucket="chain", Key="weeks/1.csv", Body=text(CLEAN[:6]))
    s3.put_object(Bucket="chain", Key="weeks/_SUCCESS", Body="")
    assert len(load(tmp_path, sales="s3://chain/weeks").keys) == 1
    s3.put_object(Bucket="chain", Key="weeks/2.csv.gz", Body=gzip.compress(text(CLEAN[6:]).encode()))
    for location in ("s3://chain/weeks/", "s3://chain/weeks/*.csv*"):
        assert_clean(load(tmp_path, sales=location))
    assert list(load(tmp_path, sales="s3://chain/weeks/1.csv").inputs) == ["s3://chain/weeks/1.csv"]
    for location in ("s3://chain/week", "s3://other/sales.csv"):
        assert "no such file" in refusal(tmp_path, sales=location)


def test_a_location_finds_the_same_files_on_s3_and_on_disk(tmp_path, s3):
    found = {
        "g/202*": ["g/2023/a.csv", "g/2024.csv"],
        "g/**/a.csv": ["g/2023/a.csv"],
        "sales/year=*": ["sales/year=1/a.csv", "sales/year=2/m=1/a.csv"],
        "_exports": ["_exports/a.csv"],
        "Sales [final].csv": ["Sales [final].csv"],
        "old [1]/*.csv": ["old [1]/a.csv"],
        "*/*/_b/a.csv": ["g/2023/_b/a.csv"],
    }
    s3.create_bucket(Bucket="twin")
    s3.put_object(Bucket="twin", Key="g/2023/", Body="")
    for key in {key for keys in found.values() for key in keys} | {"g/_2025.csv", "g/2023/why.md"}:
        s3.put_object(Bucket="twin", Key=key, Body=key)
        (tmp_path / key).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / key).write_text(key)
    for location, keys in found.items():
        for root in (tmp_path, "s3://twin"):
            assert [body.decode() for _, body in read_files(f"{root}/{location}", Findings())] == keys
    assert len(list(read_files("s3://twin", Findings()))) == 6
