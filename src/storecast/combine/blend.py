"""Phase two of a run: stored fits become one model's blended and bounded forecast, and its record of errors."""

from collections import Counter, defaultdict
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import polars as pl

from storecast.combine.errors import Calibration, Errors
from storecast.combine.ranges import Rehearsal, floored
from storecast.config.metrics import HOLIDAY_WEIGHT, METRICS
from storecast.engine.jobs import Fit
from storecast.engine.plan import Batch, NeededFit, Plan, learners, rehearsal_needs, the_more
from storecast.errors import RunError
from storecast.models.base import Blend, Learner, Model
from storecast.numerics.arrays import Array, divide
from storecast.panel.cut import Status, Window

_TIMES_PEAK = 10
_FAILING_SHARE = 0.2
_FAILING_SERIES = 2


@dataclass(frozen=True)
class ModelForecast:
    """One model's forecast for one window. Matrices are [series, horizon], and have no NaN."""

    model: str
    window: Window
    forecast: Array
    fallback: Array
    """Positions in `fallback.REASONS`."""
    quantiles: dict[float, Array]
    errors: Errors
    """What the quantiles come from, and those of any sum."""
    statistical: Array | None = None
    """`forecast` before the planner's overrides."""
    changes: pl.DataFrame | None = None
    """`series`, `lead`, `row`, `reason` and `who` for each override of a cell."""


@dataclass(frozen=True)
class Lessons:
    """What the first shard learned from its rehearsals, for the others to go by."""

    blends: dict[tuple[Model, Window], Callable[[Array], Array]] = field(default_factory=dict)
    ranges: dict[tuple[str, Window], Calibration] = field(default_factory=dict)


class Combiner:
    def __init__(
        self, plan: Plan, lessons: Lessons | None = None, shared: tuple[str, ...] | None = None
    ) -> None:
        """`shared` is as in `Errors`."""
        self.plan, self.lessons = plan, Lessons() if plan.leads or lessons is None else lessons
        self._shared, self._ordinary = shared, False
        self._settings = plan.request.config.forecast
        self._frequency = plan.request.dataset.periods.frequency
        self._read = cache(Fit.read)

    def ordinarily(self) -> "Combiner":
        """One that blends the forecasts for `Panel.ordinary`."""
        other = copy(self)
        other._ordinary = True
        return other

    def blended(self, name: str, window: Window) -> tuple[Array, Array]:
        """[series, column] for the rehearsals, and [series, horizon]; NaN where the model gave no forecast."""
        columns = self._columns(self.plan.models[name], window, "nothing")
        self._check_failures(name, window, columns[:, -window.horizon :])
        return columns[:, : -window.horizon], columns[:, -window.horizon :]

    def fits(self, name: str, windows: tuple[Window, ...]) -> list[Fit]:
        """The fits behind a model's forecasts for `windows`, without their rehearsals."""
        parts = learners(self.plan.models[name], self._frequency)
        needs = dict.fromkeys(NeededFit(learner, window) for learner, _ in parts for window in windows)
        return [self._fit(batch) for need in needs for batch in self.plan.batches[need]]

    def drivers(self, name: str, window: Window) -> dict[str, Array]:
        """[series, horizon] the `Prediction.drivers` of the model's first learner; 0 for series outside its panel."""
        (learner, _), *_ = learners(self.plan.models[name], self._frequency)
        shape = (len(self.plan.request.dataset.keys), window.horizon)
        drivers: dict[str, Array] = defaultdict(lambda: np.zeros(shape, np.float32))
        for batch in self.plan.batches[NeededFit(learner, window)]:
            for driver, values in self._fit(batch).drivers.items():
                drivers[driver][batch.rows] = values
        return dict(drivers)

    def _columns(self, model: Model, window: Window, learns: str) -> Array:
        """[series, column] the rehearsals and then the horizon; NaN where there is no forecast."""
        if isinstance(model, Learner):
            earlier = rehearsal_needs(model, self.plan.rehearsals(window), learns == "per_series")
            return np.concatenate([self._matrix(need) for need in (*earlier, NeededFit(model, window))], -1)
        assert isinstance(model, Blend)
        learns = the_more(learns, model.learns)
        columns = (self._columns(part, window, learns) for part in model.parts(self._frequency))
        parts = np.concatenate([each if each.ndim == 3 else each[None] for each in columns])
        if learned := self.lessons.blends.get((model, window)):
            return learned(parts)
        actual = np.full(parts.shape[1:], np.nan)
        if window in self.plan.rehearsed and model.learns != "nothing":
            actual[:, : -window.horizon] = self.plan.rehearsed[window].reshape(len(actual), -1)
            actual[np.isnan(parts).any(axis=0)] = np.nan
        weight = self._weights(window, actual, model.judged_by or self._settings.metric)
        blended = (learned := model.learned(parts, actual, weight))(parts)
        if model.learns == "pooled":
            self.lessons.blends[model, window] = learned
        if model.learns == "per_series" and window in self.plan.rehearsed:
            # A series' own choice flatters the rehearsals that made it, and ranges learn from their errors.
            windows = self.plan.rehearsals(window)
            periods = np.concatenate([np.arange(each.history, each.width) for each in (*windows, window)])
            for own in np.split(np.arange(len(periods) - window.horizon), len(windows)):
                others = np.where(np.isin(periods, periods[own]), np.nan, actual)
                blended[:, own] = model.combine(parts, others, weight)[:, own]
        return blended

    def _fit(self, batch: Batch) -> Fit:
        return batch.fit if isinstance(batch.fit, Fit) else self._read(batch.fit)

    def _matrix(self, need: NeededFit) -> Array:
        members = (need.model.members,) * (need.model.members > 1)
        forecast = np.full((*members, len(self.plan.request.dataset.keys), need.window.horizon), np.nan)
        if need not in self.plan.batches:
            return forecast
        for batch in self.plan.batches[need]:
            fit = self._fit(batch)
            forecast[..., batch.rows, :] = (
                fit.ordinary if self._ordinary and fit.ordinary is not None else fit.forecast
            )
        bound = _TIMES_PEAK * self.plan.states[need.window].peak[:, None]
        return floored(np.clip(forecast, -bound, bound), self._settings.allow_negative)

    def _weights(self, window: Window, actual: Array, metric: str) -> Array:
        state = self.plan.states[window]
        holiday = np.zeros(actual.shape, bool)
        if not np.isnan(actual).all():
            windows = (*self.plan.rehearsals(window), window)
            holiday = np.hstack([self.plan.states[each].holiday for each in windows])
        return cell_weights(metric, actual, holiday, state.roughness * state.size)

    def errors(self, name: str, window: Window, rehearsed: Array, statistical: Array, final: Array) -> Errors:
        plan, model = self.plan, self.plan.models[name]
        earlier = plan.rehearsals(window)
        past = np.split(rehearsed, len(earlier), axis=1) if earlier else []
        rehearsals = [
            Rehearsal(plan.states[each], past[n], plan.rehearsed[window][:, n])
            for n, each in enumerate(earlier)
            if each in plan.states
        ]
        # A model that takes no metric is treated as aiming at the mean.
        median = METRICS[getattr(model, "metric", None) or "rmse"].aim.centre == "median"
        dataset, signed = plan.request.dataset, self._settings.allow_negative
        return Errors(
            plan.states[window],
            rehearsals,
            dataset.hierarchy,
            dataset.periods,
            median,
            signed,
            statistical,
            final,
            self._shared,
            None if plan.leads else self.lessons.ranges[name, window],
        )

    def _check_failures(self, name: str, window: Window, forecast: Array) -> None:
        state = self.plan.states[window]
        asked = state.open & (state.status == Status.MODELLED)[:, None]
        failed, total = int((np.isnan(forecast) & asked).any(axis=1).sum()), int(asked.any(axis=1).sum())
        if failed > _FAILING_SHARE * total and (failed > _FAILING_SERIES or failed == total):
            errors = Counter(error for fit in self.fits(name, (window,)) for error in fit.errors)
            causes = "".join(f"\n  {count:,} × {error}" for error, count in errors.most_common(3))
            raise RunError(
                f"The model {name} gave no forecast for {failed:,} of {total:,} series as of {window.as_of}."
                + (causes or " Their history may be too short for it.")
            )


def cell_weights(metric: str, actual: Array, holiday: Array, naive_error: Array) -> Array:
    """[series, column] how much an error of one unit in each cell counts in `metric`."""
    if (weights := METRICS[metric].weights) == "scale":
        return np.broadcast_to(divide(1, naive_error, 0.0)[:, None], actual.shape)
    if weights == "sales":
        return divide(1, np.abs(actual), 0.0)
    return np.where(holiday & (weights == "holiday"), HOLIDAY_WEIGHT, 1.0)
