"""How much of its first few sales a new series keeps up, going by the earlier newcomers of its chain."""

import numpy as np

from storecast.numerics.arrays import Array, divide, fill
from storecast.panel.periods import Periods

_AHEAD_DAYS = 91


def kept_up(demand: Array, short: int, periods: Periods) -> Array:
    """[series] from 0 to 1, for those with at most `short` known periods; 1 for the others.

    Many are one-off buys, which a period with no row soon gives away. So newcomers are alike if about as many periods
    have passed without one. With no earlier one like it, a newcomer is taken to go on selling as often as it has.
    """
    known, result = ~np.isnan(demand), np.ones(len(demand))
    first, now = known.argmax(axis=1), known.sum(axis=1)
    if not ((now > 0) & (now <= short)).any():
        return result
    # Those that were there when the data began are not new.
    late = np.flatnonzero(first >= periods.week)
    count, total = np.cumsum(known[late], axis=1), np.cumsum(fill(demand[late]), axis=1)
    rows, at = np.nonzero((count > 0) & (count <= short))
    age, ahead = at - first[late][rows] + 1, periods.span(_AHEAD_DAYS)
    seen = np.minimum(at + ahead, demand.shape[1] - 1) - at
    level = total[rows, at] / count[rows, at]
    share = np.clip(divide(total[rows, at + seen] - total[rows, at], seen * level, 0.0), 0, 1)
    kind = np.log2(age - count[rows, at] + 1).astype(int)
    weight = seen / ahead / 2.0**kind  # A newcomer counts about once in each kind.
    sums, weights = (np.bincount(kind, x, 1)[kind] for x in (weight * share, weight))
    result[late[rows[seen == 0]]] = ((sums + count[rows, at] / age) / (weights + 1))[seen == 0]
    return result
