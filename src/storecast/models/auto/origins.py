"""How each series stood at past as-of periods, the origins, and at the real one."""

from dataclasses import dataclass

import numpy as np

from storecast.config.metrics import Aim
from storecast.models.auto.decomposition import Decomposition
from storecast.models.auto.pooling import peer_means
from storecast.models.auto.seasons import GROUP, OWN
from storecast.numerics.arrays import Array, divide, fill, last_true
from storecast.panel.panel import Panel

_MOST_ORIGINS = 150
_HALF_LIFE_YEARS = 1
_WEEKLY_DECAY = 0.88
_MEMORIES = ("last", "short", "usual", "long", "longest")
_HALF_LIVES = {"daily": (2, 7, 21, 60, 180), "weekly": (0.5, 1.5, 4, 12, 36), "monthly": (0.4, 1, 2.5, 6, 15)}


@dataclass(frozen=True)
class Origins:
    """Matrices are [series, origin], from periods up to the origin alone. The last origin ends the history."""

    periods: Array
    chance: Array
    """[origin] how likely an example is to start from each; 0 for the last."""
    level: Array
    own_levels: dict[str, Array]
    """The series' level by other measures, less `level`."""
    gaps: dict[str, Array]
    """Other differences in logs, such as the growth of the group and of the store."""
    context: dict[str, Array]
    recent_season: Array
    recent_effect: Array
    weekday_level: Array | None
    """[series, period] for daily data, the level of that period's weekday."""


class _Memory:
    """Exponentially weighted means over a series' known periods, at each origin."""

    def __init__(self, known: Array, origins: Array, half_lives: tuple[float, ...]) -> None:
        age = origins - np.arange(known.shape[1])[:, None]
        self._known = known.astype(np.float32)
        # The floor lets a series that has long been silent keep a level.
        decays = (np.maximum(np.exp2(-np.abs(age) / life), 1e-12) * (age >= 0) for life in half_lives)
        self._kernels = {
            name: decay.astype(np.float32) for name, decay in zip(_MEMORIES, decays, strict=True)
        }
        self._counts = {name: self._known @ kernel for name, kernel in self._kernels.items()}

    def mean(self, values: Array, memory: str = "usual") -> Array:
        weighted = fill(values[:, : self._known.shape[1]]) * self._known
        return divide(weighted @ self._kernels[memory], self._counts[memory])

    def share_known(self) -> Array:
        return np.asarray(self._counts["usual"] / self._kernels["usual"].sum(axis=0))


def origins(panel: Panel, frame: Decomposition, aim: Aim, rng: np.random.Generator) -> Origins:
    periods, chance = _chosen(panel, rng)
    logs, shape = frame.logs[:, : panel.history], (frame.effect + frame.season)[:, : panel.history]
    memory = _Memory(~np.isnan(logs), periods, _HALF_LIVES[panel.periods.frequency])
    plain, sales, expected = logs - shape, np.exp(logs), np.exp(shape)

    def level(centre: str, length: str) -> Array:
        if centre == "median":
            return memory.mean(plain, length)
        return np.asarray(np.log(memory.mean(sales, length) / memory.mean(expected, length)))

    usual = level(aim.centre, "usual")
    own = {f"{name} level": level(aim.centre, name) - usual for name in _MEMORIES if name != "usual"}
    own["skew of the level"] = level("mean" if aim.centre == "median" else "median", "usual") - usual
    season = memory.mean(frame.season)
    gaps = _peer_growth(own, frame) | {"last season": memory.mean(frame.season, "last")}
    for name in (OWN, GROUP) if frame.readings else ():
        gaps[f"recent {name}"] = memory.mean(frame.readings[name]) - season
    context = {"level": usual, "share of periods known": memory.share_known()}
    context["recent changes"] = memory.mean(np.abs(np.diff(plain, axis=1, prepend=plain[:, :1])), "long")
    if (zero := panel.past == 0).mean() > 0.005:
        context |= {f"{name} share of zeros": memory.mean(zero, name) for name in ("short", "long")}
        for name in ("short", "long") if aim.centre == "median" else ():
            # The median falls to zero as zeros near half of all periods, which no mean of logs shows.
            own[f"{name} excess of zeros"] = np.clip(context[f"{name} share of zeros"], 0.3, 0.6) - 0.3
        context["since a sale"] = periods - last_true(np.abs(panel.past) > 0)[:, periods]
    weekday = _weekday_level(plain) if panel.periods.week > 1 else None
    return Origins(periods, chance, usual, own, gaps, context, season, memory.mean(frame.effect), weekday)


def seasoned(panel: Panel) -> bool:
    """Whether enough periods have a year before them to learn from those alone."""
    return panel.history > panel.periods.year + 3 * panel.periods.week


def _chosen(panel: Panel, rng: np.random.Generator) -> tuple[Array, Array]:
    """Recent origins count for more, and those of the first year for nothing once there are later ones."""
    last, periods = panel.history - 1, panel.periods
    first = periods.year if seasoned(panel) else min(periods.span(28), last // 3)
    earlier = np.arange(first, last)
    chance = np.exp2((earlier - last) / (_HALF_LIFE_YEARS * periods.year))
    if len(earlier) > _MOST_ORIGINS:
        earlier = np.sort(rng.choice(earlier, _MOST_ORIGINS, replace=False, p=chance / chance.sum()))
        chance = np.ones(_MOST_ORIGINS)
    chance *= np.minimum(panel.horizon, last - earlier)
    return np.r_[earlier, last], np.r_[chance / max(chance.sum(), 1e-12), 0]


def _peer_growth(levels: dict[str, Array], frame: Decomposition) -> dict[str, Array]:
    say = np.sqrt(frame.size / frame.size.max()).astype(np.float32)
    peers = {"group": frame.groups} | (
        {"store": frame.stores} if 0 < frame.stores.max() < len(say) - 1 else {}
    )
    return {
        f"{whose}'s {name}": peer_means(levels[name], codes, say)
        for whose, codes in peers.items()
        for name in ("short level", "longest level")
    }


def _weekday_level(plain: Array) -> Array:
    sums = np.stack([fill(plain), ~np.isnan(plain)])
    for start in range(7, plain.shape[1], 7):
        week = sums[..., start : start + 7]
        week += _WEEKLY_DECAY * sums[..., start - 7 : start - 7 + week.shape[-1]]
    return divide(sums[0], sums[1])
