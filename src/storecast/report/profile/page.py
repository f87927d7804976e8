"""The page of `storecast profile`: what the sales look like, before any forecast."""

import calendar
from collections.abc import Iterator

import numpy as np
import polars as pl

from storecast.config import Config
from storecast.errors import InputError
from storecast.numerics.arrays import Array
from storecast.panel.dataset import Dataset, padded
from storecast.panel.demand import demand
from storecast.panel.outliers import OUTLIER_DEVIATIONS, outliers
from storecast.report import formats
from storecast.report.figures import ORANGE, Figure, Line, Table, Tile, table_of
from storecast.report.flags import EVENTS, Flag, event_periods, flag_columns
from storecast.report.page import render
from storecast.report.profile import exploration
from storecast.report.profile.heatmap import MAX_SIDE, heatmap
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


def profile_page(config: Config, dataset: Dataset) -> str:
    sales = demand(dataset, dataset.length)
    if np.isnan(sales).all():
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
        {"heatmap": (grid := heatmap(dataset, sales))},
        title="Profile of the sales",
        facts=facts,
        heatmap=grid,
        max_side=MAX_SIDE,
        unit=unit,
        period=period,
        **_distribution(sales, unit),
        outliers=_outliers(dataset, sales),
        lengths=_lengths(dataset, period),
        seasons=list(_seasons(dataset, sales, unit)),
        effects=_effects(config, dataset, sales),
        group=dataset.hierarchy.group,
        spectrum=_spectrum(dataset, sales),
        terms=_TERMS,
    )


def _distribution(sales: Array, unit: str) -> dict[str, object]:
    values = sales[~np.isnan(sales)]
    points = dict(zip(_PERCENTILES, np.percentile(values, list(_PERCENTILES.values())), strict=True))
    return {
        "tiles": [
            Tile("Series", f"{(~np.isnan(sales)).any(axis=1).sum():,}", f"{len(values):,} known values"),
            Tile("Mean", formats.amount(values.mean()), unit),
            Tile("Zeros", formats.percent((values == 0).mean()), "of the known values"),
            Tile("Negatives", formats.percent((values < 0).mean()), f"{(values < 0).sum():,} values"),
        ],
        "distribution": _histogram("How large the values are", values, points["99%"], unit, "Values"),
        "percentiles": table_of(
            [("Percentile", list(points)), (unit, formats.amounts(points.values()))], ranked=True
        ),
    }


def _histogram(title: str, values: Array, top: float, across: str, counted: str) -> Figure:
    edges, counts = exploration.histogram(values, max(top, 0))
    names = [
        "below 0",
        *formats.amounts(edges[:-1]),
        formats.amount(edges[-1]) + "+" * bool(values.max() > edges[-1]),
    ]
    first = 0 if counts[0] else 1
    return Figure(
        title, names[first:], [Line(counted, counts[first:])], counted, f"{across}, from", "columns"
    )


def _lengths(dataset: Dataset, period: str) -> Figure:
    lengths = (~np.isnan(dataset.sales)).sum(axis=1)
    return _histogram(
        "History lengths", lengths[lengths > 0], lengths.max(), f"{period.capitalize()}s with a row", "Series"
    )


def _outliers(dataset: Dataset, sales: Array) -> Table:
    found = outliers(sales)
    series, periods, usual = (part[:_OUTLIERS] for part in found)
    columns = [
        ("Series", labels(dataset.keys[series])),
        ("Date", dataset.periods.dates(periods).astype(str).tolist()),
        ("Value", formats.amounts(sales[series, periods])),
        ("Series’ median", formats.amounts(usual)),
    ]
    return table_of(columns, labels=2, left_out=len(found[0]) - len(series))


def _seasons(dataset: Dataset, sales: Array, unit: str) -> Iterator[Figure]:
    day = pl.Series(dataset.periods.dates(np.arange(dataset.length))).dt
    parts = {"year": day.year(), "month": day.month()}
    if dataset.periods.frequency != "monthly":
        parts["week of the year"] = day.week()
    if dataset.periods.frequency == "daily":
        parts |= {"weekday": day.weekday() - 1, "day of the month": day.day()}
    for name, codes in parts.items():
        levels, means = exploration.means_by(sales, codes.to_numpy())
        words = {"month": list(calendar.month_abbr), "weekday": list(calendar.day_abbr)}.get(name)
        names = [str(level) if words is None else words[level] for level in levels.tolist()]
        yield Figure(f"By {name}", names, [Line("Mean", means)], unit, name.capitalize(), "columns")


def _effects(config: Config, dataset: Dataset, sales: Array) -> Table:
    events = event_periods(dataset, dataset.length)
    effects = [(EVENTS, exploration.effect(sales, events, ~events))]
    for name, column in flag_columns(config, dataset).items():
        on, stated = (
            padded(flags, dataset.length, False)
            for flags in (Flag.of(column)(slice(None)), ~np.isnan(column.values))
        )
        effects.append((name, exploration.effect(sales, on, stated & ~on)))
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


def _spectrum(dataset: Dataset, sales: Array) -> Figure:
    shares = exploration.variance_shares(sales, dataset.hierarchy.groups.codes, _COMPONENTS)
    lines = [Line("This component", shares), Line("With those before it", shares.cumsum(), ORANGE)]
    names = [str(number + 1) for number in range(len(shares))]
    return Figure(
        "Share of variance by component", names, lines, "Share of variance", "Component", "columns", True
    )
