"""All that is particular to each metric. `evaluation/metrics.py` adds up the sums that the formulas name."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

HOLIDAY_WEIGHT = 5.0


@dataclass(frozen=True)
class Aim:
    """What a metric rewards, in the terms that a model fits by."""

    centre: Literal["mean", "median"]
    size_power: float
    """A series counts in proportion to this power of its sales."""
    caution: float = 0.0
    """Errors taken as a share of sales are worst when sales are low, so the best forecast lies below the median,
    by this many times the variance of log sales."""
    holiday_weight: float = 1.0
    """Less than the metric's own, as a few holidays a year would otherwise decide the whole fit."""

    @property
    def level_power(self) -> float:
        """Like `size_power`, for a series' own busy and slack periods. A mean adds up only if they count in full."""
        return 1 if self.centre == "mean" else self.size_power


@dataclass(frozen=True)
class Metric:
    title: str
    ratio: tuple[str, str]
    """The sum above the line, and the sum below it."""
    unit: Literal["amount", "share", "percent", "number"]
    aim: Aim
    weights: Literal["even", "holiday", "scale", "sales"] = "even"
    """An error counts more on a holiday, or is divided by its series' scale or by its own sales."""
    squared: bool = False
    best: Literal["lowest", "zero", "as stated"] = "lowest"
    quantiles: int = 0
    """The fewest that it needs."""
    meaning: str = ""


_TOTALS, _AMOUNTS = Aim("mean", 1), Aim("median", 1)
# fmt: off
METRICS = {
    # Its aim is halfway between the metric's equal say and the say by size that makes totals unbiased.
    "rmsse": Metric("RMSSE", ("rmsse", "series"), "number", Aim("mean", 0.5), "scale", squared=True,
        meaning="Each series' root mean squared error against that of repeating the last period, averaged."),
    "wmae": Metric("WMAE", ("weighted", "weight"), "amount", Aim("median", 1, holiday_weight=2), "holiday",
        meaning="Mean absolute error, with holiday periods counted five times."),
    "mae": Metric("MAE", ("absolute", "cells"), "amount", _AMOUNTS,
        meaning="Mean absolute error, in units of sales."),
    "rmse": Metric("RMSE", ("squared", "cells"), "amount", _TOTALS, squared=True,
        meaning="Root mean squared error, in units of sales."),
    "wape": Metric("WAPE", ("absolute", "sales"), "share", _AMOUNTS,
        meaning="Total absolute error as a share of total sales."),
    "mape": Metric("MAPE", ("share", "selling"), "share", Aim("median", 0, caution=1), "sales",
        meaning="Mean absolute error as a share of each period's sales, where there were any."),
    "smape": Metric("SMAPE", ("symmetric", "cells"), "percent", Aim("median", 0), "sales",
        meaning="Mean absolute error as a percentage of the mean of forecast and sales."),
    "rmspe": Metric("RMSPE", ("squared_share", "selling"), "share", Aim("median", 0, caution=1.5), "sales",
        squared=True, meaning="Root mean squared error as a share of each period's sales, where there were any."),
    "mase": Metric("MASE", ("mase", "series"), "number", Aim("median", 0.5), "scale",
        meaning="Each series' mean absolute error against that of repeating the last period, averaged."),
    "bias": Metric("Bias", ("error", "sales"), "share", _TOTALS, best="zero",
        meaning="Total forecast less total sales, as a share of total sales; above zero is too high."),
    "pinball": Metric("Pinball", ("pinball", "cells"), "amount", _TOTALS, quantiles=1,
        meaning="Mean quantile loss, in units of sales; it rewards ranges that are narrow and right."),
    "coverage": Metric("Coverage", ("inside", "open"), "share", _TOTALS, best="as stated", quantiles=2,
        meaning="Share of open periods whose sales fell between the lowest and the highest quantile."),
}
# fmt: on
if TYPE_CHECKING:
    MetricName = str
else:
    MetricName = Literal[*METRICS]
