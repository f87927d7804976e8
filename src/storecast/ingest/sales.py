"""The matrix of sales, and the cells whose demand is unknown."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl

from storecast.config.data import DataConfig
from storecast.ingest.cells import PlacedTable
from storecast.ingest.series import describe
from storecast.ingest.timeline import periods_of
from storecast.numerics.arrays import Array
from storecast.numerics.grouped import Grouped, tally
from storecast.numerics.packed import blocks, built, mapped, row_ranges
from storecast.panel.dataset import padded
from storecast.panel.periods import UNITS, Periods
from storecast.reading.findings import Findings, quoted
from storecast.reading.limits import check_cells
from storecast.reading.rows import Rows
from storecast.reading.text.date_words import minute_of_day

MAX_UNEXPLAINED = 0.1


def gaps(present: Iterable[Array]) -> tuple[Array, Array]:
    """[series] the periods with no row between a series' first and last, and the periods in that span.

    `present` gives the mask of the rows, a block of series at a time.
    """
    counts, spans = [], []
    for block in present:
        first, last = block.argmax(axis=1), block.shape[1] - block[:, ::-1].argmax(axis=1)
        counts.append(np.count_nonzero(block, axis=1))
        spans.append(np.where(counts[-1] > 0, last - first, 0))
    span = np.concatenate(spans)
    return span - np.concatenate(counts), span


def check_absent(
    placed: PlacedTable, length: int, keys: pl.DataFrame, periods: Periods, findings: Findings
) -> None:
    """With `absent` unset, a few missing rows are taken as unknown. With many, the choice moves every forecast."""
    missing, span = gaps(placed.mask(series)[:, :length] for series in row_ranges(*placed.shape))
    share, unit = missing.sum() / span.sum(), UNITS[periods.frequency]
    if share > MAX_UNEXPLAINED:
        worst = int(missing.argmax())
        present = placed.mask(slice(worst, worst + 1))[0]
        start = present.argmax()
        day = periods.dates(start + present[start:].argmin())
        example = f"{describe(keys.columns, keys.row(worst))} on {day}"
        findings.problems.append(
            f"{placed.table.name}: {share:.0%} of the {unit}s inside series have no row, such as {example}. Say what "
            'that means in [data]: absent = "zero" if nothing was sold, or absent = "unknown" if the figure is '
            "missing or the store was closed."
        )
    elif share:
        findings.notes.append(
            f"Inside series, {unit}s with no row ({missing.sum():,}) count as unknown. "
            'Set absent = "zero" if nothing was sold in them.'
        )


def check_overlap(rows: Rows, series: Grouped, date: str, findings: Findings) -> None:
    """Files from several tills may share a series and a day. Files that cover a day twice may not be summed."""
    table, part, values = rows.table, pl.col("part"), rows.values
    if len(table.parts) == 1 or values is None:
        return
    days, first = rows.calendar[0].astype(np.int32), rows.days.min()
    counts = np.stack([tally(rows.days[own], days[-1] - first + 1, first) for own in table.part_rows()])
    shared_days = np.count_nonzero(np.count_nonzero(counts, axis=0) > 1)
    if not shared_days:
        return
    minutes, several = minute_of_day(table.frame[date]), part.min() != part.max()

    def lines(at: Array) -> pl.DataFrame:
        cells = {"series": series.codes, "day": rows.days, "minute": minutes, "value": values}
        return pl.DataFrame(
            {name: each[at] for name, each in cells.items()} | {"index": at, "part": table.part_of(at)}
        )

    def copies(same: list[str]) -> pl.DataFrame:
        """For each file and day, the number of rows that another file has too, and the first of them."""
        spread = (lines(at).filter(several.over("series")) for at in series.parts())
        found = (own.filter(several.over(same)).group_by("part", "day") for own in spread)
        counted = pl.concat(own.agg(pl.len(), pl.min("index")) for own in found)
        return counted.group_by("part", "day").agg(pl.sum("len"), pl.min("index"))

    copied = copies(same := ["series", "day", "minute", "value"])
    copied = copied.filter(copied["len"] == counts[copied["part"], copied["day"] - first])
    if copied.is_empty() and 2 * shared_days < len(days):
        # Daily figures, not lines, in files that follow one another: a day in two of them has been restated.
        same = ["series", "day"]
        if not any(lines(at).select(part, *same).is_duplicated().any() for at in series.parts()):
            copied = copies(same)
    if copied.height:
        line = lines(copied["index"].sort().head(1).to_numpy())
        own = lines(np.flatnonzero(series.codes == line["series"][0]))
        twin = own.join(line, on=same, how="semi", nulls_equal=True).filter(part != line["part"])
        findings.problems.append(
            f"{table.name}: the files overlap on {line['day'].cast(pl.Date)[0]}, and summing would count sales twice: "
            f"{table.place(line['index'][0])} is also {table.place(twin['index'].sort()[0])}. "
            "Keep each day in one file."
        )


def partly_missing(rows: Rows, placed: PlacedTable, periods: Periods) -> Array:
    """`placed.shape` bool: sums that lack a day on which others sold, and on whose weekday the series has before."""
    first = int(periods.starts(0).astype(int))
    length = -(-(int(periods.starts(placed.width).astype(int)) - first) // 7) * 7
    check_cells(rows.table.name, placed.shape[0], length)
    daily = replace(placed, columns=periods_of(rows, Periods("daily", periods.first)), width=length)
    traded = np.isin(np.arange(length), rows.calendar[0].astype(int) - first)
    starts = periods.starts(np.arange(placed.width)).astype(int) - first

    def block(series: slice) -> Array:
        present = daily.mask(series)
        usual = np.logical_or.accumulate(present.reshape(len(present), -1, 7), axis=1).reshape(present.shape)
        lacking, summed = (
            np.logical_or.reduceat(days, starts, axis=1) for days in (usual & ~present & traded, present)
        )
        return np.asarray(lacking & summed)

    return built(*daily.shape, block)


def excluded(
    config: DataConfig, keys: pl.DataFrame, periods: Periods, length: int, findings: Findings
) -> Array:
    """[series, length] bool: the periods that touch a range in `exclude`."""
    ranges = []
    for span in config.exclude:
        chosen = np.ones(len(keys), bool)
        for key, ids in span.where.items():
            chosen &= keys[key].is_in(list(ids)).to_numpy()
            if strays := sorted(set(ids) - set(keys[key].unique())):
                findings.problems.append(
                    f"[data] exclude: no series has {key} {quoted(strays[0])}. Write it as the sales file does, "
                    f"such as {quoted(keys[key][0])}."
                )
        first, last = (int(periods.containing(day)) for day in (span.first, span.last))
        ranges.append((chosen, slice(max(0, first), max(0, last + 1))))

    def block(series: slice) -> Array:
        cells = np.zeros((series.stop - series.start, length), bool)
        for chosen, span in ranges:
            cells[chosen[series], span] = True
        return cells

    return built(len(keys), length, block)


def any_of(masks: list[Array | None], length: int) -> Array | None:
    """[series, length] the cells that any of `masks` has; None if there are none."""
    given = [mask for mask in masks if mask is not None]
    if not given:
        return None
    joined = mapped(
        lambda *own: reduce(np.logical_or, (padded(x, length, False) for x in own)), *given, width=length
    )
    return joined if any(block.any() for block in blocks(joined)) else None
