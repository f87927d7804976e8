"""Any models, and repeats of them, combined by a rule."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, SerializeAsAny, ValidationError, ValidationInfo, field_validator, model_validator

from storecast.config.metrics import METRICS, MetricName
from storecast.models.base import Blend, Learner, Model
from storecast.numerics.arrays import Array, divide, fill, known_mean, known_median
from storecast.panel.periods import Frequency

Rule = Literal["mean", "median", "geometric", "harmonic", "min", "max", "best"]
_TENTHS = 10


class Ensemble(Blend):
    members: tuple[SerializeAsAny[Model], ...] = Field(min_length=1)
    """Given by name."""
    rule: Rule = "mean"
    repeats: int = Field(1, ge=1, le=100)
    vary: Literal["seed", "rows"] = "seed"
    """What repeats differ in: the seed, or also which tenth of the history they leave out."""
    metric: MetricName = "rmsse"
    """What `best` chooses by; the config's, unless given."""

    @field_validator("members", mode="before")
    @classmethod
    def _by_name(cls, members: Any, info: ValidationInfo) -> Any:
        if info.context is None:
            return members
        names = [members] if isinstance(members, str) else members
        if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
            raise ValueError('give a list of model names, such as ["linear", "random_forest"]')
        built = []
        for name in names:
            try:
                built.append(info.context.build(name))
            except ValidationError as error:
                # Left alone, the member's option would be reported as one of this table's.
                problem = error.errors()[0]
                where = " ".join([f"[models.{name}]", *map(str, problem["loc"][:1])])
                raise ValueError(f"{where}: {problem['msg'].removeprefix('Value error, ')}") from None
        return built

    @model_validator(mode="after")
    def _repeatable(self) -> Self:
        if self.repeats > 1 and not all(isinstance(member, Learner) for member in self.members):
            raise ValueError("a member that is itself made of models cannot be repeated; repeat its members")
        if self.vary == "rows" and self.repeats > _TENTHS:
            raise ValueError(
                f'there are only {_TENTHS} tenths to leave out; lower repeats, or set vary = "seed"'
            )
        return self

    @property
    def learns(self) -> Literal["nothing", "pooled", "per_series"]:
        return "per_series" if self.rule == "best" else "nothing"

    @property
    def judged_by(self) -> str:
        return self.metric

    def objection(self, frequency: Frequency) -> str | None:
        return next(filter(None, (member.objection(frequency) for member in self.members)), None)

    def parts(self, frequency: Frequency) -> tuple[Model, ...]:
        if self.repeats == 1:
            return self.members
        return tuple(
            member.model_copy(
                update={"seed": member.seed + repeat} | ({"leave_out": repeat} if self.vary == "rows" else {})
            )
            for member in self.members
            if isinstance(member, Learner)
            for repeat in range(self.repeats)
        )

    def combine(self, forecasts: Array, actual: Array, weight: Array) -> Array:
        if self.rule != "best":
            return combined(forecasts, self.rule)
        power = 2 if METRICS[self.metric].squared else 1
        loss = fill(np.abs(weight * (forecasts - actual)) ** power).sum(axis=2)
        # With no earlier fold to go by, every member ties, and they are averaged.
        best = loss == loss.min(axis=0)
        return fill(
            known_mean(np.where(best[..., None], forecasts, np.nan), axis=0), combined(forecasts, "mean")
        )


def combined(forecasts: Array, rule: Rule) -> Array:
    """Along the first axis, passing over NaN. A member at or below 0 makes a geometric or harmonic mean 0."""
    if rule in ("min", "max"):
        return np.asarray((np.fmin if rule == "min" else np.fmax).reduce(forecasts))
    if rule in ("mean", "median"):
        return (known_mean if rule == "mean" else known_median)(forecasts, axis=0)
    positive = np.where(forecasts > 0, forecasts, np.nan)
    if rule == "geometric":
        mean = np.exp(known_mean(np.log(positive), axis=0))
    else:
        mean = divide(1, known_mean(1 / positive, axis=0))
    return np.where((forecasts <= 0).any(axis=0), 0, mean)
