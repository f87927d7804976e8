"""A grid search as a run: it shares a backtest's stored fits, publishes nothing, and writes the folder `tune`."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from storecast.engine.cache import FitCache
from storecast.engine.jobs import Fit, Map
from storecast.engine.plan import NeededFit
from storecast.engine.request import Request
from storecast.errors import InputError
from storecast.evaluation.search import Search
from storecast.models.base import Learner, Model
from storecast.models.shuffled import Shuffled
from storecast.numerics.packed import built
from storecast.output.folder import TUNING
from storecast.output.saved_run import write_tables
from storecast.panel.cut import Window
from storecast.panel.dataset import padded
from storecast.runs.compute import run_backtest
from storecast.runs.fitting import Fitting
from storecast.runs.spec import Run, RunSpec
from storecast.runs.steps import fit_cache
from storecast.shards.steps import Shard

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tuned:
    leaderboard: pl.DataFrame
    """The best candidate first."""
    winner: str
    """Its options, ready to paste."""
    path: Path


def tuning_spec(search: Search, stores: Sequence[str]) -> RunSpec:
    return RunSpec("backtest", search.config, stores=stores, trial=True)


def tune(search: Search, run: Run, map_jobs: Map) -> Tuned:
    """The winner is chosen on the time folds alone."""
    for check in run.checks:
        if not check.passed:
            log.warning("%s The last fold is scored against it.", check.detail)
    with fit_cache(search.config) as cache:
        made, metric = run_backtest(run.request, cache, map_jobs, brief=True), search.config.forecast.metric
    tables = {name: made.frame(name) for name in ("leaderboard", "scores")}
    if tables["leaderboard"][metric].is_null().all():
        raise InputError(
            f"No fold has sales that {metric} can score. Choose other [backtest] folds, or another metric."
        )
    if search.shuffled:
        with fit_cache(search.config) as cache:
            tables["shuffled"] = shuffled_errors(run.request, search.shuffled, cache, map_jobs)
        means = tables["shuffled"].group_by("model").agg(shuffled_rmse=pl.col("value").mean())
        tables["leaderboard"] = tables["leaderboard"].join(means, on="model", maintain_order="left")
    winner = search.table(tables["leaderboard"]["model"][0])
    return Tuned(tables["leaderboard"], winner, _save(run.spec, tables))


def shuffled_errors(request: Request, folds: int, cache: FitCache, map_jobs: Map) -> pl.DataFrame:
    """The keys, `model` and `value`: each series' RMSE in shuffled folds of its whole history."""
    dataset, length = request.dataset, request.dataset.length
    if (is_open := dataset.open) is not None:
        # The answer comes back in the first period ahead, which must therefore be open.
        ahead = built(len(is_open), length, lambda rows: padded(is_open[rows, :length], length + 1, 1))
        dataset = replace(dataset, open=ahead)
    models: dict[str, Model] = {
        name: Shuffled(model=m, folds=folds) for name, m in request.models.items() if isinstance(m, Learner)
    }
    settings = request.config.forecast.model_copy(update={"quantiles": (), "impute": False})
    config, window = (
        request.config.model_copy(update={"forecast": settings}),
        Window(length, 1, dataset.last_day),
    )
    fitting = Fitting.of(Request(config, dataset, models, (window,)), cache, map_jobs).fit()
    return pl.concat(fitting.shards.each("Finishing", _errors))


def _errors(shard: Shard) -> pl.DataFrame:
    plan, tables = shard.plan(), []
    for name, model in plan.models.items():
        assert isinstance(model, Learner)
        errors = np.full(len(keys := plan.request.dataset.keys), np.nan)
        for batch in plan.batches[NeededFit(model, plan.request.windows[0])]:
            errors[batch.rows] = Fit.read(str(batch.fit)).forecast[:, 0]
        tables.append(keys.with_columns(model=pl.lit(name), value=pl.Series(errors, nan_to_null=True)))
    return pl.concat(tables)


def _save(spec: RunSpec, tables: dict[str, pl.DataFrame]) -> Path:
    path = spec.folder.path / TUNING
    with spec.folder.locked():
        draft = spec.folder.draft()
        write_tables(tables, draft)
        path.mkdir(exist_ok=True)
        (path / "shuffled.parquet").unlink(missing_ok=True)
        for file in draft.iterdir():
            file.replace(path / file.name)
    return path
