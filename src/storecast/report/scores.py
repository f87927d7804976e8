"""Scores as a reader sees them: their names, their formats, and their charts by lead time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from storecast.config.metrics import METRICS
from storecast.numerics.arrays import Array
from storecast.report import formats
from storecast.report.figures import PALETTE, Figure, Line


def title(metric: str) -> str:
    return METRICS[metric].title


def score_texts(metric: str, values: Iterable[float | None]) -> list[str]:
    if (unit := METRICS[metric].unit) == "share":
        return formats.percents(values, signed=METRICS[metric].best == "zero")
    if unit == "amount":
        return formats.amounts(values)
    if unit == "percent":
        return formats.percents(None if value is None else value / 100 for value in values)
    return [formats.BLANK if value is None or value != value else f"{value:,.3f}" for value in values]


def terms(metrics: Iterable[str]) -> dict[str, str]:
    return {title(metric): METRICS[metric].meaning for metric in metrics}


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
    title, unit, best = METRICS[metric].title, METRICS[metric].unit, METRICS[metric].best
    if unit == "percent":
        lines = [replace(line, values=line.values / 100) for line in lines]
    up, across = title + " (lower is better)" * (best == "lowest"), f"{period.capitalize()}s ahead"
    figure = Figure(f"{title} by lead time", formats.amounts(leads), lines, up, across)
    return replace(figure, shares=unit in ("share", "percent"), from_zero=best != "as stated")
