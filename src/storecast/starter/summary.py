"""What a dataset holds, in sentences for `storecast check`."""

from calendar import day_name
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from storecast.config.data import DataConfig
from storecast.engine.lending import with_lifecycle
from storecast.ingest.sales import gaps
from storecast.ingest.series import describe
from storecast.numerics.arrays import Array
from storecast.numerics.packed import blocks, row_ranges
from storecast.panel.cut import SHORT, Status, Window, cut
from storecast.panel.dataset import Column, Dataset, padded
from storecast.panel.demand import demand
from storecast.panel.outliers import outliers
from storecast.panel.periods import LAST_DAY, UNITS, Periods
from storecast.reading.findings import EXAMPLES, quoted, some
from storecast.reading.frequency import weekdays


class _Cells(NamedTuple):
    """Some cells, and the most extreme of them."""

    number: int
    size: float = -1
    row: int = 0
    period: int = 0


def summarise(dataset: Dataset, config: DataConfig, horizon: int) -> list[tuple[str, str]]:
    """Pairs of a topic and what was understood about it."""
    periods, unit = dataset.periods, UNITS[dataset.periods.frequency]
    missing, span = (
        int(counts.sum()) for counts in gaps(~np.isnan(block) for block in blocks(dataset.sales))
    )
    rows, total, zeros, negatives, far, statuses = span - missing, 0.0, 0, [], [], []
    for series, part in dataset.parts():
        total, zeros = total + np.nansum(part.sales), zeros + int(np.count_nonzero(part.sales == 0))
        at = np.nonzero(part.sales < 0)
        negatives.append(_extreme(series[at[0]], at[1], -part.sales[at]))
        own, period, usual = outliers(sold := demand(part, part.length))
        far.append(_extreme(series[own], period, np.abs(sold[own, period] - usual)))
        statuses.append(_status(dataset, series, horizon))
    counts = " × ".join(f"{column.n_unique():,} {column.name}" for column in dataset.keys)
    lines = [
        ("Files", some(list(dataset.inputs), shown=6)),
        ("Series", f"{len(dataset.keys):,} ({counts})"),
        ("Store", dataset.hierarchy.store or "no key names one"),
        ("Span", f"{periods.dates(0)} to {periods.dates(dataset.length - 1)}, {dataset.length:,} {unit}s"),
        ("Frequency", convention(periods) + (", summed from the rows" if config.sum_to else "")),
        ("Target", f"{config.target}: {rows:,} values, {total:,.2f} in all"),
        (
            "Gaps",
            f"{_share(missing, span)} {unit}s inside series have no value; absent ones are {dataset.absent}",
        ),
        ("Zeros", _share(zeros, rows)),
        ("Negatives", _cells(dataset, negatives)),
        ("Outliers", _cells(dataset, far)),
        *_statuses(dataset, np.concatenate(statuses)),
    ]
    if dataset.open is not None:
        closed = sum(int((block[:, : dataset.length] == 0).sum()) for block in blocks(dataset.open))
        lines.append(("Closed", f"{_share(closed, rows)} {unit}s"))
    if dataset.unknown is not None:
        unknown = sum(block.sum() for block in blocks(dataset.unknown))
        lines.append(("Unknown", f"{unknown:,} {unit}s are blank, out of stock or excluded"))
    if group := dataset.hierarchy.group:
        lines.append(("Groups", f"{len(dataset.hierarchy.groups.labels):,}, by {group}"))
    if config.attributes:
        counted = (f"{name} ({dataset.hierarchy.table[name].n_unique():,})" for name in config.attributes)
        lines.append(("Attributes", ", ".join(counted)))
    if dataset.price:
        lines.append(("Price", f"{dataset.price}; where no plan gives it, it is the regular one"))
    if dataset.requested is not None:
        ahead = sum(block[:, dataset.length :].sum() for block in blocks(dataset.requested))
        reach = max(0, dataset.requested.shape[1] - dataset.length)
        lines.append(("Future", f"{ahead:,} rows, over {reach:,} {unit}s"))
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


def _extreme(rows: Array, periods: Array, sizes: Array) -> _Cells:
    if not len(rows):
        return _Cells(0)
    at = sizes.argmax()
    return _Cells(len(rows), sizes[at], int(rows[at]), int(periods[at]))


def _cells(dataset: Dataset, parts: list[_Cells]) -> str:
    if not (count := sum(part.number for part in parts)):
        return "none"
    _, _, row, period = max(parts, key=lambda part: part.size)
    place = f"{_series(dataset, row)}, {dataset.periods.dates(period)}"
    return f"{count:,}; the most extreme is {dataset.sales[row : row + 1][0, period]:,.10g} ({place})"


def _status(dataset: Dataset, series: Array, horizon: int) -> Array:
    """[series] `Status`."""
    needed = series if dataset.life is None else dataset.life.with_lenders(series)
    part = dataset.part(needed).unpacked()
    state, _ = with_lifecycle(part, cut(part, Window(part.length, horizon, part.last_day)))
    return np.asarray(state.status[np.searchsorted(needed, series)])


def _statuses(dataset: Dataset, statuses: Array) -> Iterator[tuple[str, str]]:
    for topic, kind, meaning in (
        ("New series", Status.NEW, "no history; forecast from similar series"),
        ("Short series", Status.SHORT, f"at most {SHORT} values; forecast from similar series"),
        ("Stopped series", Status.STOPPED, "no sales for over a year; forecast as zero"),
        ("Quiet series", Status.QUIET, "silent for too long to be chance; forecast as zero"),
    ):
        rows = np.flatnonzero(statuses == kind)
        examples = "; ".join(_series(dataset, row) for row in rows[: EXAMPLES - 1].tolist())
        yield topic, f"{len(rows):,} ({meaning}), such as {examples}" if len(rows) else "none"


def _kind(column: Column) -> str:
    return "text" if column.categorical else "number"


def _coverage(name: str, column: Column, dataset: Dataset, horizon: int) -> str:
    length, listed = dataset.length, dataset.requested if dataset.listed.stop > dataset.length else None
    width = length + horizon if listed is None else listed.shape[1]
    counts = np.zeros((2, 2))
    for rows in row_ranges(len(dataset.sales), width):
        given = ~np.isnan(padded(column.values[rows], width))
        sold = given[:, :length][~np.isnan(dataset.sales[rows])]
        wanted = given[:, length:] if listed is None else given[:, length:][listed[rows][:, length:]]
        counts += [[sold.sum(), wanted.sum()], [sold.size, wanted.size]]
    past, ahead = counts[0] / counts[1]
    return f"{name} ({_kind(column)}): given for {past:.1%} of the history and {ahead:.1%} of the horizon"
