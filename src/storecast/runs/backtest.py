"""The tables of a backtest: those that each shard makes, and those that come from the sums of all."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from storecast.combine import tables
from storecast.combine.blend import Combiner
from storecast.engine.plan import BASELINE, side_by_side
from storecast.engine.request import Request
from storecast.engine.series_state import SeriesState
from storecast.evaluation.folds import backtest_cells
from storecast.evaluation.metrics import Scorecard, Truth, score
from storecast.evaluation.order_scores import order_scores, order_terms
from storecast.evaluation.scores import fold_scores, leaderboard, score_tables, score_terms
from storecast.evaluation.sum_scores import level_scores, level_terms
from storecast.numerics.arrays import Array
from storecast.panel.cut import Window
from storecast.panel.dataset import Dataset, padded
from storecast.panel.demand import actuals
from storecast.planning.budget.levels import Level, levels_of
from storecast.runs.finish import Guidance, finish
from storecast.shards.tally import total


def levels_apart(request: Request, shards: list[Array]) -> list[Level]:
    """The levels that are scored and have a group in more than one shard."""
    hierarchy = request.dataset.hierarchy
    groupings = {level: hierarchy.by(*level).codes for level in levels_of(request.config, hierarchy)}
    return [
        level
        for level, codes in groupings.items()
        if sum(len(np.unique(codes[rows])) for rows in shards) > codes.max() + 1
    ]


def shard_tables(
    apart: list[Level] | None, combiner: Combiner, guidance: Guidance
) -> tuple[dict[str, pl.DataFrame], dict[str, Any]]:
    """Without `levels_apart`, no sums or orders are scored."""
    request = combiner.plan.request
    folds = side_by_side(request, partial(_fold, apart, combiner, guidance), request.windows)
    forecasts, scored, terms = zip(*folds, strict=True)
    cards = {
        name: dict(zip(request.windows, (fold[name] for fold in scored), strict=True)) for name in scored[0]
    }
    baseline = {BASELINE: cards[name]} if (name := combiner.plan.baseline_name) else {}
    cards = {name: cards[name] for name in request.models}
    by_series, scores = score_terms(request.dataset, cards)
    sums = {"scores": scores, "folds": _overall(cards), "baseline": _overall(baseline)}
    return {"forecasts": pl.concat(forecasts), "scores_by_series": by_series}, sums | total(terms)


def chain_tables(
    request: Request, sums: dict[str, Any], seconds: Mapping[str, float]
) -> dict[str, pl.DataFrame]:
    scores = fold_scores(sums["folds"])
    made = {"scores": scores, "leaderboard": leaderboard(request, scores, seconds)}
    made |= score_tables(request, sums["scores"])
    if sums["baseline"]:
        made["baseline"] = leaderboard(request, fold_scores(sums["baseline"]), seconds)
    if "levels" in sums:
        made["scores_by_level"] = level_scores(sums["levels"])
    return made | (order_scores(sums["orders"].values()) if "orders" in sums else {})


def truth_of(dataset: Dataset, state: SeriesState) -> Truth:
    window = state.window
    sales = padded(actuals(dataset, min(window.width, dataset.length)), window.width)
    return Truth.after(
        sales[:, : window.history], np.array(sales[:, window.ahead]), state.holiday, state.open
    )


def _fold(
    apart: list[Level] | None, combiner: Combiner, guidance: Guidance, window: Window
) -> tuple[pl.DataFrame, dict[str, Scorecard], dict[str, Any]]:
    """Every model's forecasts beside the actuals, their scores, and the terms of the scores of sums."""
    plan, dataset = combiner.plan, combiner.plan.request.dataset
    truth = truth_of(dataset, plan.states[window])
    cells = backtest_cells(dataset, window, truth.actual)
    labels = tables.forecast_labels(dataset, window, cells)
    actual = pl.Series("actual", truth.actual[cells], nan_to_null=True)
    predictions = [finish(combiner, guidance, name, window) for name in plan.models]
    cards = {each.model: score(truth, each.forecast, each.quantiles) for each in predictions}
    predictions, terms = predictions[: len(plan.request.models)], dict[str, Any]()
    if apart is not None:
        terms["levels"] = total(level_terms(plan.request, each, truth.actual, apart) for each in predictions)
        if dataset.supply is not None:
            terms["orders"] = {window: order_terms(dataset, dataset.supply, predictions, truth.actual)}
    forecasts = (tables.forecast_table(labels, each, cells).with_columns(actual) for each in predictions)
    return pl.concat(forecasts), cards, terms


def _overall(cards: Mapping[str, Mapping[Window, Scorecard]]) -> dict[tuple[str, Window], dict[str, Array]]:
    return {(name, window): card.totals() for name, own in cards.items() for window, card in own.items()}
