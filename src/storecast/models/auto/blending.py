"""Each member's share in the blend, by how it did in the rehearsals."""

from functools import cache
from itertools import product

import numpy as np

from storecast.numerics.arrays import Array

_STEPS = 6
"""Shares are tried in sixths, which is finer than four rehearsals can tell apart."""
_JUDGED_CELLS = 20_000
"""Plenty to choose among a few dozen candidates."""
_TRUST = 0.25
"""Four rehearsals are few, so the shares go only this far from the first ones to those that did best in them."""


def shares(forecasts: Array, actual: Array, weight: Array, first: Array, squared: bool) -> Array:
    """[member]. The first three arguments are those of `Blend.combine`."""
    errors = (forecasts - actual) * weight
    seen = ~np.isnan(errors[0])
    return np.asarray(first + _TRUST * (_best(errors, seen, squared) - first)) if seen.any() else first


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
