"""Scores. Each is a ratio of sums, so one pass over the cells serves every breakdown."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from storecast.config.metrics import HOLIDAY_WEIGHT, METRICS
from storecast.errors import RunError
from storecast.numerics.arrays import Array, divide, fill, known_mean


@dataclass(frozen=True)
class Truth:
    """What forecasts of one window are scored against. Matrices are [series, lead]."""

    actual: Array
    """NaN is not scored."""
    holiday: Array
    open: Array
    naive_absolute: Array
    """[series] the history's mean absolute change from one period to the next."""
    naive_squared: Array

    @classmethod
    def after(cls, history: Array, actual: Array, holiday: Array, is_open: Array) -> Self:
        steps = np.abs(np.diff(history, axis=1))
        return cls(actual, holiday, is_open, known_mean(steps), known_mean(np.square(steps, out=steps)))


Sums = dict[str, Array]


@dataclass(frozen=True)
class Scorecard:
    """The sums behind every metric, by series and by lead. Adding two pools their cells."""

    by_series: Sums
    by_lead: Sums

    def __add__(self, other: "Scorecard") -> "Scorecard":
        return Scorecard(_pooled(self.by_series, other.by_series), _pooled(self.by_lead, other.by_lead))

    def totals(self) -> Sums:
        return {name: sums.sum() for name, sums in self.by_series.items()}

    def overall(self) -> dict[str, float]:
        """NaN for a metric with no cells to score."""
        return {name: float(value) for name, value in metrics_of(self.totals()).items()}

    def per_series(self) -> Sums:
        return metrics_of(self.by_series)

    def per_lead(self) -> Sums:
        return metrics_of(self.by_lead)


def score(truth: Truth, forecast: Array, quantiles: Mapping[float, Array] | None = None) -> Scorecard:
    scored = ~np.isnan(truth.actual)
    if not np.isfinite(forecast[scored]).all():
        raise RunError("A period with sales has no forecast, so it cannot be scored.")
    actual, forecast = fill(truth.actual), np.where(scored, forecast, 0)
    terms = _point_terms(actual, forecast, scored, truth.holiday)
    if quantiles:
        terms |= _range_terms(actual, quantiles, scored, truth.open)
    by_series = {name: term.sum(axis=1, dtype=np.float64) for name, term in terms.items()}
    by_lead = {name: term.sum(axis=0, dtype=np.float64) for name, term in terms.items()}

    scaled = truth.naive_absolute > 0
    per_absolute, per_squared = (fill(divide(1, x)) for x in (truth.naive_absolute, truth.naive_squared))
    cells = by_series["cells"]
    by_series["series"] = (scaled & (cells > 0)).astype(np.float64)
    by_series["mase"] = divide(by_series["absolute"], cells, 0.0) * per_absolute
    by_series["rmsse"] = np.sqrt(divide(by_series["squared"], cells, 0.0) * per_squared)
    by_lead["series"] = scored[scaled].sum(axis=0, dtype=np.float64)
    by_lead["mase"] = per_absolute @ terms["absolute"]
    by_lead["rmsse"] = np.sqrt(per_squared) @ terms["absolute"]
    return Scorecard(by_series, by_lead)


def badness(metric: str, value: Array | float, levels: tuple[float, ...]) -> Array:
    """`value` turned so that lower is better: bias is best at 0, coverage at the quantiles' own spread."""
    return np.asarray(np.abs(value - (levels[-1] - levels[0] if METRICS[metric].best == "as stated" else 0)))


def _pooled(left: Sums, right: Sums) -> Sums:
    shorter, longer = sorted((left, right), key=lambda sums: len(sums["cells"]))
    pooled = {name: sums.copy() for name, sums in longer.items()}
    for name, sums in shorter.items():
        pooled[name][: len(sums)] += sums
    return pooled


def _point_terms(actual: Array, forecast: Array, scored: Array, holiday: Array) -> Sums:
    error = forecast - actual
    absolute, sales = np.abs(error), np.abs(actual)
    weight = scored * np.where(holiday, HOLIDAY_WEIGHT, 1.0)
    share = divide(absolute, sales, 0.0)
    return {
        "cells": scored,
        "error": error,
        "absolute": absolute,
        "squared": error**2,
        "sales": sales,
        "weight": weight,
        "weighted": weight * absolute,
        "selling": sales > 0,
        "share": share,
        "squared_share": share**2,
        "symmetric": divide(200 * absolute, sales + np.abs(forecast), 0.0),
    }


def _range_terms(actual: Array, quantiles: Mapping[float, Array], scored: Array, is_open: Array) -> Sums:
    losses = [np.maximum(q * (actual - value), (q - 1) * (actual - value)) for q, value in quantiles.items()]
    terms = {"pinball": np.where(scored, np.mean(losses, axis=0), 0)}
    if len(quantiles) > 1:
        inside = (quantiles[min(quantiles)] <= actual) & (actual <= quantiles[max(quantiles)])
        terms |= {"open": scored & is_open, "inside": scored & is_open & inside}
    return terms


def metrics_of(sums: Sums) -> Sums:
    values = {}
    for name, metric in METRICS.items():
        top, bottom = metric.ratio
        if top in sums:
            ratio = divide(sums[top], sums[bottom])
            # A scaled error has had its root taken series by series.
            values[name] = np.sqrt(ratio) if metric.squared and metric.weights != "scale" else ratio
    return values
