"""What `auto` has learned, and its members' forecasts under any plan."""

import json
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from storecast.config.metrics import Aim
from storecast.features.drivers import HOLIDAYS, NEIGHBOURS, Drivers, Term, planned_drivers
from storecast.models.auto.effects import Effects
from storecast.models.auto.structural import plan_response
from storecast.models.auto.trees import Trees
from storecast.models.base import BASE, State
from storecast.numerics.arrays import Array
from storecast.panel.panel import Panel

_ARRAYS = ("size", "shift", "noise", "steady", "bounds", "gains", "level", "say", "table")


@dataclass(frozen=True)
class Fitted:
    """Matrices are [series, lead]. Sales are `size * (exp(logs) - shift)`."""

    aim: Aim
    size: Array
    shift: Array
    noise: Array
    steady: Array
    """The structural member's logs with no plan."""
    parts: dict[str, Array]
    """What the season, the weekday and holidays add to them."""
    effects: Effects
    """Of closures and known columns."""
    bounds: Array
    """[2, series] the least and the most that a plan may add to the logs."""
    gains: Array
    level: Array
    """The direct trees' unit, over `size`."""
    say: Array
    """How far the direct member may depart from the structural one, from 0 to 1."""
    context: list[str]
    """The features that come from the plan."""
    table: Array
    """[feature, cell] the others."""
    direct: int
    """How many features the direct trees see. The rest come from the structural member."""
    trees: dict[str, Trees]
    importance: dict[str, tuple[float, float]]

    def members(self, panel: Panel) -> tuple[Array, dict[str, Array]]:
        """[member, series, lead] structural, residual and direct; and the drivers of the first, in units."""
        planned, shape = planned_drivers(panel), self.steady.shape
        plan = np.clip(self.effects.total(planned.linear, shape[1]), *self.bounds[:, :, None])
        response = plan_response(plan, self.noise[:, None], self.gains)
        logs = self.steady + response
        first = residual = direct = self._sales(logs)
        unpriced = self.effects.unpriced(planned.linear, shape[1])
        columns = [np.broadcast_to(planned.context[name], shape).ravel() for name in self.context]
        table = np.vstack([*columns, unpriced.ravel(), self.table], dtype=np.float32)
        if "residual" in self.trees:
            left = self.trees["residual"].predict(table).reshape(shape)
            residual = self._sales(
                logs + (np.log(np.maximum(left, 1e-3)) if self.aim.centre == "mean" else left)
            )
        if "direct" in self.trees:
            ratio = np.maximum(self.trees["direct"].predict(table[: self.direct]), 0).reshape(shape)
            direct = first + self.say * (ratio * self.level * np.exp(plan) * self.size[:, None] - first)
        return np.stack([first, residual, direct]), self._drivers(planned, plan, response)

    def _sales(self, logs: Array) -> Array:
        return np.asarray((np.exp(logs, dtype=np.float64) - self.shift[:, None]) * self.size[:, None])

    def _drivers(self, planned: Drivers, plan: Array, response: Array) -> dict[str, Array]:
        """Each is what it adds to those before it, so they add up to the structural forecast."""
        names = sorted(
            {term.driver for term in self.effects.terms}, key=lambda name: (name == NEIGHBOURS, name)
        )
        effects = {name: self.effects.total(planned.linear, plan.shape[1], name) for name in names}
        total = sum(effects.values(), np.zeros_like(plan))
        gain = np.where(np.abs(total) > 1e-6, response / np.where(total == 0, 1, total), 1)
        parts = self.parts | {name: x * gain for name, x in effects.items() if name != HOLIDAYS}
        parts[HOLIDAYS] = self.parts[HOLIDAYS] + effects.get(HOLIDAYS, 0) * gain
        logs = self.steady - sum(self.parts.values())
        drivers = {BASE: (before := self._sales(logs)).astype(np.float32)}
        for name, part in parts.items():
            logs = logs + part
            drivers[name], before = ((after := self._sales(logs)) - before).astype(np.float32), after
        return drivers

    def state(self) -> State:
        words = {"aim": asdict(self.aim), "terms": self.effects.terms, "parts": list(self.parts)}
        words |= {name: getattr(self, name) for name in ("context", "direct", "trees", "importance")}
        return {name: getattr(self, name) for name in _ARRAYS} | {
            "slopes": self.effects.slopes,
            "parts": np.stack(list(self.parts.values())),
            "words": np.frombuffer(json.dumps(words).encode(), np.uint8),
        }

    @classmethod
    def of(cls, state: State) -> Self:
        words = json.loads(state["words"].tobytes())
        return cls(
            aim=Aim(**words["aim"]),
            parts=dict(zip(words["parts"], state["parts"], strict=True)),
            effects=Effects([Term(*term) for term in words["terms"]], state["slopes"]),
            context=words["context"],
            direct=words["direct"],
            trees={name: Trees(*trees) for name, trees in words["trees"].items()},
            importance={name: (gain, splits) for name, (gain, splits) in words["importance"].items()},
            **{name: state[name] for name in _ARRAYS},
        )
