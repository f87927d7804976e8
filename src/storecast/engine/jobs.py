"""One unit of parallel work: fit one model to one batch of partitions. Paths in, a path out."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Self

import numpy as np

from storecast.engine.cache import read_arrays, write_arrays
from storecast.engine.staging import unpack
from storecast.models.base import Learner
from storecast.numerics.arrays import Array
from storecast.panel.panel import Panel

POOL_CELLS = 3_000_000
_GOLDEN = 0.6180339887


@dataclass(frozen=True)
class Job:
    name: str
    model: Learner
    panel: str
    """The staged panel's location."""
    fit: str
    """Where the result goes."""
    cost: float
    """Rough seconds on one core."""


Map = Callable[[Sequence[Job]], None]
"""Runs every job, in any order and place, and raises if one fails."""


@dataclass(frozen=True)
class Fit:
    forecast: Array
    """[series, horizon]; NaN where the model gave no answer."""
    importance: dict[str, tuple[float, float]]
    errors: list[str]
    """The message of each partition that failed."""
    seconds: float

    def write(self, location: str) -> None:
        arrays = {
            "forecast": self.forecast,
            "features": np.array(list(self.importance), str),
            "importance": np.array(list(self.importance.values()), float),
            "errors": np.array(self.errors, str),
            "seconds": np.array(self.seconds),
        }
        write_arrays(location, arrays)

    @classmethod
    def read(cls, location: str) -> Self:
        arrays = read_arrays(location)
        importance = dict(
            zip(arrays["features"].tolist(), map(tuple, arrays["importance"].tolist()), strict=True)
        )
        return cls(arrays["forecast"], importance, arrays["errors"].tolist(), float(arrays["seconds"]))


def run_job(job: Job) -> None:
    start = time.perf_counter()
    fit = _fit(job.model, _leave_out(unpack(read_arrays(job.panel)), job.model.leave_out))
    replace(fit, seconds=time.perf_counter() - start).write(job.fit)


def partitions(model: Learner, panel: Panel) -> Array:
    """[series] a code that is the same for series which must be fitted together."""
    if model.partition == "pool":
        return _pools(panel)
    codes = {"series": np.arange(len(panel)), "group": panel.group, "all": np.zeros(len(panel), int)}
    return codes[model.partition]


def _pools(panel: Panel) -> Array:
    """Pools of one size, filled group by group, in a scattered order so that each is a fair sample of the groups."""
    count = ceil(len(panel) / max(1, POOL_CELLS // panel.width))
    place = np.argsort(np.argsort(panel.group * _GOLDEN % 1, kind="stable"))
    return np.asarray(place * count // len(panel))


def _leave_out(panel: Panel, first: int | None) -> Panel:
    if first is not None:
        panel.sales[:, first::10] = np.nan
    return panel


def _fit(model: Learner, panel: Panel) -> Fit:
    """A batch that raises is halved until the partitions at fault stand alone."""
    forecast, wanted = np.full((len(panel), panel.horizon), np.nan), panel.future
    if not wanted.any():
        return Fit(forecast, {}, [], 0)
    try:
        prediction = model.predict(panel, wanted)
    except (ArithmeticError, LookupError, RuntimeError, ValueError) as error:
        codes = partitions(model, panel)
        distinct = np.unique(codes)
        if len(distinct) == 1:
            return Fit(forecast, {}, [f"{type(error).__name__}: {error}"], 0)
        errors = []
        lower = codes < distinct[len(distinct) // 2]
        for rows in (lower, ~lower):
            half = _fit(model, panel.take(rows))
            forecast[rows] = half.forecast
            errors += half.errors
        return Fit(forecast, {}, errors, 0)
    forecast[wanted[:, panel.history :]] = prediction.values
    return Fit(np.where(np.isfinite(forecast), forecast, np.nan), dict(prediction.importance), [], 0)
