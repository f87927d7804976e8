"""One linear correction for all series: how much of each other level and reading belongs in the forecast."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from storecast.config.metrics import Aim
from storecast.models.auto.examples import Examples
from storecast.numerics.arrays import Array, fill

# Gaps are cut off at this many usual errors: what a calm season teaches must not be scaled up to Christmas.
_REACH = 2
# All series share a period's surprises, so what they have in common is only as sure as the weeks are many.
_DOUBT_WEEKS = 10
_OWN_LEVEL_DOUBT = 0.01


@dataclass(frozen=True)
class Correction:
    reach: float
    longest: int
    """The longest lead that it learned from."""
    coefficients: Array

    @classmethod
    def learn(cls, examples: Examples, weight: Array, aim: Aim, period_days: float) -> Self:
        usual = float(np.average(np.abs(examples.error), weights=weight)) + 1e-6
        design = _design(examples, _REACH * usual, examples.lead.max())
        doubt = np.tile([_OWN_LEVEL_DOUBT] * len(examples.own_levels) + [1] * len(examples.gaps), 2)
        doubt = doubt * _DOUBT_WEEKS * usual**2 / (len(np.unique(examples.period)) * period_days / 7)
        correction = np.zeros_like(examples.error)
        for _ in range(4):
            target, pull = _working(examples.error, correction, aim)
            weighted = design * (weight * pull)
            gram = (weighted @ design.T).astype(np.float64)
            gram += np.diag(0.01 * np.diag(gram) + doubt * float(weight @ pull) + 1e-9)
            coefficients = np.linalg.solve(gram, weighted @ target).astype(np.float32)
            correction = coefficients @ design
        return cls(_REACH * usual, int(examples.lead.max()), coefficients)

    def of(self, examples: Examples) -> Array:
        return np.asarray(self.coefficients @ _design(examples, self.reach, self.longest))


def _design(examples: Examples, reach: float, longest: int) -> Array:
    """[feature, example] each gap, and each again times the lead, since recent levels fade."""
    gaps = np.clip(fill(np.stack([*examples.own_levels.values(), *examples.gaps.values()])), -reach, reach)
    lateness = np.sqrt(np.minimum(examples.lead / longest, 1)) - 0.7
    return np.concatenate([gaps, gaps * lateness.astype(np.float32)], dtype=np.float32)


def _working(error: Array, correction: Array, aim: Aim) -> tuple[Array, Array]:
    """The target and weights of one reweighted step: toward the Poisson fit for a mean, else the least absolute."""
    left = error - correction
    if aim.centre == "mean":
        return correction + np.expm1(np.minimum(left, 3)), np.exp(correction)
    return error, 1 / np.maximum(np.abs(left), 0.5 * np.abs(left).mean() + 1e-6)
