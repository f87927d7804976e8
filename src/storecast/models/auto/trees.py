"""Boosted trees for all series at once, grown toward a metric's aim and kept as text."""

from typing import Any, NamedTuple

import numpy as np

from storecast.config.metrics import Aim
from storecast.numerics.arrays import Array
from storecast.numerics.boosting import boosted, predicted

_HUBER = 0.3
"""Of the usual error: near enough to the absolute loss, and twice as quick to fit."""
_SQUARED_REACH = 0.6
"""Squared loss closes a gap in fewer steps, and chases single large sales if it is let go further."""
_BINNED_A_ROUND = 125
"""Examples that the bins' edges are read from. With a fixed number, sorting them outweighs a few rounds."""
_SETTINGS = {
    "num_leaves": 31,
    "boost_from_average": False,
    "max_bin": 63,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "verbose": -1,
}


class Kind(NamedTuple):
    reach: float
    """The learning rate times the rounds: how many usual errors the trees can make up in all."""
    leaf_size: int
    feature_share: float


class Trees(NamedTuple):
    text: str
    centre: float
    unit: float

    def predict(self, table: Array) -> Array:
        """`table` is [feature, example]."""
        return np.asarray(predicted(self.text, table) * self.unit + self.centre)


def grow(
    table: Array, target: Array, weight: Array, aim: Aim, kind: Kind, rounds: int, seed: int
) -> tuple[Trees, Array]:
    """Trees for the mean or the median of `target`, and [feature] gains and splits."""
    settings: dict[str, Any] = _SETTINGS | {
        "seed": seed,
        "feature_fraction": kind.feature_share,
        "bin_construct_sample_cnt": _BINNED_A_ROUND * rounds,
        "min_data_in_leaf": min(kind.leaf_size, 5 + len(target) // 100),
    }
    centre = float(np.average(target, weights=weight) if aim.centre == "mean" else np.median(target))
    unit = float(np.average(np.abs(target - centre), weights=weight)) + 1e-9
    if aim.centre == "mean":
        settings |= {"objective": "l2", "learning_rate": _SQUARED_REACH * kind.reach / rounds}
    else:
        settings |= {"objective": "huber", "alpha": _HUBER, "learning_rate": kind.reach / rounds / _HUBER}
    text, importance = boosted(table, (target - centre) / unit, weight / weight.mean(), settings, rounds)
    return Trees(text, centre, unit), importance
