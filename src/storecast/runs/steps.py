"""The steps of a run after reading: compute, then publish. Prefect's flows and the plain path both take them."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from storecast.config import Config
from storecast.engine.cache import FitCache
from storecast.engine.jobs import Map
from storecast.engine.pool import Pool
from storecast.errors import RunError
from storecast.evaluation.track_record import track_record
from storecast.lifetime import deadline
from storecast.numerics.memory import release_memory
from storecast.output.history import history_tables
from storecast.output.manifest import Manifest, layout
from storecast.output.published import Published
from storecast.output.saved_run import SavedRun, write_tables
from storecast.output.sinks import send
from storecast.report.flags import drawn_flags
from storecast.runs.compute import RunTables, run_backtest, run_forecast
from storecast.runs.gate.check import Check, GateError, checks_table
from storecast.runs.gate.forecast import forecast_checks
from storecast.runs.spec import Run

if TYPE_CHECKING:
    from storecast.report.page import Report

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Publication:
    path: Path
    manifest: Manifest
    tables: dict[str, pl.DataFrame]
    """Without the long ones of a chain in shards."""
    report: "Report | None"
    withheld: str | None
    """Why the run was saved but not published, if it was not."""


def run_plainly(run: Run) -> Publication:
    """Without Prefect."""
    settings = run.spec.config.run
    with deadline(settings.deadline_minutes), fit_cache(run.spec.config) as cache:
        with Pool(settings) as pool:
            result = compute(run, cache, pool.map)
        return publish(run, result)


@contextmanager
def fit_cache(config: Config) -> Iterator[FitCache]:
    """The config's work folder, cleared before of what killed runs left, and after of unused fits."""
    with FitCache(config.run.work or str(config.output.folder / "work")) as cache:
        cache.clear_dead_runs()
        yield cache
        cache.clear_unused_fits(config.run.keep_fits_days)


def compute(run: Run, cache: FitCache, map_jobs: Map) -> RunTables:
    """`cache` must stay open until the result is published."""
    start, fitted = time.perf_counter(), run_backtest if run.spec.kind == "backtest" else run_forecast
    try:
        result = fitted(run.request, cache, map_jobs, baseline=True)
    except RunError as error:
        # The fault in the data is the likely cause.
        if run.refused(run.checks):
            raise GateError(run.checks) from error
        raise
    release_memory()
    run.timings["compute"] = time.perf_counter() - start
    return result


def publish(run: Run, result: RunTables) -> Publication:
    """Save the run, and move its link to it if it may be published. Raises GateError once a refused run is saved."""
    start, spec, folder = time.perf_counter(), run.spec, run.spec.folder
    dataset = run.request.dataset
    with folder.locked():
        published = Published(folder, layout(run.request.config, dataset))
        write_tables(result.tables, draft := folder.draft())
        held = {name: table for name, table in result.tables.items() if isinstance(table, pl.DataFrame)}
        record, checks, previous = dict[str, pl.DataFrame](), run.checks, None
        if spec.kind == "forecast":
            checks = [*checks, *forecast_checks(run, SavedRun(draft, held).scan("forecasts"), published)]
            record = track_record(run.request, published)
            previous = published.before(run.as_of)
        write_tables(record := record | {"checks": checks_table(checks)}, draft)
        saved = SavedRun(draft, tables := held | record)
        saved.manifest, saved.dataset = (manifest := _manifest(run, result, checks)), dataset
        write_tables(history_tables(dataset, manifest, drawn_flags(spec.config, dataset)), draft)
        report, warnings = _report(saved, previous)
        manifest.timings["publish"] = time.perf_counter() - start
        manifest.warnings = tuple(
            dict.fromkeys((*dataset.notes, *run.warnings, *published.warnings, *warnings))
        )
        withheld, refused = run.withheld(), run.refused(checks)
        path = folder.commit(draft, manifest)
        if not (withheld or refused):
            folder.point(spec.kind, path)
            if spec.kind == "forecast":
                send(spec.config.publish, path)
        if spec.config.output.keep:
            folder.retain(spec.config.output.keep)
    if refused:
        raise GateError(checks, path / "report.html" if report else path)
    return Publication(path, manifest, tables, report, withheld)


def _report(run: SavedRun, previous: pl.LazyFrame | None) -> tuple["Report | None", list[str]]:
    """The report, or a warning: a forecast is worth more than its page."""
    if not run.config.report.enabled:
        return None, []
    file = run.path / "report.html"
    try:
        from storecast.report.backtest.page import backtest_report
        from storecast.report.forecast.page import forecast_report

        report = backtest_report(run) if run.manifest.kind == "backtest" else forecast_report(run, previous)
        file.write_text(report.html, encoding="utf-8")
    except (Exception, pl.exceptions.PanicException) as error:
        file.unlink(missing_ok=True)
        warning = f"The report failed, and the run is saved without it: {type(error).__name__}: {error}"
        log.warning("%s", warning)
        return None, [warning]
    return report, []


def _manifest(run: Run, result: RunTables, checks: list[Check]) -> Manifest:
    return Manifest.of(
        run.request,
        run.spec.kind,
        started=run.started,
        scheduled=run.spec.scheduled,
        trial=run.spec.is_trial,
        failed_checks=tuple(check.check for check in checks if not check.passed),
        override=run.spec.override,
        stores=tuple(run.spec.stores),
        jobs={"fitted": result.fitted, "reused": result.reused},
        shards=result.shards,
        timings=run.timings,
        fit_seconds=result.seconds,
    )
