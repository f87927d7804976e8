import json

import polars as pl

from tests import bucket
from tests.chain import Chain

s3 = bucket.s3


def test_the_pointer_names_a_whole_run_and_follows_a_rollback(tmp_path, s3):
    def read(key):
        return s3.get_object(Bucket="erp", Key=key.removeprefix("s3://erp/"))["Body"].read()

    def assert_current():
        latest = json.loads(read("plan/latest.json"))
        assert latest["run"] == chain.target()
        for name in ("forecasts", "totals"):
            expected = chain.table(f"latest/{name}").with_columns(run=pl.lit(chain.target()))
            assert pl.read_parquet(read(latest["tables"][name])).equals(expected)

    chain = Chain.at(tmp_path, settings="[publish]\nurl = 's3://erp/plan/'", models=["naive"])
    assert "storecast publish" in chain.run("forecast", "--workers", 1, status=1)
    s3.create_bucket(Bucket="erp")
    chain.run("publish")
    assert_current()
    chain.run("forecast", "--workers", 1)
    assert_current()
    chain.run("rollback")
    assert_current()
    s3.put_object(Bucket="erp", Key="plan/latest.json", Body="[1]")
    assert "did not make" in chain.run("publish", status=1)
    assert read("plan/latest.json") == b"[1]"
