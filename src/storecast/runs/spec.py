"""The first step of a run: from what was asked for to a checked request, with the inputs read once."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta

import numpy as np

from storecast.config import Config
from storecast.engine.request import Request, forecast_request
from storecast.errors import InputError
from storecast.evaluation.folds import backtest_request
from storecast.output.folder import OutputFolder
from storecast.output.manifest import Kind, Manifest, layout
from storecast.output.published import Published
from storecast.panel.dataset import Dataset
from storecast.planning.load import load_planned
from storecast.runs.gate.check import Check, GateError
from storecast.runs.gate.data import data_checks, freshness, planned_values
from storecast.runs.gate.history import same_history
from storecast.runs.gate.last_period import LAST_PERIOD


@dataclass(frozen=True)
class RunSpec:
    kind: Kind
    config: Config
    as_of: Sequence[date] = ()
    """At most one for a forecast. A backtest with none, and no `first`, uses the config's folds."""
    first: date | None = None
    last: date | None = None
    step: int | None = None
    """With `first` and `last`, a backfill's range. In periods; by default a week or a month."""
    stores: Sequence[str] = ()
    trial: bool = False
    scheduled: bool = False
    override: bool = False

    @property
    def folder(self) -> OutputFolder:
        return OutputFolder(self.config.output.folder)

    @property
    def is_trial(self) -> bool:
        return self.trial or bool(self.stores)


@dataclass(frozen=True)
class Run:
    spec: RunSpec
    request: Request
    checks: list[Check]
    timings: dict[str, float] = field(default_factory=dict)
    """Seconds by step; each step adds its own."""
    warnings: Sequence[str] = ()
    started: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def as_of(self) -> date:
        return self.request.windows[-1].as_of

    def refused(self, checks: Sequence[Check]) -> bool:
        """Whether a failed check stops a run that would otherwise be published."""
        return not (all(check.passed for check in checks) or self.spec.override or self.withheld())

    def withheld(self) -> str | None:
        """Why this run may not become the current one of its kind, if it may not."""
        if self.spec.is_trial:
            return "it is a trial"
        if self.spec.kind == "forecast" and (latest := self.spec.folder.current("forecast")):
            published = Manifest.read(latest)
            if published.as_of > self.as_of:
                return f"the published forecast has a later as-of date, {published.as_of}"
            if published.as_of == self.as_of and published.started > self.started:
                return "a run that read the data later is published already"
        return None


def read(spec: RunSpec) -> Run:
    """Raises InputError for bad input, before anything is written."""
    start, config = time.perf_counter(), spec.config
    spec.folder.verify()
    dataset = _subset(load_planned(config, as_of=max(spec.as_of, default=None)), spec.stores)
    checks: list[Check] = []
    if spec.kind == "backtest":
        request = backtest_request(config, dataset, [*spec.as_of, *_range(spec, dataset)] or None)
        if max(window.width for window in request.windows) >= dataset.length:
            checks = data_checks(dataset, dataset.length, config.gate)[:1]
    else:
        as_of = spec.as_of[0] if spec.as_of else _default_as_of(spec, dataset)
        # Once published, a mistyped year would hold back every run until then. A day allows for time zones.
        if as_of > max(date.today() + timedelta(1), dataset.last_day):
            raise InputError(
                f"The as-of date {as_of} has not come yet, and the sales end on {dataset.last_day}. "
                "Give the last day known, or none."
            )
        checks = data_checks(
            dataset, max(1, dataset.periods.ended_by(as_of)), config.gate, _accepted(spec, dataset)
        )
        if spec.scheduled:
            checks.insert(0, freshness(dataset, as_of, config.gate))
            # Stale data also lacks the horizon's known values, and that error would hide the cause.
            if not checks[0].passed:
                raise GateError(checks)
        request = forecast_request(config, dataset, as_of)
        checks.append(planned_values(dataset, request.windows[0]))
    published = Published(spec.folder, layout(config, dataset))
    if spec.kind == "forecast" and not spec.stores and (seen := published.last("history")):
        manifest, history = seen
        length = min(request.windows[0].history, dataset.length)
        checks.append(same_history(dataset, length, history, not manifest.failed_checks, config.gate))
    return Run(spec, request, checks, {"read": time.perf_counter() - start}, published.warnings)


def _default_as_of(spec: RunSpec, dataset: Dataset) -> date:
    """The end of the data; but a scheduled run is dated after that, and its rerun must be able to replace it."""
    if latest := spec.folder.current("forecast"):
        published = Manifest.read(latest)
        if (
            published.as_of > dataset.last_day
            and freshness(dataset, published.as_of, spec.config.gate).passed
        ):
            return published.as_of
    return dataset.last_day


def _accepted(spec: RunSpec, dataset: Dataset) -> int:
    latest = spec.folder.current("forecast")
    if latest and LAST_PERIOD in (published := Manifest.read(latest)).failed_checks:
        return dataset.periods.ended_by(published.sales_until)
    return 0


def _subset(dataset: Dataset, stores: Sequence[str]) -> Dataset:
    if not stores:
        return dataset
    column = dataset.keys[dataset.hierarchy.outer]
    if unknown := sorted(set(stores) - set(column.unique())):
        raise InputError(
            f"The column {column.name} has no {unknown[0]!r}. Name stores as the data does, such as {column[0]!r}."
        )
    rows = np.flatnonzero(column.is_in(list(stores)))
    return dataset.take(dataset.life.with_lenders(rows) if dataset.life else rows)


def _range(spec: RunSpec, dataset: Dataset) -> list[date]:
    if spec.first is None:
        if spec.last or spec.step:
            raise InputError("A range of as-of dates needs its first date (--from).")
        return []
    periods, first = dataset.periods, spec.first
    last = min(spec.last or periods.last_day(dataset.length - 1), dataset.last_day)
    if not periods.first <= first <= last:
        raise InputError(
            f"There is no as-of date from {first} to {spec.last or last}: the sales run from "
            f"{periods.first} to {dataset.last_day}. Give a range within them, the earlier date first."
        )
    step = spec.step or periods.week
    if periods.frequency == "monthly":
        counts = range(periods.ended_by(first) + step, periods.ended_by(last) + 1, step)
        return [first, *map(periods.last_day, counts)]
    return [first + timedelta(day) for day in range(0, (last - first).days + 1, step * int(periods.days))]
