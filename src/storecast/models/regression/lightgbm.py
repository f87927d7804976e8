"""One LightGBM for all series, on log sales."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveInt

from storecast.features.calendar import calendar
from storecast.features.design import SEASONS, sampled
from storecast.features.lags import default_lags, history_features, lagged, triangular_mean
from storecast.models.base import Learner, Partition, Prediction, key_feature
from storecast.numerics.arrays import Array, dense_codes, fill, known_mean
from storecast.numerics.imports import IMPORTING
from storecast.panel.panel import Panel

_PATIENCE = 100
_HELD_OUT = 0.25

Cells = tuple[Array, Array]


class Lightgbm(Learner):
    """The trees learn each series' departure from its rolling mean, which spares them learning its size."""

    rounds: PositiveInt = 1000
    """The most; the latest stretch of history decides how many, and the model is then refitted on all of it."""
    rate: float = Field(0.02, gt=0, le=1)
    leaves: int = Field(10, ge=2, le=4096)
    depth: PositiveInt = 5
    features: float = Field(0.8, gt=0, le=1)
    """The share of the features that each tree sees."""
    rows: int = Field(150_000, ge=100)
    """The most rows to train on, drawn at random."""
    lags: tuple[PositiveInt, ...] | None = Field(None, min_length=1)
    """In periods. One shorter than the horizon is lengthened by whole weeks, until it is known throughout."""
    windows: tuple[PositiveInt, ...] | None = Field(None, min_length=1)
    """Of the rolling means, in periods; by default a year, and a year and a half."""
    alphas: tuple[Annotated[float, Field(gt=0, le=1)], ...] = (0.5, 0.95)
    noise: NonNegativeFloat = 0.0
    """The standard deviation of noise added to the lags in training, in log sales."""

    @property
    def partition(self) -> Partition:
        return "pool"

    def cost(self, panel: Panel) -> float:
        return 2e-7 * panel.sales.size + self.rounds * (3e-4 + 1e-7 * min(self.rows, panel.past.size))

    def lighter(self) -> Self:
        faster = {"rate": min(5 * self.rate, max(self.rate, 0.2)), "rounds": max(self.rounds // 5, 1)}
        return self.model_copy(update={**faster, "rows": max(self.rows // 4, 100)})

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        rng = np.random.default_rng(self.seed)
        logged = np.log1p(np.maximum(panel.sales, 0)).astype(np.float32)
        seen = sampled(~np.isnan(logged), self.rows, rng)
        if not len(seen) or not wanted.any():
            return Prediction(np.full(wanted.sum(), np.nan))
        cells = np.divmod(np.r_[seen, np.flatnonzero(wanted)], panel.width)
        features, categories, base = self._features(panel, logged, cells)
        table, count = np.column_stack(list(features.values())).astype(np.float32, copy=False), len(seen)
        lags = [position for position, name in enumerate(features) if name.startswith("lag ")]
        if self.noise:
            table[:count, lags] += rng.normal(0, self.noise, (count, len(lags)))
        late = cells[1][:count] >= panel.history - min(panel.horizon, _HELD_OUT * panel.history)
        booster = self._boost(table[:count], logged.flat[seen] - base[:count], late, categories)
        values = np.expm1(base[count:] + booster.predict(table[count:], num_threads=1))
        gains, splits = (booster.feature_importance(kind).tolist() for kind in ("gain", "split"))
        return Prediction(values, dict(zip(features, zip(gains, splits, strict=True), strict=True)))

    def _features(
        self, panel: Panel, logged: Array, cells: Cells
    ) -> tuple[dict[str, Array], list[int], Array]:
        """Each [cell] feature by name, the positions of the categorical ones, and the level to depart from."""
        rows, periods = cells
        week, year = panel.periods.week, panel.periods.year
        lags = self.lags or default_lags(panel.periods, panel.horizon)
        lags = sorted({lag + max(0, -((lag - panel.horizon) // week)) * week for lag in lags})
        windows = self.windows or (year, year + year // 2)
        base = fill(lagged(triangular_mean(logged, windows[0]), cells, lags[0]), known_mean(logged)[rows])
        features = {key_feature(n): dense_codes(codes)[rows] for n, codes in enumerate(panel.keys.T, 1)}
        text = set(features) | {name for name, x in (panel.known | panel.static).items() if x.categorical}
        parts = calendar(panel)
        for name in ("year", "day_of_year", *SEASONS[panel.periods.frequency]):
            features[name] = parts[name][periods]
        features |= {name: column.values[cells] for name, column in panel.known.items()}
        features |= {name: column.values[rows] for name, column in panel.static.items()}
        features["level"] = base
        features |= {
            name: x - base for name, x in history_features(logged, cells, lags, windows, self.alphas)
        }
        return features, [position for position, name in enumerate(features) if name in text], base

    def _boost(self, table: Array, target: Array, late: Array, categories: list[int]) -> Any:
        with IMPORTING:
            import lightgbm

        settings = {
            "learning_rate": self.rate,
            "num_leaves": self.leaves,
            "max_depth": self.depth,
            "feature_fraction": self.features,
            "max_bin": 63,
            "seed": self.seed,
            "num_threads": 1,
            "force_row_wise": True,
            "deterministic": True,
            "verbosity": -1,
        }
        whole = lightgbm.Dataset(table, target, categorical_feature=categories, params=settings)
        rounds = self.rounds
        if late.any() and not late.all():
            early, latest = (whole.subset(np.flatnonzero(part).tolist()) for part in (~late, late))
            stop = lightgbm.early_stopping(_PATIENCE, verbose=False)
            rounds = lightgbm.train(settings, early, rounds, [latest], callbacks=[stop]).best_iteration
        return lightgbm.train(settings, whole, rounds)
