"""Promotion plans side by side, each against no promotion."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array
from storecast.panel.cut import Window
from storecast.panel.dataset import Dataset

PROMOTED, OTHERS, ALL = "promoted series", "others of their stores", "in all"


@dataclass(frozen=True)
class Scenario:
    """Matrices are [series, horizon], and 0 where there is no forecast."""

    measures: dict[str, Array]
    """`units` and, with a price, `revenue`."""
    promoted: Array
    """[series] bool: a row of the plan covers some of its horizon."""


@dataclass(frozen=True)
class Comparison:
    dataset: Dataset
    window: Window
    plain: Scenario
    """With no promotion."""
    plans: dict[str, Scenario]

    def parts(self, plan: Scenario) -> dict[str, Array]:
        """[series] bool by name. With no key for the store, the chain is one store."""
        stores = self.dataset.hierarchy.stores.codes
        others = np.isin(stores, stores[plan.promoted]) & ~plan.promoted
        return {PROMOTED: plan.promoted, OTHERS: others, ALL: np.ones(len(stores), bool)}

    @property
    def table(self) -> pl.DataFrame:
        """Sums over the whole horizon, so that a dip after a promotion counts."""
        return pl.DataFrame(
            {
                "measure": measure,
                "plan": name,
                "part": part,
                "series": int(rows.sum()),
                "without": float(plain[rows].sum()),
                "with": float(plan.measures[measure][rows].sum()),
            }
            for measure, plain in self.plain.measures.items()
            for name, plan in self.plans.items()
            for part, rows in self.parts(plan).items()
        )
