"""A grid search as a run: it shares a backtest's stored fits, publishes nothing, and writes the folder `tune`."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from storecast.engine.jobs import Map
from storecast.errors import InputError
from storecast.evaluation.search import Search, shuffled_errors
from storecast.output.folder import TUNING
from storecast.output.saved_run import write_tables
from storecast.runs.spec import Run, RunSpec
from storecast.runs.steps import compute, fit_cache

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
    made, metric = compute(run, map_jobs).tables, search.config.forecast.metric
    tables = {name: made[name] for name in ("leaderboard", "scores")}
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
