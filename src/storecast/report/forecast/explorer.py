"""The data behind the searchable chart: as many views as fit in the file, the most important first."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import polars as pl

from storecast.config.presentation import WHOLE
from storecast.models.base import BASE
from storecast.numerics.arrays import Array, divide
from storecast.planning.drivers import OVERRIDES, REST
from storecast.report import formats
from storecast.report.figures import GREY, INK, PALETTE, ROLES
from storecast.report.flags import CLOSED, EVENTS, event_names
from storecast.report.forecast.overview import Overview
from storecast.report.packing import pack, pack_amounts
from storecast.report.page import to_json
from storecast.report.views import CHAIN

_BLOCK_CELLS = 2**15
"""A page unpacks only the block that holds the view on screen."""
_LIST_SHARE = 0.4
"""The most of a file that the list of views may take; charts get the rest."""
_MORE_COLOURS = ("#f0e442", "#332288", "#882255", INK)


@dataclass(frozen=True)
class LeftOut:
    """Counts of series."""

    series: int
    uncharted: int = 0
    unlisted: int = 0
    share: float = 0.0
    """Of the chain's forecast, in the series with no chart."""
    largest_unlisted: float = 0.0


def by_importance(overview: Overview, linked: Array) -> Array:
    """All views: the chain, then those that the page links to, then the others by size."""
    size = overview.size.copy()
    size[linked] = np.finfo(float).max
    size[CHAIN] = np.inf
    return np.argsort(-size, kind="stable")


def explorer_data(overview: Overview, order: Array, start: int, budget: float) -> dict[str, Any]:
    """What static/views.js and explorer.js read, in about `budget` bytes at most. The page opens on `start`.

    The first `listed` views of `order` can be searched for, and the first `charted` have a chart.
    """
    index = _index(overview, order)
    while (size := len(to_json(index))) > _LIST_SHARE * budget and len(order) > 1:
        order = order[: max(1, int(len(order) * 0.9 * _LIST_SHARE * budget / size))]
        index = _index(overview, order)
    data = _axes(overview) | index | {"marks": overview.marks, "start": start, "whole": WHOLE}
    data |= _why(overview)
    budget -= len(to_json(data))
    step = max(1, _BLOCK_CELLS // len(overview.dates))
    blocks: list[dict[str, Any]] = []
    for block in _blocks(overview, order, step):
        budget -= len(to_json(block))
        if budget < 0 and blocks:
            break
        blocks.append(block)
    charted = min(len(order), step * len(blocks))
    return data | {"listed": len(order), "charted": charted, "step": step, "blocks": blocks}


def left_out(overview: Overview, order: Array, data: dict[str, Any]) -> LeftOut:
    uncharted, unlisted = (order[data[name] :] for name in ("charted", "listed"))
    uncharted, unlisted = (views[views >= overview.views.totals] for views in (uncharted, unlisted))
    forecast = overview.summed[0]
    share = float(divide(forecast[uncharted].sum(), forecast[CHAIN], 0.0))
    return LeftOut(
        len(overview.rows), len(uncharted), len(unlisted), share, forecast[unlisted].max(initial=0)
    )


def spans(overview: Overview) -> list[tuple[str, int]]:
    """The stretches of history that a reader can choose from, in periods; the first is on screen at first."""
    periods = overview.dataset.periods
    days = {
        "daily": {"2 months": 63, "1 year": 364},
        "weekly": {"6 months": 182, "1 year": 364, "2 years": 728},
        "monthly": {"2 years": 730},
    }[periods.frequency]
    lengths = {name: periods.span(count) for name, count in days.items()}
    fitting = [
        (name, length) for name, length in lengths.items() if overview.horizon <= length < overview.history
    ]
    return [*fitting, ("All history", overview.history)]


def _axes(overview: Overview) -> dict[str, Any]:
    periods = overview.dataset.periods
    period = formats.period_name(periods)
    return {
        "dates": overview.dates,
        "history": overview.history,
        "horizon": formats.counted(overview.horizon, period),
        "year": periods.year,
        "spans": spans(overview),
        "unit": formats.unit_per_period(overview.config, periods),
        "range": formats.range_name(overview.config),
        "previous": overview.previous_day,
        "colours": ROLES,
        "eventMark": EVENTS,
        "closedMark": CLOSED,
        "events": event_names(overview.dataset, overview.history + overview.horizon),
    }


def _why(overview: Overview) -> dict[str, Any]:
    """The words and colours of static/why.js."""
    fixed = {BASE: GREY, REST: "#c3cad3", OVERRIDES: ROLES["statistical"]}
    free = cycle(colour for colour in (*PALETTE, *_MORE_COLOURS) if colour not in fixed.values())
    whole = BASE if BASE in overview.drivers else REST  # The driver that the others add to.
    drivers = [
        {"name": name, "line": f"driver {n}", "colour": fixed.get(name) or next(free), "whole": name == whole}
        for n, name in enumerate(overview.drivers)
    ]
    return {"drivers": drivers, "notes": overview.notes}


def _index(overview: Overview, order: Array) -> dict[str, Any]:
    views, fallbacks = overview.views, overview.fallbacks
    keys = []
    for values, codes in zip(views.values, views.codes[order].T, strict=True):
        used = np.unique(codes[codes >= 0])
        places = np.where(codes < 0, -1, np.searchsorted(used, codes)).astype(np.int32)
        keys.append({"name": values.name, "values": values.gather(used).to_list(), "codes": pack(places)})
    reasons = fallbacks.drop_nulls().unique().sort()
    codes = fallbacks.cast(pl.Enum(reasons)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    fell = np.concatenate([np.full(views.totals, -1, np.int32), codes])
    amounts = np.stack([each[order] for each in (*overview.summed, overview.against_previous.change)])
    return {
        "ids": pack(order.astype(np.int32)),
        "keys": keys,
        "named": len(views.hierarchy.key_names),
        "store": views.hierarchy.key_names.index(views.hierarchy.outer),
        "amounts": pack_amounts(amounts),
        "growth": pack(overview.against_last_year.growth[order].astype(np.float32)),
        "reasons": reasons.to_list(),
        "fallbacks": pack(fell[order]),
        **_regions(overview, order),
    }


def _regions(overview: Overview, order: Array) -> dict[str, Any]:
    """The distinct lists of regions that views lie in, and each view's place among them."""
    hierarchy = overview.views.hierarchy
    if hierarchy.region is None:
        return {"regions": [[""]], "areas": pack(np.zeros(len(order), np.int32))}
    own = overview.views.distinct(hierarchy.table[hierarchy.region].fill_null(""))[order].to_frame("regions")
    lists = own.unique(maintain_order=True).with_row_index("area")
    areas = own.join(lists, on="regions", maintain_order="left")["area"].cast(pl.Int32)
    return {"regions": lists["regions"].to_list(), "areas": pack(areas.to_numpy())}


def _blocks(overview: Overview, order: Array, step: int) -> Iterator[dict[str, Any]]:
    """Series are fetched a part's worth at a time, and only while the page has room."""
    batch = step * max(1, overview.part_size // step)
    for first in range(0, len(order), batch):
        views = order[first : first + batch]
        lines = overview.lines(views)
        for start in range(0, len(views), step):
            yield _block({name: line[start : start + step] for name, line in lines.items()})


def _block(lines: Mapping[str, Array]) -> dict[str, Any]:
    block: dict[str, Any] = {}
    for name, line in lines.items():
        if line.dtype.kind == "f":
            block |= {} if np.isnan(line).all() else {name: pack_amounts(line)}
        elif name == "marks" or line.any():
            block[name] = pack(line)
    return block
