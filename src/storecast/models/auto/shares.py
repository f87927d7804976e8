"""Each member's share in the blend, by how it did in the rehearsals."""

from functools import cache
from itertools import product

import numpy as np

from storecast.numerics.arrays import Array, divide, fill, known_mean

_STEPS = 6
"""Shares are tried in sixths, which is finer than four rehearsals can tell apart."""
_JUDGED_CELLS = 20_000
_TRUST = 0.4
"""Four rehearsals are few, so the shares go only this far from the first ones to those that did best in them."""
_KINDS, _SERIES_OF_A_KIND = 3, 50


def shares(forecasts: Array, actual: Array, weight: Array, first: Array, squared: bool) -> Array:
    """[series, member]. The first three arguments are those of `Blend.combine`.

    Where series are many, the steady, the middling and the erratic ones each have half the say in their own shares.
    """
    errors = (forecasts - actual) * weight
    seen = ~np.isnan(errors[0])
    chosen = np.tile(first, (len(actual), 1))
    if not seen.any():
        return chosen
    best = np.tile(_best(errors, seen, squared), (len(actual), 1))
    erratic = divide(known_mean(np.abs(forecasts[0] - actual)), known_mean(np.abs(actual)))
    judged = ~np.isnan(erratic)
    if judged.sum() >= _KINDS * _SERIES_OF_A_KIND:
        kinds = np.searchsorted(np.quantile(erratic[judged], np.arange(1, _KINDS) / _KINDS), fill(erratic))
        for kind in np.unique(kinds[judged]):
            own = judged & (kinds == kind)
            best[own] = (best[own] + _best(errors, seen & own[:, None], squared)) / 2
    return np.asarray(chosen + _TRUST * (best - chosen))


def _best(errors: Array, seen: Array, squared: bool) -> Array:
    cells = np.flatnonzero(seen)
    cells = cells[np.linspace(0, len(cells) - 1, min(len(cells), _JUDGED_CELLS)).astype(int)]
    candidates = _candidates(len(errors))
    losses = (np.abs(candidates @ errors.reshape(len(errors), -1)[:, cells]) ** (1 + squared)).sum(axis=1)
    # Members that made the same forecast tie, and share alike.
    return np.asarray(candidates[losses <= losses.min() * (1 + 1e-9)].mean(axis=0))


@cache
def _candidates(members: int) -> Array:
    ways = product(range(_STEPS + 1), repeat=members)
    return np.asarray(np.array([steps for steps in ways if sum(steps) == _STEPS]) / _STEPS)
