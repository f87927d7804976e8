"""A forecast of sums corrects the forecasts of their series, which are then added up to every level.

Both are compared under the plan of the last weeks, repeated. So the correction depends on the past alone: it takes
nothing from a promotion, and carries none to another series.
"""

import numpy as np

from storecast.combine.blend import Combiner
from storecast.engine.plan import Plan
from storecast.engine.upper import upper_level
from storecast.numerics.arrays import Array, divide, fill, group_sums
from storecast.panel.cut import ENDED, Status, Window

_FIRST_TRUST, _MOST_TRUST = 0.5, 0.75
"""The share of their difference that series move by: with no rehearsal to go by, and at most."""
_DOUBT = 20
"""The rehearsed sums that weigh as much as `_FIRST_TRUST`."""
_FURTHEST = 1.5
"""A sum counts as no more than this many times its series, and no less than one over it."""
_RECENT_DAYS = 91
_FEW_HOLES = 0.01


def corrections(plan: Plan, name: str, window: Window, rehearsed: Array) -> Array | float:
    """[series, horizon] what to multiply the model's forecast by. `rehearsed` is as `Combiner.blended` gives it."""
    if plan.upper is None or name not in plan.upper.request.models:
        return 1.0
    hierarchy, state = plan.request.dataset.hierarchy, plan.states[window]
    codes = hierarchy.by(*upper_level(hierarchy)).codes
    # A series that is only planned is in no sum's history.
    counted = ~np.isin(state.status, ENDED) & ~np.isnan(plan.request.dataset.sales[:, : window.history]).all(
        axis=1
    )
    below = fill(Combiner(plan, ordinary=True).blended(name, window)[1]) * counted[:, None] * ~state.resting
    rehearsed_above, above = Combiner(plan.upper, ordinary=True).blended(name, window)
    usable = _complete(plan, window, codes, below.mean(axis=1))
    usable &= plan.upper.states[window].status == Status.MODELLED
    trust = _trust(plan, window, codes, rehearsed, np.where(usable[:, None], rehearsed_above, np.nan))
    return np.asarray(1 + trust * usable[:, None] * fill(_gap(above, group_sums(below, codes))))[codes]


def _gap(above: Array, below: Array) -> Array:
    """By what share of its series' total a sum is higher; NaN where they cannot be compared."""
    ratio = np.where((above > 0) & (below > 0), divide(above, below), np.nan)
    return np.asarray(np.clip(ratio, 1 / _FURTHEST, _FURTHEST) - 1)


def _complete(plan: Plan, window: Window, codes: Array, size: Array) -> Array:
    """[sum] bool. Stock-outs and unknown rows are missing from a sum's history, but not from its series' forecasts."""
    dataset = plan.request.dataset
    recent = slice(max(0, window.history - dataset.periods.span(_RECENT_DAYS)), window.history)
    has_row = ~np.isnan(dataset.sales[:, recent])
    holes = np.logical_or.accumulate(has_row, axis=1) & ~has_row & (dataset.absent == "unknown")
    if dataset.unknown is not None:
        holes |= dataset.unknown[:, recent]
    trading = group_sums(has_row & ~holes, codes) > 0
    lost = (group_sums(holes * size[:, None], codes) * trading).sum(axis=1)
    return np.asarray(lost <= _FEW_HOLES * group_sums(size, codes) * trading.sum(axis=1))


def _trust(plan: Plan, window: Window, codes: Array, below: Array, above: Array) -> float:
    """How much of the gap came true in the rehearsals, for the sums whose series were all rehearsed."""
    if not (earlier := plan.rehearsals(window)):
        return _FIRST_TRUST
    states = [plan.states[each] for each in earlier]
    below = below * np.hstack([state.selling for state in states])
    due = np.hstack([state.selling & (state.status == Status.MODELLED)[:, None] for state in states])
    said, sold = (group_sums(fill(x), codes) for x in (below, plan.rehearsed[window].reshape(below.shape)))
    gap, missed = _gap(above, said), _gap(sold, said)
    seen = ~np.isnan(gap + missed) & (group_sums(due & np.isnan(below), codes) == 0)
    weighted = said[seen] * gap[seen]
    found = divide(weighted @ missed[seen], weighted @ gap[seen], _FIRST_TRUST)
    cases = seen.sum() / earlier[0].horizon
    return float(np.clip((cases * found + _DOUBT * _FIRST_TRUST) / (cases + _DOUBT), 0, _MOST_TRUST))
