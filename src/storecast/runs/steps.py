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
from storecast.lifetime import deadline
from storecast.pipeline.jobs import Map
from storecast.pipeline.pool import Pool
from storecast.pipeline.run import Result, run_backtest, run_forecast
from storecast.pipeline.store import Store
from storecast.runs.baseline import baseline
from storecast.runs.gate import checks_table, total_check
from storecast.runs.manifest import Manifest, layout
from storecast.runs.order import Run
from storecast.runs.track_record import track_record

if TYPE_CHECKING:
    from storecast.report.page import Report

log = logging.getLogger(__name__)

Tables = dict[str, pl.DataFrame]


@dataclass(frozen=True)
class Outcome:
    path: Path
    manifest: Manifest
    tables: Tables
    report: "Report | None"
    withheld: str | None
    """Why the run was saved but not published, if it was not."""


def run_plainly(run: Run) -> Outcome:
    """Without Prefect."""
    settings = run.order.config.run
    with deadline(settings.deadline_minutes):
        run.enforce(run.checks)
        with Pool(settings) as pool:
            result = compute(run, pool.map)
        return publish(run, result)


@contextmanager
def work_store(config: Config) -> Iterator[Store]:
    """The config's work folder, cleared before of what killed runs left, and after of unused fits."""
    with Store(config.run.work or str(config.output.folder / "work")) as store:
        store.clear_dead_runs()
        yield store
        store.clear_unused_fits(config.run.keep_fits_days)


def compute(run: Run, map_jobs: Map) -> Result:
    start = time.perf_counter()
    with work_store(run.order.config) as store:
        result = (run_backtest if run.order.kind == "backtest" else run_forecast)(
            run.request, store, map_jobs
        )
        result.tables["baseline"] = baseline(run.request, result.tables, store)
    run.timings["compute"] = time.perf_counter() - start
    return result


def publish(run: Run, result: Result) -> Outcome:
    """Save the run, and move its link to it if it may be published. Raises GateError before it writes."""
    start, order, folder = time.perf_counter(), run.order, run.order.folder
    with folder.locked():
        tables, previous = result.tables, None
        if order.kind == "forecast":
            tables, previous = _reviewed(run, tables)
        draft = folder.draft()
        for name, table in tables.items():
            write_table(table, draft / f"{name}.parquet")
        report, warnings = _report(run, tables, previous, draft / "report.html")
        run.timings["publish"] = time.perf_counter() - start
        manifest, withheld = _manifest(run, result, warnings), run.withheld()
        path = folder.commit(draft, manifest)
        if not withheld:
            folder.point(order.kind, path)
        if order.config.output.keep:
            folder.retain(order.config.output.keep)
    return Outcome(path, manifest, tables, report, withheld)


def write_table(table: pl.DataFrame, path: Path) -> None:
    try:
        with path.open("wb") as file:
            table.write_parquet(file)
    except pl.exceptions.ComputeError as error:  # How polars tells of a full disk.
        raise OSError(f"{path} could not be written: {error}") from None


def _reviewed(run: Run, tables: Tables) -> tuple[Tables, pl.DataFrame | None]:
    """`tables` with the checks and the track record; and the published forecast, if it is comparable."""
    request, published = run.request, run.order.folder.published()
    earlier = {
        path: manifest for path in published if (manifest := Manifest.read(path)).layout == layout(request)
    }
    previous = None
    if published and published[-1] in earlier:
        previous = pl.read_parquet(published[-1] / "forecasts.parquet", glob=False)
    history, gate = request.windows[0].history, request.config.gate
    checks = [*run.checks, total_check(request.dataset, history, tables["forecasts"], previous, gate)]
    run.enforce(checks)
    return tables | track_record(request, earlier) | {"checks": checks_table(checks)}, previous


def _report(
    run: Run, tables: Tables, previous: pl.DataFrame | None, file: Path
) -> tuple["Report | None", list[str]]:
    """The report, or a warning: a forecast is worth more than its page."""
    if not run.order.config.report.enabled:
        return None, []
    try:
        from storecast.report.backtest import backtest_report
        from storecast.report.forecast import forecast_report

        if run.order.kind == "backtest":
            report = backtest_report(run.request, tables, subset=bool(run.order.stores))
        else:
            report = forecast_report(run.request, tables, previous, subset=bool(run.order.stores))
        file.write_text(report.html, encoding="utf-8")
    except (Exception, pl.exceptions.PanicException) as error:
        file.unlink(missing_ok=True)
        warning = f"The report failed, and the run is saved without it: {type(error).__name__}: {error}"
        log.warning("%s", warning)
        return None, [warning]
    return report, []


def _manifest(run: Run, result: Result, warnings: list[str]) -> Manifest:
    order, request, dataset = run.order, run.request, run.request.dataset
    return Manifest(
        kind=order.kind,
        started=run.started,
        as_of=run.as_of,
        sales_until=dataset.periods.last_day(min(request.windows[-1].history, dataset.length)),
        layout=layout(request),
        scheduled=order.scheduled,
        trial=order.is_trial,
        stores=tuple(order.stores),
        models=tuple(request.models),
        config=order.config.model_dump(mode="json"),
        inputs=dataset.inputs,
        jobs={"fitted": result.fitted, "reused": result.reused},
        timings=run.timings,
        fit_seconds=result.seconds,
        warnings=(*dataset.notes, *warnings),
    )
