"""The periods that a budget is kept in, and how a forecast's own periods fall into them."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import polars as pl

from storecast.config import Config
from storecast.config.sums import CALENDARS
from storecast.errors import InputError
from storecast.numerics.arrays import Array
from storecast.panel.cut import Window
from storecast.panel.dataset import Dataset
from storecast.panel.lifecycle import ALWAYS
from storecast.panel.periods import Periods
from storecast.planning.sheet import PlanSheet
from storecast.reading.header import Wanted
from storecast.reading.reader import Reader

OUTSIDE = "Outside the calendar"
_STEPS = dict(
    zip(CALENDARS, [("1w", "%G-W%V"), ("1mo", "%Y-%m"), ("1q", "%Y-Q%q"), ("1y", "%Y")], strict=True)
)


@dataclass(frozen=True)
class Spans:
    """The periods of a calendar that a horizon touches."""

    labels: pl.DataFrame
    """`period`; the `first_date` and `last_date` that the horizon covers; and whether that is `partial`."""
    shares: Array
    """[span, lead] the share of each lead's days that lie in the span. A lead's shares add up to 1."""


def day_shares(periods: Periods, window: Window, first: Array | int, stop: Array) -> Array:
    """[stretch, lead] the share of each lead from the days `first` up to `stop`, counted from 1970."""
    edges = periods.starts(np.arange(window.history, window.width + 1)).astype(np.int64)
    days = np.minimum(edges[1:], stop[:, None]) - np.maximum(edges[:-1], np.reshape(first, (-1, 1)))
    return np.asarray(np.maximum(days, 0) / np.diff(edges))


def spans_of(dataset: Dataset, window: Window, calendar: str) -> Spans:
    """Days that a fiscal calendar leaves out form periods of their own, so that no sale drops out of the budget."""
    begin, end = dataset.periods.starts(np.array([window.history, window.width]))
    listed = _regular(calendar, begin.item(), end.item()) if dataset.calendar is None else dataset.calendar
    first, stop = listed["first"].to_numpy(), listed["stop"].to_numpy()
    edges = np.unique(np.clip([*first, *stop, *ALWAYS], int(begin.astype(int)), int(end.astype(int))))
    at = np.maximum(np.searchsorted(first, edges[:-1], side="right") - 1, 0)
    inside = (first[at] <= edges[:-1]) & (edges[:-1] < stop[at])
    labels = {
        "period": np.where(inside, listed["name"].to_numpy()[at], OUTSIDE).tolist(),
        "first_date": edges[:-1].astype("M8[D]"),
        "last_date": (edges[1:] - 1).astype("M8[D]"),
        "partial": inside & (np.diff(edges) < (stop - first)[at]),
    }
    return Spans(pl.DataFrame(labels), day_shares(dataset.periods, window, edges[:-1], edges[1:]))


def _regular(calendar: str, begin: date, end: date) -> pl.DataFrame:
    step, name = _STEPS[calendar]
    first = pl.date_range(pl.lit(begin).dt.truncate(step), end, step)
    return pl.select(
        name=first.dt.strftime(name), first=first.cast(pl.Int64), stop=first.dt.offset_by(step).cast(pl.Int64)
    )


def with_calendar(dataset: Dataset, config: Config, reader: Reader) -> Dataset:
    """Reads the fiscal calendar, if `[totals] calendar` names a file."""
    if (location := config.totals.calendar) in CALENDARS:
        return dataset
    wanted = Wanted(("name", "start", "end"), text=("name",))
    if (table := reader.read(location, config.data.model_copy(update={"sheet": None}), wanted)) is None:
        raise InputError(
            f"{reader.findings.error()}\n[totals] calendar is {', '.join(CALENDARS)}, or a file with the columns "
            "name, start and end."
        )
    sheet = PlanSheet(table, (), dataset.date_order)
    sheet = sheet.keep(np.any([sheet.given(column) for column in wanted.required], axis=0))
    if not len(sheet):
        raise InputError(f"{table.name}: lists no period. Give each a name, a start and an end.")
    for column in wanted.required:
        sheet.refuse(
            ~sheet.given(column), f"{column} is blank", "Give each period a name, a start and an end."
        )
    first, last = sheet.days()
    order = np.argsort(first, kind="stable")
    if len(clashes := np.flatnonzero(first[order[1:]] <= last[order[:-1]])):
        one, other = order[clashes[0] :][:2]
        raise InputError(
            f"{table.name}: {sheet.show(one)} and {sheet.show(other)} overlap. A day belongs to one period, "
            "and end is a period's last day."
        )
    names = sheet.text("name").str.strip_suffix(" 00:00:00")
    return replace(dataset, calendar=pl.DataFrame({"name": names, "first": first, "stop": last + 1})[order])
