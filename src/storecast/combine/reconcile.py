"""A forecast of sums corrects the forecasts of their series, which are then added up to every level.

Both are compared under the plan of the last weeks, repeated. So the correction depends on the past alone: it takes
nothing from a promotion, and carries none to another series.
"""

from dataclasses import replace

import numpy as np

from storecast.combine.blend import Combiner
from storecast.numerics.arrays import Array, divide, fill
from storecast.panel.cut import ENDED, Status, Window
from storecast.panel.dataset import Dataset
from storecast.shards.tally import Tally

_FIRST_TRUST, _MOST_TRUST = 0.5, 0.75
"""The share of their difference that series move by: with no rehearsal to go by, and at most."""
_DOUBT = 20
"""The rehearsed sums that weigh as much as `_FIRST_TRUST`."""
_FURTHEST = 1.5
"""A sum counts as no more than this many times its series, and no less than one over it."""
_RECENT_DAYS = 91
_FEW_HOLES = 0.01


def terms(combiner: Combiner, name: str, window: Window, level: tuple[str, ...]) -> dict[str, Tally]:
    """A shard's sums for `corrections`. The combiner is an ordinary one."""
    plan, dataset, state = combiner.plan, combiner.plan.request.dataset, combiner.plan.states[window]
    # A series that is only planned is in no sum's history.
    counted = ~np.isin(state.status, ENDED) & ~np.isnan(dataset.sales[:, : window.history]).all(axis=1)
    rehearsed, below = combiner.blended(name, window)
    below, each = fill(below) * counted[:, None] * ~state.resting, {"series": np.ones(len(below))}
    ahead = each | {"below": below} | _holes(dataset, window, below.mean(axis=1))
    found = {"ahead": Tally.of(dataset.hierarchy, level, ahead)}
    if plan.leads and (earlier := plan.rehearsals(window)):
        states = [plan.states[then] for then in earlier]
        said = rehearsed * np.hstack([then.selling for then in states])
        due = np.hstack([then.selling & (then.status == Status.MODELLED)[:, None] for then in states])
        sold = plan.rehearsed[window].reshape(said.shape)
        past = {"said": fill(said), "sold": fill(sold), "lacking": due & np.isnan(said)}
        found["rehearsed"] = Tally.of(dataset.hierarchy, level, each | past)
    return found


def corrections(upper: Combiner, name: str, window: Window, below: dict[str, Tally]) -> Tally:
    """Its `factor` is [sum, horizon]: what to multiply the forecasts of the sum's series by."""
    ahead, (rehearsed, above) = below["ahead"], upper.blended(name, window)
    trading = ahead["trading"] > 0
    # Stock-outs and unknown rows are missing from a sum's history, but not from its series' forecasts.
    usable = (ahead["lost"] * trading).sum(axis=1) <= _FEW_HOLES * ahead["below"].mean(axis=1) * trading.sum(
        axis=1
    )
    usable &= upper.plan.states[window].status == Status.MODELLED
    trust = _FIRST_TRUST
    if past := below.get("rehearsed"):
        places = ahead.places(past.members)
        comparable = usable[places] & (past["series"] == ahead["series"][places])
        rehearsals = len(upper.plan.rehearsals(window))
        trust = _trust(past, np.where(comparable[:, None], rehearsed[places], np.nan), rehearsals)
    return replace(ahead, sums={"factor": 1 + trust * usable[:, None] * fill(_gap(above, ahead["below"]))})


def _gap(above: Array, below: Array) -> Array:
    """By what share of its series' total a sum is higher; NaN where they cannot be compared."""
    ratio = np.where((above > 0) & (below > 0), divide(above, below), np.nan)
    return np.asarray(np.clip(ratio, 1 / _FURTHEST, _FURTHEST) - 1)


def _holes(dataset: Dataset, window: Window, size: Array) -> dict[str, Array]:
    """[series, recent period]: whether it traded, and its `size` where its demand is unknown."""
    recent = slice(max(0, window.history - dataset.periods.span(_RECENT_DAYS)), window.history)
    has_row = ~np.isnan(dataset.sales[:, recent])
    holes = np.logical_or.accumulate(has_row, axis=1) & ~has_row & (dataset.absent == "unknown")
    if dataset.unknown is not None:
        holes |= dataset.unknown[:, recent]
    return {"trading": has_row & ~holes, "lost": holes * size[:, None]}


def _trust(past: Tally, above: Array, rehearsals: int) -> float:
    """How much of the gap came true in the rehearsals, for the sums whose series were all rehearsed."""
    said = past["said"]
    gap, missed = _gap(above, said), _gap(past["sold"], said)
    seen = ~np.isnan(gap + missed) & (past["lacking"] == 0)
    weighted = said[seen] * gap[seen]
    found = divide(weighted @ missed[seen], weighted @ gap[seen], _FIRST_TRUST)
    cases = seen.sum() * rehearsals / said.shape[1]
    return float(np.clip((cases * found + _DOUBT * _FIRST_TRUST) / (cases + _DOUBT), 0, _MOST_TRUST))
