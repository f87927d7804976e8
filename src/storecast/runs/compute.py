"""A forecast and a backtest from request to tables. The caller's `map` decides where the work happens."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from storecast.combine.blend import Combiner
from storecast.combine.tables import importance_table, importance_terms
from storecast.config.metrics import METRICS
from storecast.engine.cache import FitCache
from storecast.engine.jobs import Map
from storecast.engine.request import Request
from storecast.planning.orders.policy import check_horizon
from storecast.runs import backtest, forecast
from storecast.runs.finish import Guidance
from storecast.runs.fitting import Fitting
from storecast.shards.steps import Shard
from storecast.shards.tables import LongTables, Tables, encoded
from storecast.shards.tally import total

Finish = Callable[[Combiner, Guidance], tuple[dict[str, pl.DataFrame], Any]]
"""A shard's own tables, and its part of the chain's sums."""


@dataclass(frozen=True)
class RunTables:
    tables: Tables
    """The lazy ones last only while the cache is open."""
    fitted: int
    """The number of jobs that ran."""
    reused: int
    """The number that were found in the store."""
    seconds: dict[str, float]
    """What each model's forecasts took on one core, whenever they were fitted."""
    shards: int

    def frame(self, name: str) -> pl.DataFrame:
        table = self.tables[name]
        return table.collect() if isinstance(table, pl.LazyFrame) else table


def run_forecast(
    request: Request, cache: FitCache, map_jobs: Map, *, baseline: bool = False, brief: bool = False
) -> RunTables:
    """`brief` leaves out the sums and the explanations."""
    check_horizon(request)
    fitting = Fitting.of(request, cache, map_jobs, request.config.forecast.quantiles if baseline else None)
    result, sums = _finished(fitting, partial(forecast.shard_tables, brief))
    result.tables.update({} if brief else forecast.chain_tables(request, sums))
    return result


def run_backtest(
    request: Request, cache: FitCache, map_jobs: Map, *, baseline: bool = False, brief: bool = False
) -> RunTables:
    """`brief` leaves out the scores of sums and orders."""
    check_horizon(request)
    settings = request.config.forecast
    # Ranges are most of the baseline's cost, and a backtest's gain needs them only to score pinball.
    levels = settings.quantiles if METRICS[settings.metric].quantiles else ()
    fitting = Fitting.of(request, cache, map_jobs, levels if baseline else None)
    levels_apart = None if brief else backtest.levels_apart(request, fitting.shards.rows)
    result, sums = _finished(fitting, partial(backtest.shard_tables, levels_apart))
    result.tables.update(backtest.chain_tables(request, sums, result.seconds))
    return result


def _finished(fitting: Fitting, finish: Finish) -> tuple[RunTables, Any]:
    request, shards, guidance = fitting.request, fitting.shards, fitting.fit().guidance()
    long = LongTables(fitting.cache.scratch(), len(request.dataset.keys))

    def summaries() -> Iterator[dict[str, Any]]:
        for tables, summary in shards.each("Finishing", partial(_finish, finish, guidance, len(shards) > 1)):
            long.add(tables)
            yield summary

    whole = total(summaries())
    tables = long.whole() | {"importance": importance_table(whole["importance"])}
    fitted = len(fitting.jobs)
    return RunTables(tables, fitted, len(fitting.stored) - fitted, whole["seconds"], len(shards)), whole[
        "sums"
    ]


def _finish(
    finish: Finish, guidance: Guidance, encode: bool, shard: Shard
) -> tuple[dict[str, pl.DataFrame | bytes], dict[str, Any]]:
    combiner = guidance.combiner(plan := shard.plan())
    tables, sums = finish(combiner, guidance)
    dataset, rows = plan.request.dataset, shard.rows()
    fits = {name: combiner.fits(name, plan.request.windows) for name in plan.request.models}
    seconds = {name: sum(fit.seconds for fit in own) for name, own in fits.items()}
    return (
        {name: encoded(table, dataset.keys, rows) if encode else table for name, table in tables.items()},
        {"sums": sums, "seconds": seconds, "importance": importance_terms(dataset, fits)},
    )
