"""A backtest's score tables."""

from collections.abc import Mapping
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import polars as pl

from storecast.engine.request import Request
from storecast.evaluation.metrics import Scorecard, Sums, badness, metrics_of
from storecast.numerics.arrays import Array
from storecast.panel.cut import Window
from storecast.panel.dataset import Dataset
from storecast.shards.tally import Tally

_SCORES = pl.Schema({"model": pl.String, "as_of": pl.Date, "metric": pl.String, "value": pl.Float64})


def score_terms(
    dataset: Dataset, cards: Mapping[str, Mapping[Window, Scorecard]]
) -> tuple[pl.DataFrame, dict[str, dict[str, Any]]]:
    """A shard's `scores_by_series`, and its sums for `score_tables`. Both pool the cells of all folds."""
    hierarchy = dataset.hierarchy
    pooled = {name: reduce(add, by_window.values()) for name, by_window in cards.items()}
    sums: dict[str, dict[str, Any]] = {"lead": {name: card.by_lead for name, card in pooled.items()}}
    for title, column in (("store", hierarchy.outer), ("department", hierarchy.group)):
        if column:
            sums[title] = {
                name: Tally.of(hierarchy, [column], card.by_series) for name, card in pooled.items()
            }
    return _long(dataset.keys, {name: card.per_series() for name, card in pooled.items()}), sums


def score_tables(request: Request, sums: Mapping[str, Mapping[str, Any]]) -> dict[str, pl.DataFrame]:
    """They leave out a metric with no cells to score."""

    def by(tallies: Mapping[str, Tally]) -> pl.DataFrame:
        labels = next(iter(tallies.values())).labels
        return _long(labels, {name: metrics_of(tally.sums) for name, tally in tallies.items()})

    stores = by(sums["store"])
    leads = pl.DataFrame({"lead": np.arange(1, max(window.horizon for window in request.windows) + 1)})
    return {
        "scores_by_store": stores,
        "scores_by_department": by(sums["department"]) if "department" in sums else stores.clear(),
        "scores_by_lead": _long(leads, {name: metrics_of(own) for name, own in sums["lead"].items()}),
    }


def fold_scores(totals: Mapping[tuple[str, Window], Sums]) -> pl.DataFrame:
    """A metric with no cells to score is null."""
    rows = [
        (name, window.as_of, metric, float(value))
        for (name, window), sums in totals.items()
        for metric, value in metrics_of(sums).items()
    ]
    return pl.DataFrame(rows, _SCORES, orient="row").fill_nan(None)


def _long(labels: pl.DataFrame, metrics: Mapping[str, Mapping[str, Array]]) -> pl.DataFrame:
    tables = []
    for name, by_metric in metrics.items():
        values = np.column_stack(list(by_metric.values()))
        rows, columns = np.nonzero(~np.isnan(values))
        tables.append(
            labels[rows].with_columns(
                pl.lit(name).alias("model"),
                pl.Series("metric", list(by_metric)).gather(columns),
                pl.Series("value", values[rows, columns]),
            )
        )
    return pl.concat(tables)


def leaderboard(request: Request, scores: pl.DataFrame, seconds: Mapping[str, float]) -> pl.DataFrame:
    settings = request.config.forecast
    board = scores.pivot("metric", index="model", values="value", aggregate_function="mean")
    board = board.with_columns(pl.Series("seconds", [seconds.get(name, 0.0) for name in board["model"]]))
    order = badness(settings.metric, board[settings.metric].to_numpy(), settings.quantiles)
    return board[np.argsort(order, kind="stable")]
