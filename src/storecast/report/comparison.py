"""The page and the tables that set promotion plans side by side."""

from itertools import cycle

import numpy as np
import polars as pl

from storecast.config import Config
from storecast.numerics.arrays import divide
from storecast.planning.comparison import Comparison, Scenario
from storecast.report import formats
from storecast.report.figures import PALETTE, Figure, Line, Table, Tile, table_of
from storecast.report.page import render
from storecast.report.views import labels

_MOVERS = 25
_TERMS = {
    "No promotion": "The forecast with flags off and regular prices. Overrides are left out on both sides.",
    "Promoted series": "Those that the plan promotes at some time in the horizon, summed over all of it.",
    "Others of their stores": "What a promotion takes from, or brings to, the series beside it.",
    "Revenue": "Units times the planned price. It is not profit: costs are not known here.",
}


def comparison_tables(comparison: Comparison) -> dict[str, Table]:
    """By title: one for units and, with a price, one for revenue."""
    ahead = formats.span(comparison.dataset.periods, comparison.window.history, comparison.window.width)
    return {
        f"{rows['measure'][0].capitalize()}, {ahead}": _table(rows)
        for rows in comparison.table.partition_by("measure")
    }


def comparison_notes(comparison: Comparison) -> list[str]:
    idle = [name for name, plan in comparison.plans.items() if not plan.promoted.any()]
    notes = [f"{name} promotes nothing within the horizon." for name in idle]
    if "revenue" not in comparison.plain.measures:
        notes.append("For revenue, name the selling price in [data] price.")
    return notes


def comparison_page(config: Config, comparison: Comparison) -> str:
    window = comparison.window
    return render(
        "comparison",
        (),
        {},
        title="Promotion plans compared",
        facts=[f"As of {formats.day(window.as_of)}", f"model {config.forecast.models[0]}", "not published"],
        tiles=[
            _tile(comparison, name, measure)
            for name in comparison.plans
            for measure in comparison.plain.measures
        ],
        notes=comparison_notes(comparison),
        tables=comparison_tables(comparison),
        figures=[_figure(comparison, measure) for measure in comparison.plain.measures],
        movers={name: _movers(comparison, plan) for name, plan in comparison.plans.items()},
        terms=_TERMS,
    )


def _table(rows: pl.DataFrame) -> Table:
    change = rows["with"] - rows["without"]
    columns = [
        ("Plan", rows["plan"].to_list()),
        ("For", rows["part"].to_list()),
        ("Series", formats.amounts(rows["series"])),
        ("No promotion", formats.amounts(rows["without"])),
        ("With the plan", formats.amounts(rows["with"])),
        ("Change", formats.amounts(change, signed=True)),
        ("In percent", formats.percents(change / rows["without"].abs(), signed=True)),
    ]
    return table_of(columns, labels=2)


def _tile(comparison: Comparison, name: str, measure: str) -> Tile:
    plain = comparison.plain.measures[measure].sum()
    change = comparison.plans[name].measures[measure].sum() - plain
    share = formats.percent(float(divide(change, abs(plain))), signed=True)
    return Tile(f"{name}: {measure}", formats.amount(change, signed=True), f"{share} against no promotion")


def _figure(comparison: Comparison, measure: str) -> Figure:
    periods, window, plain = comparison.dataset.periods, comparison.window, comparison.plain.measures[measure]
    lines = [
        Line(name, (plan.measures[measure] - plain).sum(axis=0), colour)
        for (name, plan), colour in zip(comparison.plans.items(), cycle(PALETTE))
    ]
    dates, each = (
        formats.dates(periods, np.arange(window.history, window.width)),
        formats.period_name(periods),
    )
    return Figure(f"Change in {measure}", dates, lines, f"{measure} per {each}", kind="columns")


def _movers(comparison: Comparison, plan: Scenario) -> Table:
    changes = {
        name: (own - comparison.plain.measures[name]).sum(axis=1) for name, own in plan.measures.items()
    }
    size = np.abs(changes["units"])
    rows = np.argsort(-size, kind="stable")[: min(_MOVERS, np.count_nonzero(size.round(2)))]
    columns = [
        ("Series", labels(comparison.dataset.keys[rows])),
        ("Promoted", np.where(plan.promoted[rows], "yes", "no").tolist()),
        *((name.capitalize(), formats.amounts(own[rows], signed=True)) for name, own in changes.items()),
    ]
    return table_of(columns, labels=2)
