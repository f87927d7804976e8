"""The budget and the orders in a run: a forecast's tables and a backtest's scores."""

from collections.abc import Sequence

import polars as pl

from storecast.combine.blend import ModelForecast
from storecast.engine.request import Request
from storecast.evaluation.order_scores import order_scores, order_terms
from storecast.evaluation.sum_scores import level_scores, level_terms
from storecast.numerics.arrays import Array
from storecast.planning.budget.rollups import rollups_table
from storecast.planning.orders.quantities import orders_table

Tables = dict[str, pl.DataFrame]


def sum_tables(request: Request, predicted: ModelForecast, cells: Array) -> Tables:
    dataset = request.dataset
    tables = {"rollups": rollups_table(dataset, predicted, cells, request.config)}
    if dataset.supply is not None:
        tables["orders"] = orders_table(dataset, dataset.supply, predicted, cells)
    return tables


def fold_terms(request: Request, predictions: Sequence[ModelForecast], actual: Array) -> Tables:
    """What `sum_scores` needs of a fold, which is small enough to keep when its matrices are let go."""
    dataset = request.dataset
    terms = {"levels": pl.concat(level_terms(request, each, actual) for each in predictions)}
    if dataset.supply is not None:
        terms["orders"] = order_terms(dataset, dataset.supply, predictions, actual)
    return terms


def sum_scores(folds: Sequence[Tables]) -> Tables:
    tables = {"scores_by_level": level_scores([fold["levels"] for fold in folds])}
    return tables | (order_scores([fold["orders"] for fold in folds]) if "orders" in folds[0] else {})
