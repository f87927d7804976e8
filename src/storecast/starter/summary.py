"""What a dataset holds, in sentences for `storecast check`."""

from calendar import day_name
from collections.abc import Iterator

import numpy as np

from storecast.config.data import DataConfig
from storecast.engine.lending import with_lifecycle
from storecast.ingest.sales import gaps
from storecast.ingest.series import describe
from storecast.numerics.arrays import Array
from storecast.panel.cut import SHORT, Status, Window, cut
from storecast.panel.dataset import Column, Dataset, padded
from storecast.panel.demand import demand
from storecast.panel.outliers import outliers
from storecast.panel.periods import LAST_DAY, UNITS, Periods
from storecast.reading.findings import EXAMPLES, quoted, some
from storecast.reading.frequency import weekdays


def summarise(dataset: Dataset, config: DataConfig, horizon: int) -> list[tuple[str, str]]:
    """Pairs of a topic and what was understood about it."""
    periods, sales, unit = dataset.periods, dataset.sales, UNITS[dataset.periods.frequency]
    present = ~np.isnan(sales)
    missing, span = (int(counts.sum()) for counts in gaps([present]))
    rows = int(present.sum())
    counts = " × ".join(f"{column.n_unique():,} {column.name}" for column in dataset.keys)
    lines = [
        ("Files", some(list(dataset.inputs), shown=6)),
        ("Series", f"{len(dataset.keys):,} ({counts})"),
        ("Store", dataset.hierarchy.store or "no key names one"),
        ("Span", f"{periods.dates(0)} to {periods.dates(dataset.length - 1)}, {dataset.length:,} {unit}s"),
        ("Frequency", convention(periods) + (", summed from the rows" if config.sum_to else "")),
        ("Target", f"{config.target}: {rows:,} values, {np.nansum(sales):,.2f} in all"),
        (
            "Gaps",
            f"{_share(missing, span)} {unit}s inside series have no value; absent ones are {dataset.absent}",
        ),
        ("Zeros", _share(int((sales == 0).sum()), rows)),
        ("Negatives", _cells(dataset, *_negatives(sales))),
        ("Outliers", _cells(dataset, *outliers(demand(dataset, dataset.length))[:2])),
        *_statuses(dataset, horizon),
    ]
    if dataset.open is not None:
        lines.append(
            ("Closed", f"{_share(int((dataset.open[:, : dataset.length] == 0).sum()), rows)} {unit}s")
        )
    if dataset.unknown is not None:
        lines.append(("Unknown", f"{dataset.unknown.sum():,} {unit}s are blank, out of stock or excluded"))
    if group := dataset.hierarchy.group:
        lines.append(("Groups", f"{len(dataset.hierarchy.groups.labels):,}, by {group}"))
    if config.attributes:
        counted = (f"{name} ({dataset.hierarchy.table[name].n_unique():,})" for name in config.attributes)
        lines.append(("Attributes", ", ".join(counted)))
    if dataset.price:
        lines.append(("Price", f"{dataset.price}; where no plan gives it, it is the regular one"))
    if dataset.requested is not None:
        ahead = dataset.requested[:, dataset.length :]
        lines.append(("Future", f"{ahead.sum():,} rows, over {ahead.shape[1]:,} {unit}s"))
    if dataset.events.height:
        names = dataset.events["name"].unique(maintain_order=True)
        lines.append(("Events", some([quoted(name) for name in names])))
    lines += [("Known", _coverage(name, column, dataset, horizon)) for name, column in dataset.known.items()]
    for name, column in dataset.static.items():
        given = np.mean(~np.isnan(column.values))
        lines.append(("Known", f"{name} ({_kind(column)}): one value a series, given for {given:.0%}"))
    return lines + [("Note", note) for note in dataset.notes]


def convention(periods: Periods) -> str:
    if periods.frequency == "weekly":
        first, last, label = (
            day_name[int(weekdays(day(0)))] for day in (periods.starts, periods.ends, periods.dates)
        )
        return f"weekly, {first} to {last}, dated on the {label}"
    if periods.frequency == "monthly":
        return "monthly, dated on " + (
            "the last day" if periods.label == LAST_DAY else f"day {periods.label + 1}"
        )
    return "daily"


def _share(count: int, whole: int) -> str:
    return f"{count:,} ({count / max(whole, 1):.1%})"


def _series(dataset: Dataset, row: int) -> str:
    return describe(dataset.keys.columns, dataset.keys.row(row))


def _cells(dataset: Dataset, rows: Array, periods: Array) -> str:
    """How many cells, and the first of them."""
    if not len(rows):
        return "none"
    place = f"{_series(dataset, int(rows[0]))}, {dataset.periods.dates(periods[0])}"
    return f"{len(rows):,}; the most extreme is {dataset.sales[rows[0], periods[0]]:,.10g} ({place})"


def _negatives(sales: Array) -> tuple[Array, Array]:
    rows, periods = np.nonzero(sales < 0)
    order = np.argsort(sales[rows, periods])
    return rows[order], periods[order]


def _statuses(dataset: Dataset, horizon: int) -> Iterator[tuple[str, str]]:
    state, _ = with_lifecycle(dataset, cut(dataset, Window(dataset.length, horizon, dataset.last_day)))
    for topic, kind, meaning in (
        ("New series", Status.NEW, "no history; forecast from similar series"),
        ("Short series", Status.SHORT, f"at most {SHORT} values; forecast from similar series"),
        ("Stopped series", Status.STOPPED, "no sales for over a year; forecast as zero"),
        ("Quiet series", Status.QUIET, "silent for too long to be chance; forecast as zero"),
    ):
        rows = np.flatnonzero(state.status == kind)
        examples = "; ".join(_series(dataset, row) for row in rows[: EXAMPLES - 1].tolist())
        yield topic, f"{len(rows):,} ({meaning}), such as {examples}" if len(rows) else "none"


def _kind(column: Column) -> str:
    return "text" if column.categorical else "number"


def _coverage(name: str, column: Column, dataset: Dataset, horizon: int) -> str:
    length, wanted = dataset.length, np.ones((len(dataset.keys), horizon), bool)
    if dataset.requested is not None and dataset.requested[:, length:].any():
        wanted = dataset.requested[:, length:]
    given = ~np.isnan(padded(column.values, length + wanted.shape[1]))
    past, ahead = given[:, :length][~np.isnan(dataset.sales)].mean(), given[:, length:][wanted].mean()
    return f"{name} ({_kind(column)}): given for {past:.1%} of the history and {ahead:.1%} of the horizon"
