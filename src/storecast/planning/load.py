"""The inputs and the planner's files in, one dataset out."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, timedelta

import polars as pl

from storecast.config import Config
from storecast.ingest.load import load_dataset, week_notes
from storecast.numerics.memory import release_memory
from storecast.panel.dataset import Dataset
from storecast.planning.account import Account
from storecast.planning.budget.calendar import with_calendar
from storecast.planning.budget.levels import levels_of
from storecast.planning.lifecycle import LIFECYCLE_COLUMNS, with_lifecycle
from storecast.planning.orders.load import with_orders
from storecast.planning.overrides import OVERRIDE_COLUMNS, with_overrides
from storecast.planning.promotions import promoted, promotion_columns
from storecast.planning.sheet import PlanSheet, empty_sheet, read_sheet
from storecast.reading.reader import Reader

Frames = Mapping[str, pl.DataFrame]

_LATE_DAYS = 14
"""A run that is given no as-of date may take one this long after the sales, beside [gate] late_days."""


def load_planned(
    config: Config, frames: Frames | None = None, as_of: date | None = None, promotions: bool = True
) -> Dataset:
    """Raises InputError for any bad input, with a problem from each of the planner's files that has one."""
    return with_plan(load_dataset(config.data, frames), config, frames, as_of, promotions)[0]


def with_plan(
    dataset: Dataset,
    config: Config,
    frames: Frames | None = None,
    as_of: date | None = None,
    promotions: bool = True,
) -> tuple[Dataset, dict[str, Account]]:
    """Also each file's account of its rows, by the file's name in [plan]."""
    plan, reader, span, accounts = config.plan, Reader(frames or {}), _span(dataset, config, as_of), {}
    findings = reader.findings

    def sheet(location: str, own: tuple[str, ...], text: tuple[str, ...]) -> PlanSheet:
        return read_sheet(reader, location, config.data, dataset, own, text)

    if plan.lifecycle:  # An error stops here, as the other files may name its new series.
        rows = sheet(plan.lifecycle, LIFECYCLE_COLUMNS, ("like", "replaces"))
        dataset, accounts["lifecycle"] = with_lifecycle(dataset, rows, span.start)
    if plan.promotions and promotions:
        with findings.gathering():
            rows = _promotions(reader, plan.promotions, config, dataset)
            dataset, accounts["promotions"] = promoted(dataset, config.data, rows, span.stop)
    if plan.overrides:
        with findings.gathering():
            rows = sheet(plan.overrides, OVERRIDE_COLUMNS, ("reason", "who"))
            dataset, accounts["overrides"] = with_overrides(dataset, rows, span)
    with findings.gathering():
        levels_of(config, dataset.hierarchy)
    for with_file in (with_calendar, with_orders):
        with findings.gathering():
            dataset = with_file(dataset, config, Reader(reader.frames, replace(findings, problems=[])))
    if findings.problems:
        raise findings.error()
    if dataset.price and (model := config.forecast.models[0]) != "auto":
        findings.notes.append(
            f"Only auto is sure to forecast no more at a higher price, and {model} is published."
        )
    if accounts:
        findings.notes += week_notes(dataset, config.data)
    release_memory()
    notes = tuple(dict.fromkeys((*dataset.notes, *findings.notes)))
    return replace(dataset, inputs=dataset.inputs | findings.inputs, notes=notes), accounts


def with_promotions(
    dataset: Dataset,
    config: Config,
    location: str | None,
    frames: Frames | None = None,
    as_of: date | None = None,
) -> Dataset:
    """A dataset that was loaded without promotions, with those of `location`; with none at all for None."""
    reader = Reader(frames or {})
    rows = _promotions(reader, location, config, dataset) if location else empty_sheet(config.data)
    return promoted(dataset, config.data, rows, _span(dataset, config, as_of).stop)[0]


def _promotions(reader: Reader, location: str, config: Config, dataset: Dataset) -> PlanSheet:
    words = [name for name, column in dataset.known.items() if column.categorical]
    own = tuple(dict.fromkeys((*promotion_columns(config.data, dataset), "discount")))
    sheet = read_sheet(reader, location, config.data, dataset, own, words)
    if "discount" not in dataset.known and dataset.price not in dataset.known:
        fix = "Set [data] price to a column that gives the price in each past period."
        sheet.refuse(sheet.given("discount"), "there is no price to take the discount off", fix)
    return sheet


def _span(dataset: Dataset, config: Config, as_of: date | None) -> range:
    """The periods that the run may forecast."""
    periods, late = dataset.periods, timedelta(_LATE_DAYS + (config.gate.late_days or 0))
    latest = min(periods.ended_by(as_of or dataset.last_day + late), dataset.length + periods.year)
    first = max(0, min(latest, dataset.length))
    listed = 0 if dataset.requested is None else dataset.requested.shape[1]
    return range(first, max(max(latest, dataset.length) + config.forecast.horizon, listed))
