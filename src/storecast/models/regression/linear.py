"""A regression for each series on the calendar and the known columns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from storecast.features.calendar import calendar, dummies
from storecast.features.design import SEASONS, Design, known_features, year_steps
from storecast.models.base import Prediction
from storecast.models.christmas import shift_christmas
from storecast.models.regression.base import Regression
from storecast.numerics.arrays import Array, known_mean
from storecast.numerics.least_squares import solve_in_order
from storecast.numerics.ridge import fitted, ridge
from storecast.panel.dataset import Column
from storecast.panel.panel import Panel
from storecast.panel.periods import Frequency

# Ridge penalties, in periods of evidence: a dummy that was seen this many times gets half of its effect.
_PENALTIES = {
    "daily": {"year": 5.0, "weekday": 0.5, "month": 10.0, "day": 5.0, "week": 3.0, "known": 1.0},
    "weekly": {"year": 2.0, "month": 5.0, "week": 0.2, "known": 1.0},
    "monthly": {"year": 1.0, "month": 0.5, "known": 1.0},
}
_FREE = 1e-8
_COMPONENT_PENALTY = 0.05
_LM_TOLERANCE = 1e-7


@dataclass(frozen=True)
class Terms:
    design: Design
    """Led by an intercept."""
    penalty: Array
    solve: Callable[[Array, Array], Array] = np.linalg.solve

    def fit(self, sales: Array, weight: Array) -> Array:
        """[series, period] fitted values."""
        shared, own, level = self.design.shared, self.design.own, known_mean(sales)[:, None]
        coefficients = ridge(shared, own, sales - level, weight, self.penalty, solve=self.solve)
        return np.asarray(level + fitted(shared, own, coefficients))


class Linear(Regression):
    shrinkage: PositiveFloat = 1.0
    """Multiplies every penalty."""
    exact: bool = False
    """Plain least squares on year, year² and the season's dummies. It can run wild on a short series."""
    christmas_shift: bool = False

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.exact and self.pca:
            raise ValueError("exact and pca exclude each other; remove one")
        return self

    def objection(self, frequency: Frequency) -> str | None:
        if self.christmas_shift and frequency != "weekly":
            return "christmas_shift moves sales between weeks, so it needs weekly data"
        return None

    def cost(self, panel: Panel) -> float:
        each = {"daily": 3e-4, "weekly": 6e-6, "monthly": 3e-6}[panel.periods.frequency]
        return len(panel) * (1e-5 * panel.width if self.pca else each)

    def columns(self, panel: Panel) -> dict[str, Column]:
        chosen = super().columns(panel)
        if self.exact and self.known is None:
            return {name: column for name, column in chosen.items() if name not in panel.known}
        return chosen

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        if self.pca:
            values = np.full(wanted.shape, np.nan)
            cells = np.ones_like(wanted) if self.christmas_shift else wanted
            values[cells] = super().predict(panel, cells).values
        else:
            terms = self._exact_terms(panel) if self.exact else self._shrunk_terms(panel)
            values = self.fit_all(terms, panel.sales)
        if self.christmas_shift:
            values = shift_christmas(panel, values, by_week_number=True)
        return Prediction(values[wanted])

    def regress(self, train: Array, target: Array, new: Array) -> Array:
        table = np.vstack([train, new])
        design = Design(np.column_stack([np.ones(len(table)), table]), [])
        penalty = np.r_[_FREE, np.full(table.shape[1], _COMPONENT_PENALTY * self.shrinkage * len(train))]
        sales = np.r_[target, np.full(len(new), np.nan)][None]
        return self.fit_all(Terms(design, penalty), sales)[0, len(train) :]

    def fit_all(self, terms: Terms, sales: Array) -> Array:
        """[series, period] fitted values."""
        return terms.fit(sales, ~np.isnan(sales))

    def _shrunk_terms(self, panel: Panel) -> Terms:
        parts, frequency = calendar(panel), panel.periods.frequency
        known = known_features(panel, self.columns(panel))
        blocks = {"year": year_steps(parts["year"])}
        blocks |= {name: dummies(parts[name]) for name in SEASONS[frequency]}
        sizes = {name: block.shape[1] for name, block in blocks.items()} | {"known": len(known)}
        penalty = np.repeat([_PENALTIES[frequency][name] for name in sizes], list(sizes.values()))
        design = Design(np.column_stack([np.ones(panel.width), *blocks.values()]), known)
        return Terms(design.compact(), np.r_[_FREE, self.shrinkage * penalty])

    def _exact_terms(self, panel: Panel) -> Terms:
        """Their order matters: it decides which of two dependent columns is dropped."""
        parts, frequency = calendar(panel), panel.periods.frequency
        known = known_features(panel, self.columns(panel))
        year = parts["year"] - parts["year"][0]
        names = ("week",) if frequency == "weekly" else SEASONS[frequency]
        seasons = [dummies(parts[name])[:, 1:] for name in names]
        shared = np.column_stack([np.ones(panel.width), year, year**2, *seasons])
        penalty, floors = np.zeros((2, shared.shape[1] + len(known)))
        # Years are counted from the first, for precision, but year² is kept or dropped as the calendar's would be.
        floors[2] = (_LM_TOLERANCE * parts["year"].mean() ** 2) ** 2
        return Terms(Design(shared, known), penalty, partial(solve_in_order, floors=floors))
