"""Why some series' forecast is as it is, as tables for a terminal."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import polars as pl
import polars.selectors as cs

from storecast.errors import InputError
from storecast.models.base import BASE
from storecast.numerics.packed import row_ranges
from storecast.output.saved_run import SavedRun
from storecast.panel.hierarchy import rows_of
from storecast.planning.drivers import REST
from storecast.reading.findings import nearest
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

    name, parts = labels(pl.DataFrame([dict(chosen)]))[0], list(_parts(run, series[keys]))
    if not (count := sum(part.count_of_series for part in parts)):
        raise InputError(f"No series with {name} is in the published forecast.")
    summed = f", summed over {count:,} series" if count > 1 else ""
    yield f"{name}: {formats.unit(run.config)} as forecast on {run.manifest.as_of}{summed}"
    totals, drivers, forecasts = (pl.concat(tables) for tables in list(zip(*parts, strict=True))[1:])
    yield _drivers(drivers, totals, day)
    if BASE not in drivers["driver"] and totals[" modelled"].any():
        yield f"The model {totals['model'][0]} has no drivers, so all is in “{REST}”. `auto` has them."
    for column, title in (("fallback", "Fallbacks"), ("reason", "Overrides")):
        if column in forecasts.columns and len(rows := forecasts.drop_nulls(column)):
            yield title
            figure = {"Forecast": pl.col("forecast")}
            if column == "reason":
                figure = {"Statistical": pl.col("statistical")} | figure
            yield _spans(rows.with_columns(pl.col(column).alias("reason")), keys, day, figure)
    if "cleaned" in run and len(cleaned := rows_of(run.scan("cleaned"), series[keys])):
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
            near = nearest(value, series[name].drop_nulls().unique().sort())
            hint = "" if near is None else f" Write values as the sales do, such as {near!r}."
            raise InputError(f"No series has {name}={value}.{hint}")
    return series.filter(*(series[name] == value for name, value in chosen.items()))


class _Part(NamedTuple):
    count_of_series: int
    totals: pl.DataFrame
    """By date."""
    drivers: pl.DataFrame
    """By driver and date, with whether any series has other than 0."""
    noted: pl.DataFrame
    """The forecasts that fell back or were overridden."""


def _parts(run: SavedRun, keys: pl.DataFrame) -> Iterator[_Part]:
    """An attribute can stand for most of a large chain."""
    day, value = run.manifest.layout["date"], pl.col("value")
    for rows in row_ranges(len(keys), _DRIVER_CELLS * run.config.forecast.horizon):
        forecasts, drivers = (rows_of(run.scan(name), keys[rows]) for name in ("forecasts", "drivers"))
        modelled = pl.col("fallback").is_null().any().alias(" modelled")
        counts = (value != 0).any().alias(" counts")
        yield _Part(
            forecasts.n_unique(keys.columns),
            forecasts.group_by(day, "model").agg(pl.sum("forecast"), modelled),
            drivers.group_by("driver", day, maintain_order=True).agg(value.sum(), counts),
            forecasts.filter(
                pl.any_horizontal(cs.by_name("fallback", "reason", require_all=False).is_not_null())
            ),
        )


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
