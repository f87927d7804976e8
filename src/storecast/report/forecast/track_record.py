"""How good the forecasts published earlier turned out to be."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from storecast.report import formats
from storecast.report.figures import Figure, Table, table_of
from storecast.report.scores import lead_figure, model_lines, picked, score_texts, title

METRICS = ("wape", "bias", "coverage")
_SAME = 0.0005
"""A difference between two WAPEs that would be shown as 0.0%."""


@dataclass(frozen=True)
class TrackRecord:
    figure: Figure
    table: Table


@dataclass(frozen=True)
class OverrideRecord:
    verdict: str
    table: Table


def override_record(record: pl.DataFrame) -> OverrideRecord:
    """Rows that made most difference come first. Errors are in units, which need no sales to be divided by."""
    record = record.with_columns(
        error=pl.col("mae") * pl.col("count"), before=pl.col("statistical_mae") * pl.col("count")
    )
    record = record.with_columns(saved=pl.col("before") - pl.col("error")).sort(-pl.col("saved").abs())
    error, before = float(record["error"].sum()), float(record["before"].sum())
    outcome = "helped" if error < before else "hurt" if error > before else "made no difference"
    verdict = (
        f"So far, overrides have {outcome}. The forecasts that they changed were off by {formats.amount(error)} "
        f"in all, and without them would have been off by {formats.amount(before)}."
    )
    columns = [
        ("Reason", record["reason"].fill_null(formats.BLANK).to_list()),
        ("Who", record["who"].fill_null(formats.BLANK).to_list()),
        ("Error saved", formats.amounts(record["saved"], signed=True)),
        ("WAPE", formats.percents(record["wape"])),
        ("WAPE before overrides", formats.percents(record["statistical_wape"])),
        ("Scored", formats.amounts(record["count"])),
    ]
    return OverrideRecord(verdict, table_of(columns, labels=2))


def track_record(scores: pl.DataFrame, period: str) -> TrackRecord:
    leads = scores.select(pl.col("lead").drop_nulls().unique().sort())
    own = {metric: picked(scores, leads, "published", metric) for metric in METRICS}
    naive = picked(scores, leads, "seasonal_naive", "wape")
    errors = {"Published": own["wape"], "Seasonal naive": naive}
    statistical = picked(scores, leads, "statistical", "wape")
    if overridden := bool((np.abs(statistical - own["wape"]) > _SAME).any()):
        errors["Before overrides"] = statistical
    lines = model_lines(list(errors), list(errors.values()))
    figure = lead_figure("wape", leads["lead"], lines, period)
    columns = [
        (figure.across, figure.labels),
        *(
            (title(name), score_texts(name, values))
            for name, values in own.items()
            if not np.isnan(values).all()
        ),
        *[("WAPE before overrides", formats.percents(statistical))] * overridden,
        ("Seasonal naive’s WAPE", formats.percents(naive)),
        ("Scored", formats.amounts(picked(scores, leads, "published", "wape", "count"))),
    ]
    return TrackRecord(figure, table_of(columns))
