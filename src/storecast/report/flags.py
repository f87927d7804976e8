"""The periods that are special to a series: holidays, promotions and other flags, and closures."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from storecast.config import Config
from storecast.config.presentation import MAX_MARKS
from storecast.numerics.arrays import Array
from storecast.numerics.packed import row_ranges
from storecast.panel.blanks import is_flag
from storecast.panel.dataset import Column, Dataset

EVENTS, CLOSED = "Holiday or event", "Closed"
_SAMPLE = 500


def flag_columns(config: Config, dataset: Dataset) -> dict[str, Column]:
    """The holiday flag, and the known columns that are flags or text."""
    columns = {}
    if dataset.holiday is not None:
        columns[config.data.holiday or "Holiday"] = Column(dataset.holiday)
    known = dataset.known.items()
    flags = {name: column for name, column in known if column.categorical or _flags(config, column.values)}
    return columns | {name: column for name, column in flags.items() if name != config.data.open}


def _flags(config: Config, values: Array) -> bool:
    """Summing turns a flag into the share of each period's rows that have it, which is 0 in some periods."""

    def parts() -> Iterator[Array]:
        return (values[rows] for rows in row_ranges(*values.shape))

    return all(map(is_flag, parts())) or bool(
        config.data.sum_to
        and not any(((part < 0) | (part > 1)).any() for part in parts())
        and any((part == 0).any() for part in parts())
    )


@dataclass(frozen=True)
class Flag:
    """On where a column is known, and is not 0 or, for text, its commonest value."""

    values: Array
    usual: int

    @classmethod
    def of(cls, column: Column) -> "Flag":
        if not column.categorical:
            return cls(column.values, 0)
        sample = column.values[:: max(1, len(column.values) // _SAMPLE)]
        counts = np.bincount(sample[~np.isnan(sample)].astype(np.int32), minlength=1)
        return cls(column.values, int(counts.argmax()))

    def __call__(self, rows: Array | slice) -> Array:
        """[row, period] bool."""
        values = self.values[rows]
        return np.asarray((values != self.usual) & ~np.isnan(values))


def drawn_flags(config: Config, dataset: Dataset) -> dict[str, Flag]:
    """The known columns that a chart marks."""
    columns = flag_columns(config, dataset)
    if config.report.marks is not None:
        known = columns | dataset.known
        columns = {name: known[name] for name in config.report.marks if name in known}
    return {name: Flag.of(column) for name, column in list(columns.items())[:MAX_MARKS]}


def unknown_marks(config: Config, dataset: Dataset) -> list[str]:
    """A sentence for each. A slip in a chart's option is no reason to stop a forecast."""
    names = [name for name in config.report.marks or () if name not in {*dataset.known, config.data.holiday}]
    return [
        f"[report] marks names {name!r}, which is not a known column, so it is not drawn." for name in names
    ]


def event_periods(dataset: Dataset, width: int) -> Array:
    """[series, width] bool: the periods that hold an event of the series' region."""
    flags = np.zeros((len(dataset.keys), width), bool)
    for region, periods in _events(dataset, width).group_by("region").agg("period").iter_rows():
        if region is None:
            flags[:, periods] = True
        elif column := dataset.hierarchy.region:
            flags[np.ix_(dataset.hierarchy.table[column].eq_missing(region).to_numpy(), periods)] = True
    return flags


def event_names(dataset: Dataset, width: int) -> dict[int, list[tuple[str, list[str | None]]]]:
    """For each period that holds events: their names, each with its regions. None is everywhere."""
    events = _events(dataset, width).group_by("period", "name").agg(pl.col("region").unique().sort())
    return events.sort("period", "name").rows_by_key("period")


def _events(dataset: Dataset, width: int) -> pl.DataFrame:
    events = dataset.events.with_columns(period=dataset.periods.containing(dataset.events["day"].to_numpy()))
    return events.filter(pl.col("period").is_between(0, width - 1))
