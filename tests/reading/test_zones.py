from datetime import timedelta

import polars as pl
import pytest

from tests.files import dates, days, load, refusal

DAYS = days("2024-03-26", 10)


def stored(folder, zone, hours=(0,), held="UTC"):
    midnights = pl.Series(DAYS).cast(pl.Datetime)
    local = pl.concat([midnights + timedelta(hours=hour) for hour in hours]).dt.replace_time_zone(zone)
    stamps = local.dt.convert_time_zone("UTC").dt.replace_time_zone(held)
    pl.DataFrame({"store": "a", "date": stamps, "sales": 1}).write_parquet(folder / "s.parquet")
    return {"sales": "s.parquet", "sum_to": "daily"}


@pytest.mark.parametrize(
    ("zone", "hours", "held"),
    [
        ("Europe/Berlin", [0], "UTC"),
        ("Europe/Berlin", [0], None),
        ("Europe/London", [0], "UTC"),
        ("Asia/Kolkata", [0], "UTC"),
        ("Australia/Sydney", range(8, 20), "UTC"),
    ],
)
def test_times_held_in_utc_count_on_the_day_of_the_business(tmp_path, zone, hours, held):
    data = stored(tmp_path, zone, hours, held)
    assert "timezone = " in refusal(tmp_path, **data)
    dataset = load(tmp_path, timezone=zone, **data)
    assert (dates(dataset), set(dataset.sales[0])) == (DAYS, {len(hours)})


def test_utc_midnights_are_dates_in_any_zone(tmp_path):
    for zone in (None, "America/Chicago"):
        assert dates(load(tmp_path, timezone=zone, **stored(tmp_path, "UTC"))) == DAYS


def test_trading_hours_inside_the_utc_day_need_no_zone(tmp_path):
    assert dates(load(tmp_path, **stored(tmp_path, "Europe/Berlin", range(8, 20)))) == DAYS


def test_a_misspelt_zone_is_refused(tmp_path):
    assert "is not a time zone" in refusal(tmp_path, timezone="Berlin")
