"""The default model: a blend of a regression and two kinds of boosted trees, aimed at the configured metric."""

from itertools import product
from typing import Any, Literal

import numpy as np
from pydantic import Field

from storecast.config.metrics import METRICS, MetricName
from storecast.models.auto.member import Member
from storecast.models.base import Blend, Model
from storecast.numerics.arrays import Array
from storecast.panel.periods import Frequency

_MEMBERS: tuple[dict[str, Any], ...] = (
    {"patience": 2},
    # Offered few features at a time, trees cannot learn single dates by heart.
    {"patience": 2, "rounds": 100, "rate": 0.1, "leaves": 24, "leaf_size": 500, "feature_share": 0.12},
    {"rounds": 160, "rate": 0.12, "leaves": 48, "leaf_size": 200, "feature_share": 0.2},
)
_STEPS = 6
_JUDGED_CELLS = 30_000
# Four rehearsals are few, so the weights go only part of the way from the first ones to what did best in them.
_TRUST = 0.3
_FIRST_SHARES = np.array([0.6, 0.2, 0.2])


class Auto(Blend):
    metric: MetricName
    """By default that of [forecast]."""
    seed: int = Field(0, ge=0, lt=2**30)

    @property
    def learns(self) -> Literal["pooled"]:
        return "pooled"

    def parts(self, frequency: Frequency) -> tuple[Model, ...]:
        return tuple(
            Member(metric=self.metric, seed=self.seed + n, **kind) for n, kind in enumerate(_MEMBERS)
        )

    def combine(self, forecasts: Array, actual: Array, weight: Array) -> Array:
        aim = METRICS[self.metric].aim
        cells = np.flatnonzero(~np.isnan(actual))
        if not len(cells):
            return np.asarray(np.tensordot(_FIRST_SHARES, forecasts, 1))
        cells = cells[np.linspace(0, len(cells) - 1, min(len(cells), _JUDGED_CELLS)).astype(int)]
        errors = (forecasts.reshape(len(forecasts), -1)[:, cells] - actual.take(cells)) * weight.take(cells)
        best = _best_shares(errors, squared=aim.centre == "mean")
        blended = np.tensordot(_TRUST * best + (1 - _TRUST) * _FIRST_SHARES, forecasts, 1)
        # The median of whole units is a whole number.
        whole = aim.centre == "median" and not aim.caution and (actual.take(cells) % 1 == 0).all()
        return np.round(blended) if whole else blended


def _best_shares(errors: Array, squared: bool) -> Array:
    """[part] shares that add up to 1 and leave the least of the [part, cell] errors."""
    steps = [shares for shares in product(range(_STEPS + 1), repeat=len(errors)) if sum(shares) == _STEPS]
    candidates = np.array(steps) / _STEPS
    losses = (np.abs(candidates @ errors) ** (1 + squared)).sum(axis=1)
    return np.asarray(candidates[losses.argmin()])
