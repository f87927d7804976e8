"""What a metric rewards, in the terms that `auto`'s members fit by."""

from dataclasses import dataclass
from typing import Literal

from storecast.config.forecast import Metric


@dataclass(frozen=True)
class Aim:
    centre: Literal["mean", "median"]
    size_power: float
    """A series counts in proportion to this power of its sales."""
    caution: float = 0.0
    """Errors taken as a share of sales are worst when sales are low, so the best forecast lies below the median,
    by this many times the variance of log sales."""
    holiday_weight: float = 1.0
    """Less than the metric's own, as a few holidays a year would otherwise decide the whole fit."""


AIMS: dict[Metric, Aim] = {
    # Halfway between the metric's equal say and the say by size that makes totals unbiased.
    "rmsse": Aim("mean", 0.5),
    "rmse": Aim("mean", 1),
    "bias": Aim("mean", 1),
    "pinball": Aim("mean", 1),
    "coverage": Aim("mean", 1),
    "mae": Aim("median", 1),
    "wape": Aim("median", 1),
    "wmae": Aim("median", 1, holiday_weight=2),
    "mase": Aim("median", 0.5),
    "smape": Aim("median", 0),
    "mape": Aim("median", 0, caution=1),
    "rmspe": Aim("median", 0, caution=1.5),
}
