"""Where a planner's hour goes: what moved, and which series to distrust."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array, fill
from storecast.report import formats
from storecast.report.figures import Table, table_of
from storecast.report.forecast.overview import Overview
from storecast.report.views import labels

MOVERS, LISTED, DROPPED = 25, 100, 500
_EVIDENCE = 4
"""Fewer scored forecasts than this make no pattern."""
_BIAS = 0.2
_TAIL = 0.02
"""The smallest series, up to this share of the chain, miss by large shares that cost little."""
_NOISE = 0.005
"""A change that would be shown as 0.00."""


@dataclass(frozen=True)
class Concern:
    name: str
    meaning: str
    views: Array
    table: Table


def movers(overview: Overview) -> Table | None:
    """The series whose forecast changed most in amount; None if no earlier forecast overlaps this one."""
    against, first = overview.against_previous, overview.views.totals
    if np.isnan(against.change).all():
        return None
    size = fill(np.abs(against.change[first:]))
    views = first + np.argsort(-size, kind="stable")[: min(MOVERS, (size >= _NOISE).sum())]
    columns = [
        ("Series", overview.views.labels(views)),
        ("Change", formats.amounts(against.change[views], signed=True)),
        ("In percent", formats.percents(against.growth[views], signed=True)),
        ("Last forecast", formats.amounts(against.other[views])),
        ("Now", formats.amounts(against.forecast[views])),
    ]
    return table_of(columns, views=views.tolist(), links=overview.views.addresses(views))


def dropped(overview: Overview, subset: bool = False) -> Table:
    """The series that had a forecast and now have none. A run on a `subset` of the stores misses no others."""
    keys, before = overview.dataset.keys, overview.previous_table
    before = overview.tables["forecasts"].clear() if before is None else before
    if subset:
        before = before.join(keys, on=overview.dataset.hierarchy.outer, how="semi")
    sums = before.group_by(keys.columns).agg(pl.sum("forecast"))
    gone = sums.filter(overview.views.find(sums) < 0).sort(-pl.col("forecast").abs(), *keys.columns)
    top = gone.head(DROPPED)
    columns = [
        ("Series", labels(top[keys.columns])),
        ("Last forecast, in all", formats.amounts(top["forecast"])),
    ]
    return table_of(columns, left_out=len(gone) - len(top))


def concerns(overview: Overview) -> list[Concern]:
    found = [_fallbacks(overview)]
    if len(table := overview.tables.get("track_record_by_series", pl.DataFrame())):
        record = overview.located(table, ["count", "bias", "outside"]).filter(pl.col("count") >= _EVIDENCE)
        record = record.cast({"bias": pl.Float64, "outside": pl.Float64}).fill_nan(None)
        sizes = np.sort(overview.size[overview.views.totals :])
        least = sizes[np.searchsorted(sizes.cumsum(), _TAIL * sizes.sum())]
        record = record.filter(overview.size[record["view"].to_numpy()] >= least)
        found = [_biased(overview, record), _outside(overview, record), *found]
    return [concern for concern in found if len(concern.views)]


def _fallbacks(overview: Overview) -> Concern:
    fell = overview.fallbacks
    fell = fell[np.argsort(-overview.summed[0, fell["view"].to_numpy()], kind="stable")]
    meaning = "The model could not forecast these itself. Largest first."
    return _concern(overview, "Fallbacks", meaning, fell, [("Used, and why", fell["fallback"].to_list())], 2)


def _biased(overview: Overview, record: pl.DataFrame) -> Concern:
    biased = _ranked(overview, record.filter(pl.col("bias").abs() >= _BIAS), pl.col("bias").abs().clip(0, 1))
    meaning = f"Earlier forecasts were, in sum, at least {_BIAS:.0%} too high (+) or too low (−). Most at stake first."
    columns = [("Bias", formats.percents(biased["bias"], signed=True)), _scored(biased)]
    return _concern(overview, "Persistent bias", meaning, biased, columns)


def _outside(overview: Overview, record: pl.DataFrame) -> Concern:
    # Halfway from the share that should fall outside, to all of them.
    limit = 1 - formats.range_share(overview.config) / 2
    outside = _ranked(overview, record.filter(pl.col("outside") >= limit - 1e-9), pl.col("outside"))
    meaning = (
        f"At least {limit:.0%} of their actual sales fell outside the forecast range. Most at stake first."
    )
    columns = [("Outside the range", formats.percents(outside["outside"])), _scored(outside)]
    return _concern(overview, "Actuals outside the range", meaning, outside, columns)


def _scored(record: pl.DataFrame) -> tuple[str, list[str]]:
    return "Forecasts scored", formats.amounts(record["count"])


def _ranked(overview: Overview, found: pl.DataFrame, severity: pl.Expr) -> pl.DataFrame:
    sized = found.with_columns(size=overview.size[found["view"].to_numpy()])
    return sized.sort(-pl.col("size") * severity, "view")


def _concern(
    overview: Overview,
    name: str,
    meaning: str,
    found: pl.DataFrame,
    columns: Sequence[tuple[str, Sequence[str]]],
    words: int = 1,
) -> Concern:
    views = found["view"].to_numpy()
    top = views[:LISTED]
    shown = [
        ("Series", overview.views.labels(top)),
        *((title, cells[:LISTED]) for title, cells in columns),
        ("Forecast", formats.amounts(overview.summed[0, top])),
    ]
    links = overview.views.addresses(top)
    table = table_of(shown, labels=words, views=top.tolist(), links=links, left_out=len(views) - len(top))
    return Concern(name, meaning, views, table)
