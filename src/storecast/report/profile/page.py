"""The page of `storecast profile`: what the sales look like, before any forecast."""

import calendar
from collections.abc import Iterator

import numpy as np
import polars as pl

from storecast.config import Config
from storecast.errors import InputError
from storecast.numerics.arrays import Array
from storecast.numerics.packed import row_ranges
from storecast.panel.dataset import Dataset, padded
from storecast.panel.demand import demand
from storecast.panel.outliers import OUTLIER_DEVIATIONS, outliers
from storecast.report import formats
from storecast.report.figures import ORANGE, Figure, Line, Table, Tile, table_of
from storecast.report.flags import EVENTS, Flag, event_periods, flag_columns
from storecast.report.page import render
from storecast.report.profile import exploration
from storecast.report.profile.exploration import Contrast, Tally
from storecast.report.profile.heatmap import MAX_SIDE, Heatmap
from storecast.report.views import labels

_OUTLIERS, _COMPONENTS = 50, 12
_PERCENTILES = {"Lowest": 0, "1%": 1, "25%": 25, "Median": 50, "75%": 75, "99%": 99, "Highest": 100}
_TERMS = {
    "Series": "The sales of one combination of the keys, period by period.",
    "Outlier": f"A value over {OUTLIER_DEVIATIONS} robust standard deviations from its series’ median. "
    "It may be a real peak, such as Christmas.",
    "Same series": "The difference when each series is compared only with itself.",
    "Welch t, p": "A t far from 0, and a p near 0, mean that the two means differ by more than chance. The test takes "
    "all values as independent, which flatters a flag that many series share, and it does not show cause.",
    "Component": "A shape over time that a group’s series share, found by singular value decomposition (SVD).",
}


class _Gathered:
    """What the page needs of a chain, from one pass over its parts."""

    def __init__(self, config: Config, dataset: Dataset) -> None:
        flags = [(name, Flag.of(column)) for name, column in flag_columns(config, dataset).items()]
        self.heatmap, self.values = Heatmap(dataset), Tally.of(np.zeros(0))
        self.contrasts: list[tuple[str, list[Contrast]]] = [(name, []) for name in (EVENTS, *dict(flags))]
        self.sums, self.counts = np.zeros((2, dataset.length))
        """[period] of the known sales."""
        self.lengths, self.series = np.zeros(len(dataset.keys), int), 0
        self.outliers: list[tuple[Array, ...]] = []
        """Each part's farthest: their series, periods, values, and series' medians."""
        self.outlier_count = 0
        for rows, part in dataset.parts():
            sales = demand(part, dataset.length)
            self._add(rows, part, sales)
            events = event_periods(part, dataset.length)
            self.contrasts[0][1].append(exploration.contrast(sales, events, ~events))
            for (_, flag), (_, found) in zip(flags, self.contrasts[1:], strict=True):
                sides = (flag(rows), ~np.isnan(flag.values[rows]))
                on, stated = (padded(side, dataset.length, False) for side in sides)
                found.append(exploration.contrast(sales, on, stated & ~on))

    def _add(self, rows: Array, part: Dataset, sales: Array) -> None:
        known = ~np.isnan(sales)
        self.heatmap.add(rows, part, sales)
        self.values = self.values.joined(Tally.of(sales[known]))
        self.sums += sales.sum(axis=0, where=known)
        self.counts += known.sum(axis=0)
        self.lengths[rows] = (~np.isnan(part.sales)).sum(axis=1)
        self.series += int(known.any(axis=1).sum())
        found = outliers(sales)
        series, periods, usual = (each[:_OUTLIERS].copy() for each in found)
        self.outliers.append((rows[series], periods, sales[series, periods], usual))
        self.outlier_count += len(found[0])


def profile_page(config: Config, dataset: Dataset) -> str:
    found = _Gathered(config, dataset)
    if not found.series:
        raise InputError(
            f"{config.data.sales}: no open period has known sales. Run `storecast check` to see why."
        )
    unit, period = formats.unit_per_period(config, dataset.periods), formats.period_name(dataset.periods)
    facts = [formats.span(dataset.periods, 0, dataset.length), formats.counted(dataset.length, period)]
    if dataset.open is not None:
        facts.append(f"closed {period}s are left out of the statistics")
    return render(
        "profile",
        ("heatmap",),
        {"heatmap": (grid := found.heatmap.data)},
        title="Profile of the sales",
        facts=facts,
        heatmap=grid,
        max_side=MAX_SIDE,
        unit=unit,
        period=period,
        **_distribution(found, unit),
        outliers=_outliers(dataset, found),
        lengths=_lengths(found.lengths, period),
        seasons=list(_seasons(dataset, found, unit)),
        effects=_effects(found),
        group=dataset.hierarchy.group,
        **_spectrum(dataset),
        terms=_TERMS,
    )


def _distribution(found: _Gathered, unit: str) -> dict[str, object]:
    values, counts = tally = found.values
    points = dict(zip(_PERCENTILES, tally.percentiles(list(_PERCENTILES.values())), strict=True))
    count, negatives = counts.sum(), counts[values < 0].sum()
    return {
        "tiles": [
            Tile("Series", f"{found.series:,}", f"{count:,} known values"),
            Tile("Mean", formats.amount(found.sums.sum() / count), unit),
            Tile("Zeros", formats.percent(counts[values == 0].sum() / count), "of the known values"),
            Tile("Negatives", formats.percent(negatives / count), f"{negatives:,} values"),
        ],
        "distribution": _histogram("How large the values are", tally, points["99%"], unit, "Values"),
        "percentiles": table_of(
            [("Percentile", list(points)), (unit, formats.amounts(points.values()))], ranked=True
        ),
    }


def _histogram(title: str, tally: Tally, top: float, across: str, counted: str) -> Figure:
    edges, counts = tally.histogram(max(top, 0))
    names = [
        "below 0",
        *formats.amounts(edges[:-1]),
        formats.amount(edges[-1]) + "+" * bool(tally.values[-1] > edges[-1]),
    ]
    first = 0 if counts[0] else 1
    return Figure(
        title, names[first:], [Line(counted, counts[first:])], counted, f"{across}, from", "columns"
    )


def _lengths(lengths: Array, period: str) -> Figure:
    across = f"{period.capitalize()}s with a row"
    return _histogram("History lengths", Tally.of(lengths[lengths > 0]), lengths.max(), across, "Series")


def _outliers(dataset: Dataset, found: _Gathered) -> Table:
    cells = [np.concatenate(each) for each in zip(*found.outliers, strict=True)]
    farthest = np.argsort(-np.abs(cells[2] - cells[3]), kind="stable")[:_OUTLIERS]
    series, periods, values, usual = (each[farthest] for each in cells)
    columns = [
        ("Series", labels(dataset.keys[series])),
        ("Date", dataset.periods.dates(periods).astype(str).tolist()),
        ("Value", formats.amounts(values)),
        ("Series’ median", formats.amounts(usual)),
    ]
    return table_of(columns, labels=2, left_out=found.outlier_count - len(series))


def _seasons(dataset: Dataset, found: _Gathered, unit: str) -> Iterator[Figure]:
    day = pl.Series(dataset.periods.dates(np.arange(dataset.length))).dt
    parts = {"year": day.year(), "month": day.month()}
    if dataset.periods.frequency != "monthly":
        parts["week of the year"] = day.week()
    if dataset.periods.frequency == "daily":
        parts |= {"weekday": day.weekday() - 1, "day of the month": day.day()}
    for name, codes in parts.items():
        levels, means = exploration.means_by(found.sums, found.counts, codes.to_numpy())
        words = {"month": list(calendar.month_abbr), "weekday": list(calendar.day_abbr)}.get(name)
        names = [str(level) if words is None else words[level] for level in levels.tolist()]
        yield Figure(f"By {name}", names, [Line("Mean", means)], unit, name.capitalize(), "columns")


def _effects(found: _Gathered) -> Table:
    effects = [(name, exploration.effect(parts)) for name, parts in found.contrasts]
    rows = [
        (
            name,
            *formats.amounts([each.count, each.on, each.off]),
            *formats.percents(
                [(each.on - each.off) / abs(each.off) if each.off else None, each.within], signed=True
            ),
            formats.amount(each.t),
            formats.BLANK if np.isnan(each.p) else "<0.001" if each.p < 0.001 else f"{each.p:.3f}",
        )
        for name, each in effects
        if each
    ]
    return Table(
        ["Flag", "Values on", "Mean on", "Mean off", "Difference", "Same series", "Welch t", "p"], rows
    )


def _spectrum(dataset: Dataset) -> dict[str, object]:
    """Of as many series as a part holds."""
    groups, parts = dataset.hierarchy.groups.codes, row_ranges(*dataset.sales.shape)
    rows, weights = exploration.sample(groups, parts[0].stop)
    sales = demand(dataset.part(rows).unpacked(), dataset.length) * np.sqrt(weights)[:, None]
    shares = exploration.variance_shares(sales, groups[rows], _COMPONENTS)
    lines = [Line("This component", shares), Line("With those before it", shares.cumsum(), ORANGE)]
    names = [str(number + 1) for number in range(len(shares))]
    figure = Figure(
        "Share of variance by component", names, lines, "Share of variance", "Component", "columns", True
    )
    return {"spectrum": figure, "sampled": len(rows) if len(parts) > 1 else None}
