"""A forecast and a backtest from request to tables. The caller's `map` decides where the fits happen."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from storecast.combine import tables
from storecast.combine.blend import Combiner
from storecast.combine.sums import horizon_table, totals_table
from storecast.engine.cache import FitCache
from storecast.engine.jobs import Map
from storecast.engine.plan import Plan
from storecast.engine.request import Request, forecast_cells
from storecast.engine.series_state import SeriesState
from storecast.evaluation.folds import backtest_cells
from storecast.evaluation.metrics import Scorecard, Truth, score
from storecast.evaluation.scores import score_tables
from storecast.panel.cut import Window
from storecast.panel.dataset import Dataset, padded
from storecast.panel.demand import actuals
from storecast.planning.drivers import drivers_table
from storecast.planning.orders.policy import check_horizon
from storecast.planning.overrides import overrides_table, with_reasons
from storecast.runs.finish import finish
from storecast.runs.sums import Tables, fold_terms, sum_scores, sum_tables

_FOLDS_AT_ONCE = 2  # Each holds a copy of the history.


@dataclass(frozen=True)
class RunTables:
    tables: dict[str, pl.DataFrame]
    fitted: int
    """The number of jobs that ran."""
    reused: int
    """The number that were found in the store."""
    seconds: dict[str, float]
    """What each model's forecasts took on one core, whenever they were fitted."""


def run_forecast(request: Request, cache: FitCache, map_jobs: Map, *, sums: bool = True) -> RunTables:
    """Without `sums`, the rollups and the orders are left out."""
    if sums:
        check_horizon(request)
    plan = _fit(request, cache, map_jobs)
    combiner, dataset, settings = Combiner(plan), request.dataset, request.config.forecast
    (window,) = request.windows
    cells = forecast_cells(dataset, window)
    labels = tables.forecast_labels(dataset, window, cells)
    predictions = [finish(combiner, name, window) for name in request.models]
    forecasts = [
        with_reasons(tables.forecast_table(labels, each, cells), each, cells) for each in predictions
    ]
    drivers = combiner.drivers(predictions[0].model, window)
    made = {
        "forecasts": forecasts[0],
        "all_models": pl.concat(forecasts),
        "totals": totals_table(dataset, predictions[0], cells, settings),
        "horizon_totals": horizon_table(dataset, predictions[0], cells, settings),
        "drivers": drivers_table(labels, forecasts[0], drivers, cells, plan.states[window]),
        "overrides": overrides_table(dataset, predictions[0]),
        "imputed": tables.imputed_table(dataset, plan.imputed),
        "cleaned": tables.cleaned_table(dataset, plan.cleaned),
    }
    return _result(plan, combiner, made | (sum_tables(request, predictions[0], cells) if sums else {}))


def run_backtest(request: Request, cache: FitCache, map_jobs: Map, *, sums: bool = True) -> RunTables:
    if sums:
        check_horizon(request)
    plan = _fit(request, cache, map_jobs)
    combiner = Combiner(plan)
    with ThreadPoolExecutor(min(request.config.run.workers or _FOLDS_AT_ONCE, _FOLDS_AT_ONCE)) as threads:
        folds = threads.map(partial(_fold, plan, combiner, sums), request.windows)
        forecasts, scored, terms = zip(*folds, strict=True)
    cards = {
        name: dict(zip(request.windows, (fold[name] for fold in scored), strict=True))
        for name in request.models
    }
    result = _result(plan, combiner, {"forecasts": pl.concat(forecasts)})
    result.tables.update(score_tables(request, cards, result.seconds) | (sum_scores(terms) if sums else {}))
    return result


def _fold(
    plan: Plan, combiner: Combiner, sums: bool, window: Window
) -> tuple[pl.DataFrame, dict[str, Scorecard], Tables]:
    """Every model's forecasts beside the actuals, and their scores."""
    dataset = plan.request.dataset
    truth = truth_of(dataset, plan.states[window])
    cells = backtest_cells(dataset, window, truth.actual)
    labels = tables.forecast_labels(dataset, window, cells)
    actual = pl.Series("actual", truth.actual[cells], nan_to_null=True)
    predictions = [finish(combiner, name, window) for name in plan.request.models]
    return (
        pl.concat(tables.forecast_table(labels, each, cells).with_columns(actual) for each in predictions),
        {each.model: score(truth, each.forecast, each.quantiles) for each in predictions},
        fold_terms(plan.request, predictions, truth.actual) if sums else {},
    )


def _fit(request: Request, cache: FitCache, map_jobs: Map) -> Plan:
    plan = Plan(request, cache)
    plan.prepare()
    map_jobs(sorted(plan.jobs.values(), key=lambda job: -job.cost))
    return plan


def truth_of(dataset: Dataset, state: SeriesState) -> Truth:
    window = state.window
    sales = padded(actuals(dataset, min(window.width, dataset.length)), window.width)
    return Truth.after(
        sales[:, : window.history], np.array(sales[:, window.ahead]), state.holiday, state.open
    )


def _result(plan: Plan, combiner: Combiner, made: dict[str, pl.DataFrame]) -> RunTables:
    fits = {name: combiner.fits(name, plan.request.windows) for name in plan.request.models}
    plans = filter(None, (plan, plan.upper))
    needed = {batch.fit for each in plans for batches in each.batches.values() for batch in batches}
    return RunTables(
        made | {"importance": tables.importance_table(plan.request.dataset, fits)},
        fitted=len(plan.jobs),
        reused=len(needed) - len(plan.jobs),
        seconds={name: sum(fit.seconds for fit in own) for name, own in fits.items()},
    )
