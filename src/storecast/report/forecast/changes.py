"""What moved since the last forecast, and which series left it."""

import numpy as np
import polars as pl

from storecast.numerics.arrays import fill
from storecast.report import formats
from storecast.report.figures import Table, table_of
from storecast.report.forecast.overview import Overview
from storecast.report.views import labels

MOVERS, DROPPED = 25, 500
_NOISE = 0.005
"""A change that would be shown as 0.00."""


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
    before = overview.run.scan("forecasts").clear() if before is None else before.lazy()
    if subset:
        stores = overview.dataset.hierarchy.by(outer := overview.dataset.hierarchy.outer).labels
        before = before.join(stores.lazy(), on=outer, how="semi")
    before = before.join(overview.views.hierarchy.keys.lazy(), on=keys.columns, how="anti")
    gone = before.group_by(keys.columns).agg(pl.sum("forecast")).collect(engine="streaming")
    gone = gone.sort(-pl.col("forecast").abs(), *keys.columns)
    top = gone.head(DROPPED)
    columns = [
        ("Series", labels(top[keys.columns])),
        ("Last forecast, in all", formats.amounts(top["forecast"])),
    ]
    return table_of(columns, left_out=len(gone) - len(top))
