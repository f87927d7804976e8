"""A backtest's score tables."""

from collections.abc import Mapping
from functools import reduce
from operator import add

import numpy as np
import polars as pl

from storecast.engine.request import Request
from storecast.evaluation.metrics import Scorecard, badness
from storecast.numerics.arrays import Array
from storecast.panel.cut import Window

_SCORES = pl.Schema({"model": pl.String, "as_of": pl.Date, "metric": pl.String, "value": pl.Float64})


def score_tables(
    request: Request, cards: Mapping[str, Mapping[Window, Scorecard]], seconds: Mapping[str, float]
) -> dict[str, pl.DataFrame]:
    """A metric with no cells to score is null. Breakdowns pool the cells of all folds, and leave those out."""
    dataset = request.dataset
    rows = [
        (name, window.as_of, metric, value)
        for name, by_window in cards.items()
        for window, card in by_window.items()
        for metric, value in card.overall().items()
    ]
    scores = pl.DataFrame(rows, _SCORES, orient="row").fill_nan(None)
    pooled = {name: reduce(add, by_window.values()) for name, by_window in cards.items()}

    def by(column: str) -> pl.DataFrame:
        labels, codes = dataset.hierarchy.by(column)
        return _long(labels, {name: card.per_group(codes) for name, card in pooled.items()})

    stores, group = by(dataset.hierarchy.outer), dataset.hierarchy.group
    leads = pl.DataFrame({"lead": np.arange(1, max(window.horizon for window in request.windows) + 1)})
    return {
        "scores": scores,
        "leaderboard": _leaderboard(request, scores, seconds),
        "scores_by_store": stores,
        "scores_by_department": by(group) if group else stores.clear(),
        "scores_by_series": _long(dataset.keys, {name: card.per_series() for name, card in pooled.items()}),
        "scores_by_lead": _long(leads, {name: card.per_lead() for name, card in pooled.items()}),
    }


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


def _leaderboard(request: Request, scores: pl.DataFrame, seconds: Mapping[str, float]) -> pl.DataFrame:
    settings = request.config.forecast
    board = scores.pivot("metric", index="model", values="value", aggregate_function="mean")
    board = board.with_columns(pl.Series("seconds", [seconds[name] for name in board["model"]]))
    order = badness(settings.metric, board[settings.metric].to_numpy(), settings.quantiles)
    return board[np.argsort(order, kind="stable")]
