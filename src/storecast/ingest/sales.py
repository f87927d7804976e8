"""The matrix of sales, and the cells whose demand is unknown."""

import numpy as np
import polars as pl

from storecast.config.data import DataConfig
from storecast.ingest.cells import PlacedTable
from storecast.ingest.series import describe
from storecast.numerics.arrays import Array
from storecast.panel.periods import UNITS, Periods
from storecast.reading.findings import Findings, quoted
from storecast.reading.limits import check_cells
from storecast.reading.rows import Rows
from storecast.reading.text.date_words import minute_of_day

MAX_UNEXPLAINED = 0.1


def gaps(present: Array) -> tuple[Array, Array]:
    """[series] the periods with no row between a series' first and last, and the periods in that span."""
    first, last = present.argmax(axis=1), present.shape[1] - present[:, ::-1].argmax(axis=1)
    count = np.count_nonzero(present, axis=1)
    span = np.where(count > 0, last - first, 0)
    return span - count, span


def check_absent(present: Array, keys: pl.DataFrame, periods: Periods, name: str, findings: Findings) -> None:
    """With `absent` unset, a few missing rows are taken as unknown. With many, the choice moves every forecast."""
    missing, span = gaps(present)
    share, unit = missing.sum() / span.sum(), UNITS[periods.frequency]
    if share > MAX_UNEXPLAINED:
        worst = int(missing.argmax())
        start = present[worst].argmax()
        day = periods.dates(start + present[worst, start:].argmin())
        example = f"{describe(keys.columns, keys.row(worst))} on {day}"
        findings.problems.append(
            f"{name}: {share:.0%} of the {unit}s inside series have no row, such as {example}. Say what that means "
            'in [data]: absent = "zero" if nothing was sold, or absent = "unknown" if the figure is missing or the '
            "store was closed."
        )
    elif share:
        findings.notes.append(
            f"Inside series, {unit}s with no row ({missing.sum():,}) count as unknown. "
            'Set absent = "zero" if nothing was sold in them.'
        )


def check_overlap(rows: Rows, series: Array, date: str, findings: Findings) -> None:
    """Files from several tills may share a series and a day. Files that cover a day twice may not be summed."""
    table, part = rows.table, pl.col("part")
    if len(table.parts) == 1:
        return
    lines = pl.DataFrame({"series": series, "day": rows.days, "value": rows.values}).with_row_index()
    lines = lines.with_columns(
        part=table.part_of(np.arange(len(rows))), minute=minute_of_day(table.frame[date])
    )
    several = part.min() != part.max()
    shared = lines.filter(several.over("day"))
    same = ["series", "day", "minute", "value"]
    copied = shared.with_columns(twice=several.over(same)).filter(pl.col("twice").all().over("part", "day"))
    if copied.is_empty() and shared.height and 2 * shared["day"].n_unique() < len(rows.calendar[0]):
        # Daily figures, not lines, in files that follow one another: a day in two of them has been restated.
        same = ["series", "day"]
        if not lines.select(part, *same).is_duplicated().any():
            copied = shared.filter(several.over(same))
    if copied.height:
        line = copied.head(1)
        twin = shared.join(line, on=same, how="semi", nulls_equal=True).filter(part != line["part"])
        findings.problems.append(
            f"{table.name}: the files overlap on {line['day'].cast(pl.Date)[0]}, and summing would count sales twice: "
            f"{table.place(line['index'][0])} is also {table.place(twin['index'][0])}. Keep each day in one file."
        )


def partly_missing(rows: Rows, series: Array, placed: PlacedTable, periods: Periods) -> Array:
    """`placed.shape` bool: sums that lack a day on which others sold, and on whose weekday the series has before."""
    first = int(periods.starts(0).astype(int))
    length = -(-(int(periods.starts(placed.shape[1]).astype(int)) - first) // 7) * 7
    check_cells(rows.table.name, placed.shape[0], length)
    present = np.zeros((placed.shape[0], length), bool)
    present[series, rows.days - first] = True
    usual = np.logical_or.accumulate(present.reshape(len(present), -1, 7), axis=1).reshape(present.shape)
    starts = periods.starts(np.arange(placed.shape[1])).astype(int) - first
    return np.asarray(np.logical_or.reduceat(usual & ~present & present.any(axis=0), starts, axis=1))


def excluded(
    config: DataConfig, keys: pl.DataFrame, periods: Periods, length: int, findings: Findings
) -> Array:
    """[series, length] bool: the periods that touch a range in `exclude`."""
    cells = np.zeros((len(keys), length), bool)
    for span in config.exclude:
        chosen = np.ones(len(keys), bool)
        for key, ids in span.where.items():
            chosen &= keys[key].is_in(list(ids)).to_numpy()
            if strays := sorted(set(ids) - set(keys[key])):
                findings.problems.append(
                    f"[data] exclude: no series has {key} {quoted(strays[0])}. Write it as the sales file does, "
                    f"such as {quoted(keys[key][0])}."
                )
        first, last = (int(periods.containing(day)) for day in (span.first, span.last))
        cells[chosen, max(0, first) : max(0, last + 1)] = True
    return cells
