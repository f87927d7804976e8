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
from storecast.output.manifest import Manifest, layout
from storecast.output.published import Published
from storecast.output.saved_run import history_table, write_table
from storecast.runs.baseline import baseline
from storecast.runs.compute import RunTables, run_backtest, run_forecast
from storecast.runs.gate.check import Check, GateError, checks_table
from storecast.runs.gate.forecast import rows_check, total_check
from storecast.runs.spec import Run

if TYPE_CHECKING:
    from storecast.report.page import Report

log = logging.getLogger(__name__)

Tables = dict[str, pl.DataFrame]


@dataclass(frozen=True)
class Publication:
    path: Path
    manifest: Manifest
    tables: Tables
    report: "Report | None"
    withheld: str | None
    """Why the run was saved but not published, if it was not."""


def run_plainly(run: Run) -> Publication:
    """Without Prefect."""
    settings = run.spec.config.run
    with deadline(settings.deadline_minutes):
        with Pool(settings) as pool:
            result = compute(run, pool.map)
        return publish(run, result)


@contextmanager
def fit_cache(config: Config) -> Iterator[FitCache]:
    """The config's work folder, cleared before of what killed runs left, and after of unused fits."""
    with FitCache(config.run.work or str(config.output.folder / "work")) as cache:
        cache.clear_dead_runs()
        yield cache
        cache.clear_unused_fits(config.run.keep_fits_days)


def compute(run: Run, map_jobs: Map) -> RunTables:
    start = time.perf_counter()
    with fit_cache(run.spec.config) as cache:
        try:
            result = (run_backtest if run.spec.kind == "backtest" else run_forecast)(
                run.request, cache, map_jobs
            )
        except RunError as error:
            # The fault in the data is the likely cause.
            if run.refused(run.checks):
                raise GateError(run.checks) from error
            raise
        result.tables["baseline"] = baseline(run.request, result.tables, cache)
    run.timings["compute"] = time.perf_counter() - start
    return result


def publish(run: Run, result: RunTables) -> Publication:
    """Save the run, and move its link to it if it may be published. Raises GateError once a refused run is saved."""
    start, spec, folder = time.perf_counter(), run.spec, run.spec.folder
    with folder.locked():
        published = Published(folder, layout(run.request))
        tables, checks, previous = dict(result.tables), run.checks, None
        if spec.kind == "forecast":
            checks = [*checks, *_forecast_checks(run, tables["forecasts"], published)]
            tables |= track_record(run.request, published)
            previous = published.before(run.as_of)
        tables["checks"] = checks_table(checks)
        draft = folder.draft()
        for name, table in tables.items():
            write_table(table, draft / f"{name}.parquet")
        write_table(_history(run), draft / "history.parquet")
        report, warnings = _report(run, tables, previous, draft / "report.html")
        run.timings["publish"] = time.perf_counter() - start
        manifest = _manifest(run, result, checks, [*run.warnings, *published.warnings, *warnings])
        withheld, refused = run.withheld(), run.refused(checks)
        path = folder.commit(draft, manifest)
        if not (withheld or refused):
            folder.point(spec.kind, path)
        if spec.config.output.keep:
            folder.retain(spec.config.output.keep)
    if refused:
        raise GateError(checks, path / "report.html" if report else path)
    return Publication(path, manifest, tables, report, withheld)


def _history(run: Run) -> pl.LazyFrame:
    """A backtest's runs on through its folds."""
    request = run.request
    length = max(
        window.width if run.spec.kind == "backtest" else window.history for window in request.windows
    )
    return history_table(request.dataset, length, request.config.data.target)


def _forecast_checks(run: Run, forecasts: pl.DataFrame, published: Published) -> list[Check]:
    request, config = run.request, run.request.config
    manifest, previous = published.last("forecasts") or (None, None)
    checks = [total_check(request.dataset, request.windows[0].history, forecasts, previous, config.gate)]
    if manifest and previous is not None and not run.spec.stores:
        horizon = config.forecast.horizon
        asked = horizon / manifest.config.get("forecast", {}).get("horizon", horizon)
        checks.append(rows_check(forecasts, previous, request.dataset, asked))
    return checks


def _report(
    run: Run, tables: Tables, previous: pl.DataFrame | None, file: Path
) -> tuple["Report | None", list[str]]:
    """The report, or a warning: a forecast is worth more than its page."""
    if not run.spec.config.report.enabled:
        return None, []
    try:
        from storecast.report.backtest.page import backtest_report
        from storecast.report.forecast.page import forecast_report

        if run.spec.kind == "backtest":
            report = backtest_report(run.request, tables, subset=bool(run.spec.stores))
        else:
            report = forecast_report(run.request, tables, previous, subset=bool(run.spec.stores))
        file.write_text(report.html, encoding="utf-8")
    except (Exception, pl.exceptions.PanicException) as error:
        file.unlink(missing_ok=True)
        warning = f"The report failed, and the run is saved without it: {type(error).__name__}: {error}"
        log.warning("%s", warning)
        return None, [warning]
    return report, []


def _manifest(run: Run, result: RunTables, checks: list[Check], warnings: list[str]) -> Manifest:
    spec, request, dataset = run.spec, run.request, run.request.dataset
    return Manifest(
        kind=spec.kind,
        started=run.started,
        as_of=run.as_of,
        sales_until=dataset.periods.last_day(min(request.windows[-1].history, dataset.length)),
        layout=layout(request),
        scheduled=spec.scheduled,
        trial=spec.is_trial,
        failed_checks=tuple(check.check for check in checks if not check.passed),
        override=spec.override,
        stores=tuple(spec.stores),
        models=tuple(request.models),
        config=spec.config.model_dump(mode="json"),
        inputs=dataset.inputs,
        jobs={"fitted": result.fitted, "reused": result.reused},
        timings=run.timings,
        fit_seconds=result.seconds,
        warnings=tuple(dict.fromkeys((*dataset.notes, *warnings))),
    )
