"""The report of a forecast run, and the page for chosen series."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from storecast.errors import InputError
from storecast.numerics.arrays import Array
from storecast.numerics.packed import row_ranges
from storecast.output.saved_run import Excerpt, SavedRun
from storecast.panel.dataset import padded
from storecast.report import formats
from storecast.report.figures import ROLES, Figure, Line, Table, Tile, table_of
from storecast.report.flags import CLOSED, unknown_marks
from storecast.report.forecast.attention import Item, attention
from storecast.report.forecast.budget import budget_data
from storecast.report.forecast.changes import dropped, movers
from storecast.report.forecast.explorer import LeftOut, by_importance, explorer_data, left_out, spans
from storecast.report.forecast.orders import orders_part
from storecast.report.forecast.overview import Comparison, Overview
from storecast.report.forecast.part import AHEAD
from storecast.report.forecast.risks import ahead_length
from storecast.report.forecast.track_record import METRICS, override_record, track_record
from storecast.report.page import Report, render, to_json
from storecast.report.scores import terms
from storecast.report.sketch import sketch
from storecast.report.views import CHAIN

_FRAME_BYTES = 450_000
"""Room for the scripts, the words and the tables."""
_PARTS_CHARTED_WHOLE = 8
"""Summing more would keep the reader of one chart waiting."""
_SCRIPTS = ("views", "search", "why", "budget", "explorer", "navigation")


def forecast_report(run: SavedRun, previous: pl.LazyFrame | pl.DataFrame | None = None) -> Report:
    """`previous` is the last published forecast with an earlier as-of date."""
    overview, subset = Overview(run.config, run.dataset, run, previous), bool(run.manifest.stores)
    moved, items = movers(overview), attention(overview)
    linked = [view for item in items for view in (item.view, *item.views[: len(item.named)])]
    orders, budget = (
        orders_part(run.scan("orders"), overview.views) if "orders" in run else None,
        budget_data(run.config, run.get("rollups")),
    )
    linked += orders.views if orders else []
    order = by_importance(overview, np.array([*linked, *(moved.views if moved else ())], int))
    room = run.config.report.megabytes * 1e6 - _FRAME_BYTES - len(to_json(budget))
    data = explorer_data(overview, order, CHAIN, room) | {"budget": budget}
    scores = run.get("track_record", pl.DataFrame())
    frame = _frame(overview, data)
    if subset:
        data["whole"] = "Chosen stores"
        frame["facts"][1] += formats.SUBSET
    record = track_record(scores, frame["period"]) if len(scores) else None
    frame["terms"] |= terms(METRICS if record else ())
    html = render(
        "forecast",
        _SCRIPTS,
        data,
        **frame,
        tiles=_tiles(overview, items),
        moved=moved,
        orders=orders,
        budget=budget,
        previous=overview.previous_day,
        dropped=dropped(overview, subset),
        items=items,
        ahead=formats.counted(ahead_length(overview), frame["period"]),
        fallbacks=overview.fallbacks.count(),
        record=record,
        overrides=override_record(judged) if len(judged := run.get("override_record", ())) else None,
        notes=[*run.manifest.notes, *unknown_marks(run.config, run.dataset)],
        checks=_checks(run.get("checks", pl.DataFrame())),
        left_out=left_out(overview, order, data),
    )
    return Report(html, frame["still"], _by_period(overview).markdown)


def chart_source(run: SavedRun, chosen: Mapping[str, str]) -> SavedRun:
    """Of a very large chain, only the series that have any of the `chosen` values: all but the chain's total."""
    table = run.hierarchy.table
    if len(row_ranges(len(table), run.manifest.length)) <= _PARTS_CHARTED_WHOLE:
        return run
    own = pl.any_horizontal(pl.col(name).fill_null(formats.BLANK) == value for name, value in chosen.items())
    excerpt = Excerpt(run, table.filter(own)[run.hierarchy.key_names])
    if len(excerpt.scan("forecasts").head(1).collect()):
        return excerpt
    # One series, for the error to give as an example.
    return Excerpt(run, run.scan("forecasts").select(run.hierarchy.key_names).head(1).collect())


def chart_page(overview: Overview, chosen: Mapping[str, str]) -> str:
    """The page of the series whose keys have the `chosen` values, with the totals that they are part of."""
    views = overview.views
    own = np.stack([views.keys[name].eq_missing(value).to_numpy() for name, value in chosen.items()], 1)
    summed = np.stack([views.keys[name].is_null().to_numpy() for name in chosen], 1)
    matches = np.flatnonzero(own.all(axis=1))
    if not len(matches):
        example = " ".join(
            f"{name}={value}" for name, value in views.hierarchy.keys.row(0, named=True).items()
        )
        wanted = " ".join(f"{name}={value}" for name, value in chosen.items())
        raise InputError(
            f"No series with {wanted} has a published forecast. Write values as the sales do: {example}"
        )
    parents = np.flatnonzero((own | summed).all(axis=1) & ((views.codes >= 0).sum(axis=1) == own.sum(axis=1)))
    order = np.union1d(parents, matches)
    excerpt = isinstance(overview.run, Excerpt)
    data = explorer_data(overview, order[order != CHAIN] if excerpt else order, int(matches[0]), np.inf)
    frame = _frame(overview, data := data | {"partial": True})
    if excerpt:
        frame["facts"][1] = "part of the chain"
    return render("explorer", _SCRIPTS, data, **frame, tiles=[], left_out=LeftOut(len(matches)))


def _frame(overview: Overview, data: Mapping[str, Any]) -> dict[str, Any]:
    """What both pages say round the chart."""
    shown, known = len(overview.rows), len(overview.dataset.keys)
    return {
        "title": f"Sales forecast, {formats.span(overview.dataset.periods, overview.history, len(overview.dates))}",
        "facts": [
            f"As of {formats.day(overview.as_of)}",
            f"{shown:,} series"
            if shown == known
            else f"the {shown:,} of {known:,} series that have a forecast",
            f"model {overview.model}",
        ],
        "keys": overview.dataset.keys.columns,
        "period": formats.period_name(overview.dataset.periods),
        "closures": CLOSED in data["marks"],
        "still": sketch(_figure(overview, data["start"], data["unit"])),
        "terms": _terms(overview),
    }


def _figure(overview: Overview, view: int, unit: str) -> Figure:
    width, year = len(overview.dates), overview.dataset.periods.year
    shown = slice(overview.history - spans(overview)[0][1], width)
    drawn = overview.lines(np.array([view]))
    observed = padded(drawn["observed"], width)[0]

    def delayed(values: Array, by: int) -> Array:
        return np.concatenate([np.full(by, np.nan), values])[shown]

    forecast, low, high = (delayed(drawn[name][0], overview.history) for name in AHEAD)
    lines = [
        Line("Observed", observed[shown], ROLES["observed"]),
        Line("Forecast", forecast, ROLES["forecast"]),
        Line(formats.range_name(overview.config), low, ROLES["forecast"], up_to=high),
        Line("Last year", delayed(observed, year), ROLES["last_year"], dashed=True),
    ]
    return Figure("Forecast", overview.dates[shown], lines, unit)


def _tiles(overview: Overview, items: list[Item]) -> list[Tile]:
    horizon = formats.counted(overview.horizon, formats.period_name(overview.dataset.periods))
    total = formats.amount(overview.summed[0][CHAIN])
    tiles = [Tile("Total forecast", total, f"{formats.unit(overview.config)} over {horizon}")]
    yearly = _change("Against last year", overview.against_last_year)
    # New stores put the chart's lines far apart, which a like-for-like figure alone would seem to contradict.
    if abs((in_all := overview.growth_in_all) - overview.against_last_year.growth[CHAIN]) >= 0.01:
        yearly = replace(yearly, note=f"like for like; {formats.percent(in_all, signed=True)} in all")
    since = f"Since {day}" if (day := overview.previous_day) else "Since last forecast"
    tiles += [yearly, _change(since, overview.against_previous)]
    note = f"with {sum(len(item.views) for item in items):,} of the {len(overview.rows):,} series"
    return [*tiles, Tile("Needs attention", formats.counted(len(items), "item"), note)]


def _change(name: str, comparison: Comparison) -> Tile:
    change = comparison.change[CHAIN]
    note = (
        "nothing to compare with"
        if np.isnan(change)
        else f"{formats.amount(change, signed=True)}, like for like"
    )
    return Tile(name, formats.percent(comparison.growth[CHAIN], signed=True), note)


def _by_period(overview: Overview) -> Table:
    forecast, low, high = overview.totals_ahead[:, CHAIN]
    columns = [("Date", overview.dates[overview.history :]), ("Total forecast", formats.amounts(forecast))]
    if not np.isnan(low).all():
        ends = zip(formats.amounts(low), formats.amounts(high), strict=True)
        columns.append((formats.range_name(overview.config), [" to ".join(pair) for pair in ends]))
    return table_of(columns)


def _checks(checks: pl.DataFrame) -> Table:
    rows = [
        (row["check"], "Passed" if row["passed"] else "Did not pass", row["detail"] or "")
        for row in checks.iter_rows(named=True)
    ]
    return Table(["Check", "Result", "Detail"], rows, labels=3)


def _terms(overview: Overview) -> dict[str, str]:
    meanings = {
        "Last year": "Sales 52 weeks earlier, so that weekdays match; for monthly sales, 12 months earlier.",
        "Last forecast": "The last published forecast with an earlier as-of date than this one.",
        "Like for like": "Changes count only the series and dates that have a figure on both sides.",
        "Fallback": "A simpler forecast, for a series that is new, short or stopped, or that the model failed on.",
        "Base": "What would sell in an ordinary period, at the usual price and with no promotion.",
        "The rest": "What no driver accounts for: the model’s other members, rounding, and fallbacks.",
        "Cleaned": "Sales that are not expected to recur, which the model saw changed or not at all.",
        "At risk": "The gap between the forecast and what else might well happen. It only ranks the list.",
        "Strips under the chart": "A total is marked where half of it is, by size; for missing data, where 3% is.",
    }
    if not np.isnan(share := formats.range_share(overview.config)):
        meaning = (
            f"Sales should fall inside it {100 * share:.3g} times in 100. A total has a range of its own."
        )
        meanings = {formats.range_name(overview.config): meaning} | meanings
    if overview.has("imputed"):
        meanings["Imputed"] = "An estimate for a gap in the history. It is never scored as an actual."
    return meanings
