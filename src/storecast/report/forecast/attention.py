"""Where a planner's hour goes: a short list of causes, each with the series that it puts at risk."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from storecast.numerics.arrays import Array
from storecast.report import formats
from storecast.report.forecast.overview import Overview
from storecast.report.forecast.risks import Lookahead, Risk, risks
from storecast.report.views import CHAIN, Views

ITEMS = 20
_NAMED = 50
"""The most series of one item that the page names."""
_FEWEST_SHARING = 3
_SHARED = 0.15
"""The share of a store's or a department's series that makes a cause its own, if that is twice the chain's."""
_WORTH_A_PLACE = 0.1
"""Each cause has a place for its largest item, if that has this share of the last item's amount."""


@dataclass(frozen=True)
class Item:
    cause: str
    view: int
    """The series, or the total that its series share."""
    views: Array
    """The series, most at risk first."""
    amount: float
    reason: str
    place: tuple[str, str]
    """The name and the address of `view`."""
    named: list[tuple[str, str, str]]
    """If it has several series: the name, the address and the amount of the first."""


def attention(overview: Overview) -> list[Item]:
    """Most at risk first. A series is in one item at most."""
    found = risks(Lookahead(overview))
    amounts = np.stack([risk.amounts for risk in found])
    # The most telling cause that explains much of the risk.
    causes = (amounts >= amounts.max(axis=0) / 2).argmax(axis=0)
    by_cause = [
        list(_items(overview.views, risk, risk.amounts * (causes == n))) for n, risk in enumerate(found)
    ]
    ranked = sorted((item for items in by_cause for item in items), key=lambda item: -item.amount)
    least = _WORTH_A_PLACE * ranked[ITEMS - 1].amount if len(ranked) > ITEMS else 0
    firsts = {items[0].cause: items[0].view for items in by_cause if items and items[0].amount >= least}
    chosen = sorted(ranked, key=lambda item: firsts.get(item.cause) != item.view)[:ITEMS]
    return sorted(chosen, key=lambda item: -item.amount)


def _items(views: Views, risk: Risk, amounts: Array) -> Iterator[Item]:
    """The largest first: a total whose series share the cause, or else a series."""
    amounts = amounts.copy()
    sizes = views.sums(np.ones((len(amounts), 1)))[:, 0]
    shared = np.full(views.totals, min(0.5, max(_SHARED, 2 * (amounts > 0).mean())))
    shared[CHAIN] = 0.5
    for _ in range(ITEMS):
        if not amounts.any():
            return
        counts, sums = views.sums(np.column_stack([amounts > 0, amounts])).T
        sums[(counts < _FEWEST_SHARING) | (counts < shared * sizes)] = 0
        view = int(np.concatenate([sums, amounts]).argmax())
        rows = np.flatnonzero(views.inside(view) & (amounts > 0))
        rows = rows[np.argsort(-amounts[rows], kind="stable")]
        yield _item(views, risk, view, rows)
        amounts[rows] = 0


def _item(views: Views, risk: Risk, view: int, rows: Array) -> Item:
    shown = np.r_[view, rows[:_NAMED] + views.totals]
    (name, *names), (address, *addresses) = views.labels(shown), views.addresses(shown)
    reason, named = risk.sentence(int(rows[0])), []
    if len(rows) > 1:
        reason = f"{len(rows):,} series {risk.shared}, {names[0]} above all. {reason}"
        named = list(zip(names, addresses, formats.amounts(risk.amounts[rows[:_NAMED]]), strict=True))
    return Item(
        risk.name, view, rows + views.totals, risk.amounts[rows].sum(), reason, (name, address), named
    )
