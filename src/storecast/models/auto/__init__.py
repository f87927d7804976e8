"""The default model: a blend of a regression and two kinds of boosted trees, aimed at the configured metric."""

from itertools import product
from typing import Literal

import numpy as np
from pydantic import Field

from storecast.arrays import Array
from storecast.config.forecast import Metric
from storecast.data.periods import Frequency
from storecast.models.auto.aim import AIMS
from storecast.models.auto.member import Member
from storecast.models.base import Blend, Model

_STEPS = 6
_JUDGED_CELLS = 30_000
# Four rehearsals are few, so the weights go only part of the way from equal to what did best in them.
_TRUST = 0.6


class Auto(Blend):
    metric: Metric
    """By default that of [forecast]."""
    seed: int = Field(0, ge=0, lt=2**30)

    @property
    def learns(self) -> Literal["pooled"]:
        return "pooled"

    def parts(self, frequency: Frequency) -> tuple[Model, ...]:
        regression = Member(metric=self.metric, seed=self.seed, examples=100_000)
        # Offered few features at a time, trees cannot learn single dates by heart.
        cautious = {"rounds": 200, "rate": 0.06, "leaves": 24, "leaf_size": 500, "feature_share": 0.12}
        bold = {"rounds": 250, "rate": 0.12, "leaves": 48, "leaf_size": 100, "feature_share": 0.3}
        trees = (options | {"seed": self.seed + n} for n, options in enumerate((cautious, bold), 1))
        return regression, *(regression.model_copy(update=options) for options in trees)

    def combine(self, forecasts: Array, actual: Array, weight: Array) -> Array:
        aim = AIMS[self.metric]
        cells = np.flatnonzero(~np.isnan(actual))
        if not len(cells):
            return np.asarray(forecasts.mean(axis=0))
        cells = cells[np.linspace(0, len(cells) - 1, min(len(cells), _JUDGED_CELLS)).astype(int)]
        errors = (forecasts.reshape(len(forecasts), -1)[:, cells] - actual.take(cells)) * weight.take(cells)
        best = _best_shares(errors, squared=aim.centre == "mean")
        blended = np.tensordot(_TRUST * best + (1 - _TRUST) / len(best), forecasts, 1)
        # The median of whole units is a whole number.
        whole = aim.centre == "median" and not aim.caution and (actual.take(cells) % 1 == 0).all()
        return np.round(blended) if whole else blended


def _best_shares(errors: Array, squared: bool) -> Array:
    """[part] shares that add up to 1 and leave the least of the [part, cell] errors."""
    steps = [shares for shares in product(range(_STEPS + 1), repeat=len(errors)) if sum(shares) == _STEPS]
    candidates = np.array(steps) / _STEPS
    losses = (np.abs(candidates @ errors) ** (1 + squared)).sum(axis=1)
    return np.asarray(candidates[losses.argmin()])
