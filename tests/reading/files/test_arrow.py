from datetime import timedelta, timezone
from decimal import Decimal

import pandas as pd
import polars as pl
import pytest

from tests.files import CLEAN, assert_clean, dates, load, refusal, text

FRAME = pl.read_csv(text(CLEAN).encode(), try_parse_dates=True)
INDIA = timezone(timedelta(hours=5.5))


def test_decimal_ids_come_back_without_their_zeros(tmp_path):
    ids = pl.Series([Decimal(10)] * 6 + [Decimal("2.5")] * 6, dtype=pl.Decimal(38, 10))
    FRAME.with_columns(store=ids).write_parquet(tmp_path / "s.parquet")
    assert load(tmp_path, sales="s.parquet").keys["store"].to_list() == ["10", "2.5"]


@pytest.mark.parametrize(
    "change",
    [
        lambda days: {"date": days.dt.tz_localize(INDIA)},
        lambda days: {"loaded": days.dt.tz_localize(INDIA), "quarter": days.dt.to_period("Q")},
        lambda days: {"date": days.dt.to_period("W-FRI")},
    ],
)
def test_offsets_and_periods_read_as_their_days(tmp_path, change):
    frame = FRAME.to_pandas()
    frame.assign(**change(frame["date"])).to_parquet(tmp_path / "s.parquet")
    assert_clean(load(tmp_path, sales="s.parquet"))


def test_monthly_periods_are_dated_on_the_first(tmp_path):
    months = pd.period_range("2024-01", periods=5, freq="M")
    pd.DataFrame({"store": "a", "date": months, "sales": 1}).to_parquet(tmp_path / "s.parquet")
    assert str(dates(load(tmp_path, sales="s.parquet"))[-1]) == "2024-05-01"


def test_parts_without_an_extension_are_found_and_the_null_partition_is_no_store(tmp_path):
    def write(store, rows, name):
        (tmp_path / f"s/store={store}").mkdir(parents=True)
        rows.drop("store").write_parquet(tmp_path / f"s/store={store}/{name}")

    write("a", FRAME[:6], "000000_0")
    write("b", FRAME[6:], "data")
    assert_clean(load(tmp_path, files={"s/README": "Sales", "s/_SUCCESS": ""}, sales="s"))
    write("__HIVE_DEFAULT_PARTITION__", FRAME[:6], "000000_0")
    assert "'store' is blank" in refusal(tmp_path, sales="s")
