"""Scores as a reader sees them: their names, their formats, and their charts by lead time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from storecast.evaluation.metrics import MEANINGS
from storecast.numerics.arrays import Array
from storecast.report import formats
from storecast.report.figures import PALETTE, Figure, Line

SHARES = ("wape", "mape", "rmspe", "bias", "coverage")
AMOUNTS = ("wmae", "mae", "rmse", "pinball")
NOT_ERRORS = ("bias", "coverage")
"""Metrics in which lower is not better."""


def title(metric: str) -> str:
    return metric.capitalize() if metric in (*NOT_ERRORS, "pinball") else metric.upper()


def score_texts(metric: str, values: Iterable[float | None]) -> list[str]:
    if metric in SHARES:
        return formats.percents(values, signed=metric == "bias")
    if metric in AMOUNTS:
        return formats.amounts(values)
    if metric == "smape":
        return formats.percents(None if value is None else value / 100 for value in values)
    return [formats.BLANK if value is None or value != value else f"{value:,.3f}" for value in values]


def terms(metrics: Iterable[str]) -> dict[str, str]:
    return {title(metric): f"{MEANINGS[metric][0].upper()}{MEANINGS[metric][1:]}." for metric in metrics}


def picked(
    scores: pl.DataFrame, places: pl.DataFrame, model: str, metric: str, column: str = "value"
) -> Array:
    """From a long table of scores, one for each row of `places`; NaN where there is none."""
    own = scores.filter(pl.col("model") == model, pl.col("metric") == metric)
    joined = places.join(own, on=places.columns, how="left", nulls_equal=True, maintain_order="left")
    return joined[column].cast(pl.Float64).to_numpy()


def model_lines(models: Sequence[str], values: Iterable[Array]) -> list[Line]:
    """A model keeps its colour from chart to chart. Once the colours are used up, lines are dashed."""
    return [
        Line(model, line, PALETTE[place % len(PALETTE)], dashed=place >= len(PALETTE))
        for place, (model, line) in enumerate(zip(models, values, strict=True))
    ]


def lead_figure(metric: str, leads: pl.Series, lines: Sequence[Line], period: str) -> Figure:
    """`lines` hold the metric as its tables do."""
    if metric == "smape":
        lines = [replace(line, values=line.values / 100) for line in lines]
    unit = title(metric) if metric in NOT_ERRORS else f"{title(metric)} (lower is better)"
    across, shares = f"{period.capitalize()}s ahead", metric in (*SHARES, "smape")
    return Figure(
        f"{title(metric)} by lead time",
        formats.amounts(leads),
        lines,
        unit,
        across,
        shares=shares,
        from_zero=metric != "coverage",
    )
