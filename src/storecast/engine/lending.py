"""A history for series that lack one: another series', or their own from before a pause.

Borrowers are cut and fitted as a panel of their own, so that a launch moves no other series.
"""

from dataclasses import dataclass, replace

import numpy as np

from storecast.engine.series_state import SeriesState
from storecast.numerics.arrays import Array, divide, fill, known_mean, known_median, last_true, latest
from storecast.panel.cut import ENDED, Cut, Status, cut
from storecast.panel.dataset import Column, Dataset, padded
from storecast.panel.lifecycle import ALWAYS, Lifecycle
from storecast.panel.periods import Periods

_LENT_DAYS = 371  # With a year of its own, a series has seen every season.
_PAUSE_DAYS, _RECENT_DAYS = 28, 91
_LONGEST_CHAIN = 4
_BESIDE_DAYS, _AFTER_DAYS = 14, 56
"""The days of own sales that weigh as much as `scale`: while the lender sells too, and once it has ended."""
DOUBT = 0.2
"""How far `scale` is taken to be out, which widens the range."""


@dataclass(frozen=True)
class _Loan:
    """Arrays have a row for each borrower, and matrices span the history."""

    rows: Array
    lenders: Array
    """[borrower, period] the series whose period stands in."""
    sales: Array
    """The lenders', scaled."""
    hidden: Array
    """bool: the lender had ended or paused, which says nothing about demand."""
    lent: Array
    """bool: the periods before the borrower's own begin."""

    def take(self, chosen: Array) -> "_Loan":
        return _Loan(*(each[chosen] for each in vars(self).values()))


def with_lifecycle(dataset: Dataset, own: Cut) -> tuple[SeriesState, Cut | None]:
    """Each series' state, and the borrowers' cut, whose `rows` are positions in `dataset`.

    Blanks the periods of `own.demand` that are lent, so that no rehearsal is scored on them.
    """
    periods, window = dataset.periods, own.window
    if dataset.life is None:
        return SeriesState.of(own, periods), None
    demand = own.demand[:, : dataset.length]
    life = dataset.life.known_at(periods, window.history, np.asarray((np.abs(demand) > 0).any(axis=1)))
    on_sale = life.on_sale(periods, range(window.history, window.width))
    loan, dead = _loan(life, demand, periods, own.status, on_sale.sum(axis=1) > 0)
    state = replace(own, status=np.where(dead, Status.STOPPED, own.status))
    borrowed, doubt = None, np.zeros(len(demand))
    if len(rows := loan.rows):
        factor, doubt[rows] = _own_level(demand[rows], loan, periods)
        factor[life.lender[rows] < 0] = 1
        sales = np.where(loan.lent, loan.sales * factor[:, None], demand[rows])
        borrowed = cut(_borrowers(dataset, loan, sales), window)
        merged = {name: getattr(state, name).copy() for name in ("demand", "status", "open", "resting")}
        for name, values in merged.items():
            values[rows] = getattr(borrowed, name)
        state, borrowed = replace(state, **merged), replace(borrowed, rows=rows[borrowed.rows])
        demand[rows] = np.where(loan.lent, np.nan, demand[rows])
    found = SeriesState.of(replace(state, open=state.open & (on_sale > 0)), periods)
    lent = (life.lender >= 0) & (doubt > 0) & (found.status == Status.MODELLED)
    return replace(found, roughness=np.hypot(found.roughness, doubt), on_sale=on_sale, lent=lent), borrowed


def _loan(
    life: Lifecycle, demand: Array, periods: Periods, status: Array, wanted: Array
) -> tuple[_Loan, Array]:
    """Also the mask of the new series whose lender has stopped, while others of their launch have not."""
    history = demand.shape[1]
    index, dated = np.arange(history), life.first > ALWAYS[0]
    first = (
        periods.containing((life.first - 1).astype("M8[D]")) + 1
    )  # A part of a period would read as a slump.
    last = np.minimum(np.where(life.returns, ALWAYS[1], life.last), life.replaced)
    stop = periods.containing((last + 1).astype("M8[D]"))
    started = np.where(dated[:, None], ~np.isnan(demand) & (index >= first[:, None]), np.abs(demand) > 0)
    begins = np.where(started.any(axis=1), started.argmax(axis=1), history)
    borrows = life.lender >= 0
    rows = np.flatnonzero((borrows | dated) & wanted & (begins > history - periods.span(_LENT_DAYS)))

    lenders = np.repeat(np.where(borrows[rows], life.lender[rows], rows)[:, None], history, axis=1)
    scale = np.broadcast_to(life.scale[rows, None], lenders.shape)
    for _ in range(_LONGEST_CHAIN):
        further = borrows[lenders] & (index < begins[lenders])
        scale = np.where(further, scale * life.scale[lenders], scale)
        lenders = np.where(further, life.lender[lenders], lenders)
    lent, itself = index < begins[rows, None], ~borrows[rows]
    sales = demand[lenders, index] * scale
    hidden = np.where(itself[:, None], ~lent, index >= stop[lenders])

    # Where a whole launch has fallen silent, it is a pause. Where a few series of it have, they have ended.
    last_sale = last_true((np.abs(sales) > 0) & ~hidden)[:, -1]
    launches = np.full(life.launch.max() + 1, -1)
    np.maximum.at(launches, life.launch[rows], last_sale)
    latest_sale = launches[life.launch[rows]]
    paused = latest_sale < np.where(itself, begins[rows], history) - periods.span(_PAUSE_DAYS)
    paused &= latest_sale - last_sale <= periods.span(_RECENT_DAYS)
    paused |= itself & (last_sale < 0)
    hidden |= paused[:, None] & (index > last_sale[:, None])

    dead = np.zeros(len(demand), bool)
    dead[rows] = ~itself & ~paused & lent[:, -1] & np.isin(status[lenders[:, -1]], ENDED)
    changed = (hidden & lent & ~np.isnan(sales)).any(axis=1) | (paused & np.isin(status[rows], ENDED))
    loan = _Loan(rows, lenders, np.where(hidden, np.nan, sales), hidden, lent)
    return loan.take(~dead[rows] & (~itself | changed)), dead


def _own_level(own: Array, loan: _Loan, periods: Periods) -> tuple[Array, Array]:
    """[borrower] what its own sales say that the loan should be multiplied by, and the doubt that is left."""
    recent = known_mean(latest(loan.sales, periods.span(_RECENT_DAYS)))
    year_ago = padded(np.pad(loan.sales, ((0, 0), (periods.year, 0)), constant_values=np.nan), own.shape[1])
    seen = ~loan.lent & ~np.isnan(own)
    beside = 2 * (seen & ~np.isnan(loan.sales)).sum(axis=1) >= seen.sum(axis=1)
    prior = np.where(beside, _BESIDE_DAYS, _AFTER_DAYS) / periods.days
    expected = fill(fill(loan.sales, year_ago), recent[:, None])
    sold, due = (np.where(seen, each, 0).sum(axis=1) + prior * recent for each in (own, expected))
    return np.maximum(divide(sold, due, 1.0), 0), DOUBT * np.sqrt(prior / (prior + seen.sum(axis=1)))


def _borrowers(dataset: Dataset, loan: _Loan, sales: Array) -> Dataset:
    """Lent sales come with the prices, promotions and closures that they were made under."""
    history = sales.shape[1]

    def spliced(matrix: Array, blank: float = np.nan) -> Array:
        matrix = padded(matrix, max(history, matrix.shape[1]), blank)
        own = matrix[loan.rows]
        np.copyto(own[:, :history], matrix[loan.lenders, np.arange(history)], where=loan.lent)
        return np.asarray(own)

    taken = dataset.take(loan.rows)
    taken.sales[:, :history] = sales
    unknown = spliced(np.zeros(dataset.sales.shape, bool) if dataset.unknown is None else dataset.unknown)
    unknown[:, :history] |= loan.hidden & loan.lent
    known = {name: Column(spliced(each.values), each.categorical) for name, each in dataset.known.items()}
    if dataset.price in known:
        _match_prices(known[dataset.price].values[:, :history], loan.lent, dataset.periods)
    is_open, holiday = (None if each is None else spliced(each) for each in (dataset.open, dataset.holiday))
    return replace(taken, absent="unknown", unknown=unknown, known=known, open=is_open, holiday=holiday)


def _match_prices(prices: Array, lent: Array, periods: Periods) -> None:
    """In place. A series that has only sold at prices which its lender never had is not a price change."""
    own, theirs = np.where(lent, np.nan, prices), latest(np.where(lent, prices, np.nan), periods.year)
    (low, high), (lowest, highest) = ((np.fmin.reduce(x, 1), np.fmax.reduce(x, 1)) for x in (own, theirs))
    ratio = divide(known_median(own), known_median(theirs), 1.0)
    prices *= np.where(lent & ((low > highest) | (high < lowest))[:, None], ratio[:, None], 1)
