"""Where a planner's hour goes: a short list of causes, each with the series that it puts at risk."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from storecast.numerics.arrays import Array
from storecast.report import formats
from storecast.report.forecast.overview import Overview
from storecast.report.forecast.risks import Risk
from storecast.report.views import Views

ITEMS = 20
_NAMED = 50
"""The most series of one item that the page names."""
_FEWEST_SHARING = 3
_WORTH_A_PLACE = 0.1
"""Each cause has a place for its largest item, if that has this share of the last item's amount."""
_MOST_OF_A_CAUSE = ITEMS // 2
"""Unless no other item is worth a place."""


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


class _Candidate(NamedTuple):
    amount: float
    risk: Risk
    view: int
    series: Array


def attention(overview: Overview) -> list[Item]:
    """Most at risk first. A series is in one item at most."""
    found = overview.risks
    # The most telling cause that explains much of the risk.
    much = reduce(np.maximum, (risk.amounts for risk in found)) / 2
    causes = np.stack([risk.amounts >= much for risk in found]).argmax(axis=0)
    by_cause = [
        list(_candidates(overview.views, risk, np.flatnonzero((causes == n) & (risk.amounts > 0))))
        for n, risk in enumerate(found)
    ]
    ranked = sorted((item for items in by_cause for item in items), key=lambda item: -item.amount)
    least = _WORTH_A_PLACE * ranked[ITEMS - 1].amount if len(ranked) > ITEMS else 0
    turns = [
        (2 if item.amount < least else 0 if place == 0 else 1 if place < _MOST_OF_A_CAUSE else 2, item)
        for items in by_cause
        for place, item in enumerate(items)
    ]
    chosen = sorted(turns, key=lambda turn: (turn[0], -turn[1].amount))[:ITEMS]
    return sorted((_item(overview, each) for _, each in chosen), key=lambda item: -item.amount)


def _candidates(views: Views, risk: Risk, left: Array) -> Iterator[_Candidate]:
    """The largest first: a series, or a total in which half have the cause, or far more than chance would give."""
    sizes = views.sums(np.ones(len(risk.amounts)))
    left = left[np.argsort(-risk.amounts[left], kind="stable")]
    for _ in range(ITEMS):
        if not len(left):
            return
        counts, sums = (views.sums(each, left) for each in (np.ones(len(left)), risk.amounts[left]))
        by_chance = sizes * (len(left) / len(risk.amounts))
        shared = (counts >= sizes / 2) | (
            counts >= np.maximum(2 * by_chance, by_chance + 3 * np.sqrt(by_chance))
        )
        sums[~shared | (counts < _FEWEST_SHARING)] = 0
        view = int(sums.argmax() if sums.max() >= risk.amounts[left[0]] else views.totals + left[0])
        inside = views.holds(view, left)
        yield _Candidate(risk.amounts[left[inside]].sum(), risk, view, left[inside])
        left = left[~inside]


def _item(overview: Overview, candidate: _Candidate) -> Item:
    (amount, risk, view, rows), views = candidate, overview.views
    shown = np.r_[view, rows[:_NAMED] + views.totals]
    (name, *names), (address, *addresses) = views.labels(shown), views.addresses(shown)
    reason, named = risk.sentence(overview, int(rows[0])), []
    if len(rows) > 1:
        reason = f"{len(rows):,} series {risk.shared}, {names[0]} above all. {reason}"
        named = list(zip(names, addresses, formats.amounts(risk.amounts[rows[:_NAMED]]), strict=True))
    return Item(risk.name, view, rows + views.totals, amount, reason, (name, address), named)
