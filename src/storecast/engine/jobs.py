"""Units of parallel work. The chief one fits one model to one batch of partitions: paths in, a path out."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Protocol, Self

import numpy as np

from storecast.engine.cache import read_arrays, write_arrays
from storecast.engine.staging import unpack
from storecast.errors import InputError, RunError
from storecast.models.base import Forecaster, Learner, Prediction
from storecast.numerics.arrays import Array
from storecast.panel.panel import Panel

_ORDINARY = "under the ordinary plan"


class Work(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def doing(self) -> str:
        """Such as "Fitting"."""

    @property
    def kind(self) -> str:
        """Work of one kind is as far from its stated cost."""

    @property
    def cost(self) -> float: ...
    @property
    def holds_gil(self) -> bool: ...
    def run(self) -> None: ...


Map = Callable[[Sequence[Work]], None]
"""Runs all of the work, in any order and place, and raises if any fails."""


@dataclass(frozen=True)
class Job:
    doing: ClassVar[str] = "Fitting"

    name: str
    model: Learner
    panel: str
    """The staged panel's location."""
    fit: str
    """Where the result goes."""
    cost: float
    """Rough seconds on one core."""
    state: str | None = None
    """Where a `Forecaster` keeps what it learned, for other plans to use."""
    learned: bool = False
    """Whether that is there already."""
    ordinary: bool = False
    """Whether a `Forecaster` also forecasts `Panel.ordinary`."""

    @property
    def kind(self) -> str:
        return type(self.model).__module__.rpartition(".")[2]

    @property
    def holds_gil(self) -> bool:
        return self.model.holds_gil

    def run(self) -> None:
        self.fitted(unpack(read_arrays(self.panel))).write(self.fit)

    def fitted(self, panel: Panel) -> "Fit":
        start = time.perf_counter()
        fit = _fit(self, _leave_out(panel, self.model.leave_out))
        return replace(fit, seconds=time.perf_counter() - start)


@dataclass(frozen=True)
class Fit:
    forecast: Array
    """[series, horizon], or that for each member; NaN where the model gave no answer."""
    importance: dict[str, tuple[float, float]]
    errors: list[str]
    """The message of each partition that failed."""
    seconds: float
    drivers: Mapping[str, Array] = field(default_factory=dict)
    """See `Prediction.drivers`."""
    ordinary: Array | None = None
    """Like `forecast`, for `Panel.ordinary`; None if not asked for, or if there is no plan to differ in."""

    def write(self, location: str) -> None:
        arrays = {
            "forecast": self.forecast,
            "features": np.array(list(self.importance), str),
            "importance": np.array(list(self.importance.values()), float),
            "errors": np.array(self.errors, str),
            "seconds": np.array(self.seconds),
            "driver_names": np.array(list(self.drivers), str),
            "drivers": np.array(list(self.drivers.values()), np.float32),
        }
        write_arrays(location, arrays | ({} if self.ordinary is None else {_ORDINARY: self.ordinary}))

    @classmethod
    def read(cls, location: str) -> Self:
        arrays = read_arrays(location)
        importance = dict(
            zip(arrays["features"].tolist(), map(tuple, arrays["importance"].tolist()), strict=True)
        )
        drivers = dict(zip(arrays["driver_names"].tolist(), arrays["drivers"], strict=True))
        errors, seconds = arrays["errors"].tolist(), float(arrays["seconds"])
        return cls(arrays["forecast"], importance, errors, seconds, drivers, arrays.get(_ORDINARY))


def partitions(model: Learner, panel: Panel) -> Array:
    """[series] a code that is the same for series which must be fitted together."""
    codes = {"series": np.arange(len(panel)), "group": panel.group}
    return codes.get(model.partition, np.zeros(len(panel), int))


def _leave_out(panel: Panel, first: int | None) -> Panel:
    if first is not None:
        panel.sales[:, first::10] = np.nan
    return panel


def _predict(job: Job, panel: Panel) -> tuple[Prediction, Array | None]:
    """Also `Fit.ordinary`, which no plan changes and so is kept with what was learned."""
    model = job.model
    if not ((job.state or job.ordinary) and isinstance(model, Forecaster)):
        return model.predict(panel, panel.future), None
    state = dict(read_arrays(job.state)) if job.state and job.learned else model.fit(panel.without_plan())
    if job.ordinary and _ORDINARY not in state and (panel.known or not panel.open.all()):
        usual = panel.ordinary()
        values = model.forecast(state, usual).values
        state[_ORDINARY] = np.zeros((*values.shape[:-1], len(panel), panel.horizon))
        state[_ORDINARY][..., usual.open[:, panel.history :]] = values
    if job.state and not job.learned:
        write_arrays(job.state, state)
    return model.forecast(state, panel), state.get(_ORDINARY) if job.ordinary else None


def _fit(job: Job, panel: Panel) -> Fit:
    """A batch that raises is halved until the partitions at fault stand alone."""
    model, wanted = job.model, panel.future
    forecast = np.full((model.members,) * (model.members > 1) + (len(panel), panel.horizon), np.nan)
    if not wanted.any():
        return Fit(forecast, {}, [], 0)
    try:
        prediction, ordinary = _predict(job, panel)
    except InputError:  # Not a series' fault, so no fallback may hide it.
        raise
    except (ArithmeticError, LookupError, RuntimeError, ValueError) as error:
        codes = partitions(model, panel)
        distinct = np.unique(codes)
        if len(distinct) == 1:
            return Fit(forecast, {}, [f"{type(error).__name__}: {error}"], 0)
        errors = []
        lower = codes < distinct[len(distinct) // 2]
        for rows in (lower, ~lower):
            half = _fit(replace(job, state=None), panel.take(rows))
            forecast[..., rows, :] = half.forecast
            errors += half.errors
        return Fit(forecast, {}, errors, 0)
    if not isinstance(prediction, Prediction):
        raise RunError(f"{job.name}: its predict must return a storecast.Prediction.")
    if np.shape(prediction.values)[-1:] != (wanted.sum(),) or np.ndim(prediction.values) >= forecast.ndim:
        raise RunError(
            f"{job.name}: its predict gave {np.size(prediction.values):,} values for {wanted.sum():,} wanted cells. "
            "Give one for each, in a flat array such as matrix[wanted]."
        )
    forecast[..., wanted[:, panel.history :]] = prediction.values
    forecast[~np.isfinite(forecast)] = np.nan
    return Fit(forecast, dict(prediction.importance), [], 0, prediction.drivers, ordinary)
