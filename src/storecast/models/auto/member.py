"""A member of `auto`: the decomposition, its linear correction, and boosted trees on what those leave."""

from typing import Any, ClassVar

import numpy as np

from storecast.config.metrics import METRICS, Aim, MetricName
from storecast.models.base import Learner, Partition, Prediction
from storecast.numerics.arrays import Array
from storecast.numerics.imports import IMPORTING
from storecast.panel.panel import Panel

_FEWEST_EXAMPLES = 30
_FEWEST_FOR_TREES = 1000
_HUBER = 0.5  # Of the usual error: near enough to the absolute loss, and much quicker to fit.


class Member(Learner):
    fills_gaps: ClassVar[bool] = False

    metric: MetricName
    examples: int = 70_000
    patience: int = 1
    """Multiplies the span over which the level is taken as constant."""
    rounds: int = 0
    """0 leaves the trees out."""
    rate: float = 0.1
    leaves: int = 32
    leaf_size: int = 100
    feature_share: float = 0.3

    @property
    def partition(self) -> Partition:
        return "pool"

    def cost(self, panel: Panel) -> float:
        examples = min(self.examples, panel.sales.size * panel.horizon)
        return 7e-7 * panel.sales.size + 7e-8 * (10 + self.rounds) * (
            examples + len(panel) * panel.horizon / 2
        )

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        with IMPORTING:
            import scipy.ndimage  # noqa: F401

            from storecast.models.auto.correction import Correction
            from storecast.models.auto.decomposition import decompose
            from storecast.models.auto.examples import future_examples, past_examples
            from storecast.models.auto.origins import origins, seasoned

        aim, rng = METRICS[self.metric].aim, np.random.default_rng(self.seed)
        frame = decompose(panel, self.patience)
        starts = origins(panel, frame, aim, rng)
        future = future_examples(panel, frame, starts, wanted)
        one_year = bool(frame.readings) and not seasoned(panel)
        if one_year:
            # The first year's season is read from that very year, so examples from it would hold their answers.
            # Trees are left out too: without the season they would learn it, and add it a second time.
            frame = frame.seasonless()
            starts = origins(panel, frame, aim, rng)
        past, weight = past_examples(panel, frame, starts, aim, self.examples, rng)
        logs = future.base
        importance: dict[str, tuple[float, float]] = {}
        if len(weight) >= _FEWEST_EXAMPLES:
            correction = Correction.learn(past, weight, aim, panel.periods.days)
            corrected = correction.of(future)
            logs = logs + corrected
            if self.rounds and not one_year and len(weight) >= _FEWEST_FOR_TREES:
                known, ahead = [
                    rows.own_levels | rows.gaps | rows.context | {"linear correction": linear}
                    for rows, linear in ((past, correction.of(past)), (future, corrected))
                ]
                boost, importance = self._boost(known, ahead, past.error, weight, aim)
                logs += boost
        lowered = np.exp(-aim.caution * np.minimum(frame.noise[future.series], 0.6) ** 2)
        return Prediction(frame.sales(logs, future.series) * lowered, importance)

    def _boost(
        self, past: dict[str, Array], future: dict[str, Array], error: Array, weight: Array, aim: Aim
    ) -> tuple[Array, dict[str, tuple[float, float]]]:
        with IMPORTING:
            import lightgbm

        left = error - past["linear correction"]
        settings: dict[str, Any] = {
            "learning_rate": self.rate,
            "num_leaves": self.leaves,
            "min_data_in_leaf": self.leaf_size,
            "feature_fraction": self.feature_share,
            "seed": self.seed,
            "max_bin": 63,
            "bin_construct_sample_cnt": 20_000,
            "boost_from_average": False,
            "force_col_wise": True,
            "deterministic": True,
            "num_threads": 1,
            "verbose": -1,
        }
        if aim.centre == "mean":
            unit, target = 1.0, np.exp(np.minimum(left, 4))
            weight = weight * np.exp(past["linear correction"])
            settings |= {"objective": "poisson"}
        else:
            unit = float(np.abs(left).mean()) + 1e-9
            target = left / unit
            settings |= {"objective": "huber", "alpha": _HUBER}
        known, wanted = (np.stack(list(table.values()), dtype=np.float32).T for table in (past, future))
        trees = lightgbm.train(settings, lightgbm.Dataset(known, target, weight=weight), self.rounds)
        amounts = zip(*(trees.feature_importance(kind).tolist() for kind in ("gain", "split")), strict=True)
        boost = np.asarray(trees.predict(wanted, raw_score=True, num_threads=1))
        return unit * boost, dict(zip(past, amounts, strict=True))
