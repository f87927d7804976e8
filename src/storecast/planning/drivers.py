"""A forecast as the sum of its drivers."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from storecast.engine.series_state import SeriesState
from storecast.models.base import BASE
from storecast.numerics.arrays import Array, fill
from storecast.panel.cut import Status

OVERRIDES, REST = "overrides", "the rest"
_OWN = (BASE, "season", "weekday", "holidays")
_DIGITS = 4
"""A driver is kept to this many digits of its series' base, to save room. The rest takes up the difference."""


def drivers_table(
    labels: pl.DataFrame,
    forecasts: pl.DataFrame,
    drivers: Mapping[str, Array],
    cells: Array,
    state: SeriesState,
) -> pl.DataFrame:
    """Each row of `forecasts` once for each driver that is anywhere other than 0, and for the rest.

    `labels` are the keys and dates of the `cells`. `drivers` are the model's, and count only where it was used.
    Both are [series, horizon]. The drivers share one copy of the labels in memory.
    """
    final = forecasts["forecast"].to_numpy()
    statistical = forecasts["statistical"].to_numpy()
    counted = ((state.open & (state.status == Status.MODELLED)[:, None]) * state.on_sale)[cells]
    values = {}
    if drivers:
        size = np.abs(fill(drivers[BASE])).max(axis=1, keepdims=True).clip(1e-3).astype(float)
        scale = 10 ** np.maximum(_DIGITS - 1 - np.floor(np.log10(size)), 0)
        for name in sorted(drivers, key=lambda name: (*_OWN, name).index(name)):
            rounded = np.round(np.nan_to_num(drivers[name], posinf=0, neginf=0) * scale) / scale
            values[_shown(name, drivers)] = rounded[cells] * counted
    rest = statistical - sum(values.values())
    values = {name: own for name, own in (values | {OVERRIDES: final - statistical}).items() if own.any()}
    parts = (
        labels.with_columns(pl.lit(name).alias("driver"), pl.Series("value", own + 0.0))
        for name, own in (values | {REST: rest}).items()
    )
    return pl.concat(parts, rechunk=False)


def _shown(name: str, drivers: Mapping[str, Array]) -> str:
    """A known column keeps its quotes only if it has the name of another driver."""
    bare = name[1:-1] if name.startswith('"') else name
    return name if bare in (*_OWN, *drivers, OVERRIDES, REST) else bare
