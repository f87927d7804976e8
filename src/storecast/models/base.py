"""What a model is. Its fields are its options in the config; it keeps no fitted state."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from storecast.numerics.arrays import Array
from storecast.panel.panel import Panel
from storecast.panel.periods import Frequency

Partition = Literal["series", "group", "pool", "all"]
"""A pool is all the series of a shard, whereas `all` keeps a chain from being divided into shards."""


@dataclass(frozen=True)
class Prediction:
    values: Array
    """One for each wanted cell, in the order of `matrix[wanted]`; NaN where the model has no answer.

    A learner with several `members` gives a row for each.
    """
    importance: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Each feature's gain and number of splits, from models that have them."""
    drivers: Mapping[str, Array] = field(default_factory=dict)
    """[series, lead] in units, from models that can tell: `BASE`, and what each driver adds to it.

    A known column's name is in double quotes, so that it is never mistaken for one of the model's own.
    """


BASE = "base"
State = dict[str, Array]
"""What a `Forecaster` has learned."""


def key_feature(number: int) -> str:
    """What a model calls the first, second... key in `importance`, since a panel has no column names."""
    return f"key {number}"


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    def __hash__(self) -> int:
        """Not by the options, since those of a user's model may be lists."""
        return hash(type(self))

    def objection(self, frequency: Frequency) -> str | None:
        """Why this model cannot run on data of `frequency`, if it cannot."""
        return None


class Learner(Model):
    """A model that learns from a panel. Import heavy libraries inside `predict`: configs load this module."""

    holds_gil: ClassVar[bool] = False
    """True if fitting is mostly Python, so that only processes run it in parallel."""
    fills_gaps: ClassVar[bool] = True
    """False if it predicts only the horizon, and not cells inside the history."""
    members: ClassVar[int] = 1
    """More than 1 if it makes several forecasts at once, for a blend to choose among."""

    clean: bool = False
    """Learn from a history without its one-off orders, returns, disruptions and steps."""
    seed: int = Field(0, ge=0, lt=2**31)
    leave_out: int | None = Field(None, ge=0, le=9)
    """Hide every tenth period of history, starting at this one; repeats of a model differ by it."""

    @property
    def partition(self) -> Partition:
        """The series that must be fitted together. A result never depends on which others share its batch."""
        return "series"

    def cost(self, panel: Panel) -> float:
        """Rough seconds on one core. It sizes batches and gives the first estimate of a run's time."""
        return 5e-8 * panel.sales.size

    def lighter(self) -> Self:
        """A cheaper model with much the same errors, for the rehearsals that ranges and weights learn from."""
        return self

    @abstractmethod
    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        """Fit on the known cells of `panel.sales`, and predict those where the bool matrix `wanted` holds."""


class Forecaster(Learner):
    """A learner that fits on the past alone, so that another plan costs only another prediction."""

    fills_gaps: ClassVar[bool] = False

    @abstractmethod
    def fit(self, past: Panel) -> State:
        """`past` is `Panel.without_plan`."""

    @abstractmethod
    def forecast(self, state: State, panel: Panel) -> Prediction:
        """For the cells of `panel.future`."""

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        return self.forecast(self.fit(panel.without_plan()), panel)


class Blend(Model):
    """A model made of other models."""

    @property
    def learns(self) -> Literal["nothing", "pooled", "per_series"]:
        """What `combine` needs from rehearsals: none, a sample of series, or every series."""
        return "nothing"

    @property
    def judged_by(self) -> str | None:
        """The metric that `combine` wants its weights in, if not the config's."""
        return None

    @abstractmethod
    def parts(self, frequency: Frequency) -> tuple[Model, ...]: ...

    @abstractmethod
    def combine(self, forecasts: Array, actual: Array, weight: Array) -> Array:
        """[series, column] from `forecasts`, which are [member of a part, series, column].

        The columns are the rehearsals that ended by the as-of date, then the horizon. `actual` is NaN in the
        horizon and wherever it or a part is unknown. `weight` is what each cell's error is multiplied by in
        the metric, before any squaring.
        """

    def learned(self, forecasts: Array, actual: Array, weight: Array) -> Callable[[Array], Array]:
        """`combine` with the rehearsals fixed. That of a `pooled` blend also takes the forecasts of other series."""
        return partial(self.combine, actual=actual, weight=weight)
