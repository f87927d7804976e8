"""Whether the known columns' values for the horizon are of the size that their history has."""

import numpy as np

from storecast.ingest.series import describe
from storecast.numerics.arrays import Array, divide, fill
from storecast.panel.cut import Window
from storecast.panel.dataset import Dataset, padded
from storecast.runs.gate.check import EVIDENCE, Check

_NAME = "planned values"
_ABOVE, _BELOW = 4.0, 8.0  # A clearance may take most of a price off.


def planned_values(dataset: Dataset, window: Window) -> Check:
    faults = []
    for name, column in dataset.known.items():
        if column.categorical or window.history < EVIDENCE:
            continue
        values = padded(column.values, window.width)
        past, planned = values[:, : window.history], values[:, window.ahead]
        low, high = np.fmin.reduce(past, axis=1), np.fmax.reduce(past, axis=1)
        if (faulty := _out_of_range(planned, low, high)).any():
            series, lead = map(int, np.argwhere(faulty)[0])
            had = f"{low[series]:g} to {high[series]:g}" if not np.isnan(low[series]) else "empty"
            faults.append(
                f"{name} is {planned[series, lead]:g} for {describe(dataset.keys.columns, dataset.keys.row(series))} "
                f"on {dataset.periods.dates(window.history + lead)}, where its history is {had} "
                f"({faulty.sum():,} such in all)."
            )
    if faults:
        return Check(_NAME, False, f"A planned value is far from its history: {' '.join(faults)}")
    return Check(_NAME, True, "No planned value is far from its history.")


def _out_of_range(planned: Array, low: Array, high: Array) -> Array:
    """[series, lead]. A price is held to its own series' range; what may be 0, as a discount, to its column's."""
    lowest, highest = np.fmin.reduce(low), np.fmax.reduce(high)
    if not lowest > 0:
        largest = np.fmax(highest, -lowest)
        return np.asarray((np.abs(planned) > 2 * _ABOVE * largest) & (largest > 0))
    low, high = fill(low, lowest)[:, None], fill(high, highest)[:, None]
    swing = np.sqrt(divide(high, low, 1.0))
    return np.asarray(
        (planned > high * np.maximum(_ABOVE, swing)) | (planned < low / np.maximum(_BELOW, swing))
    )
