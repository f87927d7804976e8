"""Public holidays, as rows of `Dataset.events`."""

import polars as pl

from storecast.data.dataset import EVENT_SCHEMA


def public_holidays(country: str, years: range) -> pl.DataFrame:
    import holidays

    calendar = holidays.country_holidays(country, years=years, language="en_US")
    rows = [(name, day, None) for day in sorted(calendar) for name in calendar.get_list(day)]
    return pl.DataFrame(rows, EVENT_SCHEMA, orient="row")
