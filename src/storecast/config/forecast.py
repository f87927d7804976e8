"""The `[forecast]` and `[backtest]` tables."""

from datetime import date
from typing import Annotated, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from storecast.config.metrics import METRICS, MetricName
from storecast.config.section import Names, Section

MAX_HORIZON = 1100


class ForecastConfig(Section):
    horizon: int = Field(ge=1, le=MAX_HORIZON, strict=True)
    exact_horizon: bool = False
    """Whether `horizon` holds against the length of a `future` file."""
    models: Names = Field(("auto", "seasonal_naive"), min_length=1)
    metric: MetricName = "rmsse"
    quantiles: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = (0.1, 0.5, 0.9)
    allow_negative: bool = False
    impute: bool = False
    reconcile: bool | None = None
    """Whether a forecast of sums corrects the series. By default it does in a large chain."""

    @field_validator("models")
    @classmethod
    def _once_each(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(names))

    @field_validator("quantiles")
    @classmethod
    def _ascending(cls, levels: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted(set(levels)))

    @model_validator(mode="after")
    def _metric_is_scored(self) -> Self:
        if len(self.quantiles) < METRICS[self.metric].quantiles:
            raise ValueError(f"the metric {self.metric} needs quantiles; set quantiles = [0.1, 0.5, 0.9]")
        return self


class BacktestConfig(Section):
    folds: tuple[tuple[date, date], ...] | None = Field(None, min_length=1)
    count: PositiveInt | None = None
    step: PositiveInt | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.folds and (self.count or self.step):
            raise ValueError("give either folds, or count and step")
        for first, last in self.folds or ():
            if last < first:
                raise ValueError(f"the fold [{first}, {last}] ends before it starts; swap its dates")
        return self
