"""Why some series' forecast is as it is, as tables for a terminal."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches

import polars as pl

from storecast.errors import InputError
from storecast.models.base import BASE
from storecast.numerics.packed import row_ranges
from storecast.output.saved_run import SavedRun
from storecast.panel.hierarchy import rows_of
from storecast.planning.drivers import REST
from storecast.report import formats
from storecast.report.figures import Table, table_of
from storecast.report.forecast.scene import driver_rank
from storecast.report.views import labels

_MOST_ROWS = 30
_DRIVER_CELLS = 16
"""The room that the drivers of one series and date take."""


def explanation(run: SavedRun, chosen: Mapping[str, str]) -> Iterator[str | Table]:
    """Sentences and tables, for the sum of the series whose keys and attributes have the `chosen` values."""
    if "drivers" not in run:
        raise InputError(
            "The published forecast was saved without its drivers. Run `storecast forecast` again."
        )
    keys, day = run.manifest.layout["keys"], run.manifest.layout["date"]
    series = _series(run["series"], chosen)

    def own(name: str) -> pl.DataFrame:
        return rows_of(run.scan(name), series[keys])

    name, forecasts = labels(pl.DataFrame([dict(chosen)]))[0], own("forecasts")
    if forecasts.is_empty():
        raise InputError(f"No series with {name} is in the published forecast.")
    count = forecasts.select(keys).n_unique()
    summed = f", summed over {count:,} series" if count > 1 else ""
    yield f"{name}: {formats.unit(run.config)} as forecast on {run.manifest.as_of}{summed}"
    drivers = pl.concat(
        _sums(rows_of(run.scan("drivers"), series[keys][rows]), day)
        for rows in row_ranges(len(series), _DRIVER_CELLS * forecasts[day].n_unique())
    )
    yield _drivers(drivers, forecasts, day)
    if BASE not in drivers["driver"] and forecasts["fallback"].null_count():
        yield f"The model {forecasts['model'][0]} has no drivers, so all is in “{REST}”. `auto` has them."
    for column, title in (("fallback", "Fallbacks"), ("reason", "Overrides")):
        if column in forecasts.columns and len(rows := forecasts.drop_nulls(column)):
            yield title
            figure = {"Forecast": pl.col("forecast")}
            if column == "reason":
                figure = {"Statistical": pl.col("statistical")} | figure
            yield _spans(rows.with_columns(pl.col(column).alias("reason")), keys, day, figure)
    if "cleaned" in run and len(cleaned := own("cleaned")):
        yield "Cleaned from the history"
        yield _spans(
            _numbered_runs(run, cleaned),
            keys,
            day,
            {"Sales": pl.col("actual"), "Cleaned to": pl.col("value")},
        )
    else:
        yield "Nothing was cleaned from the history."


def _series(series: pl.DataFrame, chosen: Mapping[str, str]) -> pl.DataFrame:
    for name, value in chosen.items():
        if value not in series[name]:
            known = {each.casefold(): each for each in series[name].drop_nulls().unique().sort()}
            near = [*get_close_matches(value.casefold(), known, n=1), *known][:1]
            hint = f" Write values as the sales do, such as {known[near[0]]!r}." if near else ""
            raise InputError(f"No series has {name}={value}.{hint}")
    return series.filter(*(series[name] == value for name, value in chosen.items()))


def _sums(drivers: pl.DataFrame, day: str) -> pl.DataFrame:
    """By driver and date, and whether any series has other than 0."""
    sums = drivers.group_by("driver", day, maintain_order=True)
    return sums.agg(pl.sum("value"), (pl.col("value") != 0).any().alias(" counts"))


def _drivers(drivers: pl.DataFrame, forecasts: pl.DataFrame, day: str) -> Table:
    days = forecasts.select(pl.col(day).unique().sort())

    def column(table: pl.DataFrame, name: str, signed: bool = False) -> list[str]:
        dated = days.join(table.group_by(day).agg(pl.sum(name)), on=day, how="left", maintain_order="left")
        sums = dated[name].fill_null(0)
        return formats.amounts([*sums, float(sums.sum())], signed)

    parts = [part for part in drivers.partition_by("driver") if part[" counts"].any()]
    parts.sort(key=lambda part: driver_rank(part["driver"][0]))
    return table_of(
        [
            (day, [*days[day].cast(pl.String), "in all"]),
            *((part["driver"][0], column(part, "value", part["driver"][0] != BASE)) for part in parts),
            ("forecast", column(forecasts, "forecast")),
        ]
    )


def _numbered_runs(run: SavedRun, cells: pl.DataFrame) -> pl.DataFrame:
    """With a number that changes wherever more than a week, or a period, lies between two cells."""
    assert run.manifest.periods
    days, longest = pl.col(run.manifest.layout["date"]), max(7, run.manifest.periods.days + 1)
    return cells.with_columns((days.diff().dt.total_days() > longest).cum_sum().fill_null(0).alias(" run"))


def _spans(cells: pl.DataFrame, keys: list[str], day: str, figures: Mapping[str, pl.Expr]) -> Table:
    """A row for each series, reason and run of dates; the latest first. A sum of unknowns is blank."""
    sums = (
        pl.when(value.is_not_null().any()).then(value.sum()).alias(f" {name}")
        for name, value in figures.items()
    )
    spans = cells.group_by(*keys, "reason", *{" run"} & {*cells.columns}).agg(
        pl.min(day).alias(" first"), pl.max(day).alias(" last"), *sums
    )
    top = spans.sort(" last", *keys, "reason", descending=[True] + [False] * (len(keys) + 1)).head(_MOST_ROWS)
    columns = [
        ("Series", labels(top[keys])),
        ("From", top[" first"].cast(pl.String).to_list()),
        ("To", top[" last"].cast(pl.String).to_list()),
        ("Reason", top["reason"].cast(pl.String).to_list()),
        *((name, formats.amounts(top[f" {name}"])) for name in figures),
    ]
    return table_of(columns, labels=4, left_out=len(spans) - len(top))
