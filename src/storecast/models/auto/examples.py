"""Rows to learn from and to forecast: a series, an origin, and a later period."""

from dataclasses import dataclass

import numpy as np

from storecast.config.metrics import Aim
from storecast.models.auto.decomposition import Decomposition
from storecast.models.auto.origins import Origins
from storecast.models.auto.seasons import GROUP, OWN
from storecast.numerics.arrays import Array
from storecast.panel.panel import Panel

# Large series are drawn a little less often than they count, and weigh more when they are.
_DRAWING_POWER = 0.8


@dataclass(frozen=True)
class Examples:
    """Arrays are [example]."""

    series: Array
    period: Array
    lead: Array
    base: Array
    """Level + effects + season, in logs."""
    error: Array
    """Log sales less `base`; NaN in the horizon."""
    own_levels: dict[str, Array]
    gaps: dict[str, Array]
    """Like `own_levels`, differences in logs of which some share may belong in the forecast."""
    context: dict[str, Array]


def past_examples(
    panel: Panel, frame: Decomposition, origins: Origins, aim: Aim, count: int, rng: np.random.Generator
) -> tuple[Examples, Array]:
    """Up to `count` at random, and their weights."""
    leads = np.minimum(panel.horizon, panel.history - 1 - origins.periods)
    # Past this, more draws mostly repeat the same sales.
    count = int(min(count, 1.5 * min(leads.sum(), panel.history) * len(panel)))
    series = origin = np.zeros(0, np.int64)
    chance = (frame.size / frame.size.max()) ** (_DRAWING_POWER * aim.size_power)
    if count:
        series = np.repeat(np.arange(len(panel)), rng.multinomial(count, chance / chance.sum()))
        origin = rng.choice(len(leads), count, p=origins.chance)
    period = origins.periods[origin] + 1 + (rng.random(count) * leads[origin]).astype(np.int64)
    usable = ~np.isnan(frame.logs[series, period] + origins.level[series, origin])
    if aim.caution:
        usable &= panel.sales[series, period] != 0
    examples = _examples(panel, frame, origins, series[usable], origin[usable], period[usable])

    scale = np.exp(examples.base) * (frame.size / frame.size.max())[examples.series]
    weight = scale**aim.size_power / chance[examples.series]
    if aim.centre == "mean":
        weight *= np.exp(examples.base) ** (1 - aim.size_power)
    weight *= np.where(panel.holiday[examples.series, examples.period], aim.holiday_weight, 1)
    return examples, (weight * len(weight) / max(weight.sum(), 1e-30)).astype(np.float32)


def future_examples(panel: Panel, frame: Decomposition, origins: Origins, wanted: Array) -> Examples:
    series, period = np.nonzero(wanted)
    return _examples(panel, frame, origins, series, np.full(len(series), len(origins.periods) - 1), period)


def _examples(
    panel: Panel, frame: Decomposition, origins: Origins, series: Array, origin: Array, period: Array
) -> Examples:
    cell, start = series * panel.width + period, series * len(origins.periods) + origin
    lead = period - origins.periods[origin]

    def at_period(columns: dict[str, Array]) -> dict[str, Array]:
        return {name: x.take(period if x.ndim == 1 else cell) for name, x in columns.items()}

    def at_origin(columns: dict[str, Array]) -> dict[str, Array]:
        return {name: x.take(start) for name, x in columns.items()}

    level, effect, season = origins.level.take(start), frame.effect.take(cell), frame.season.take(cell)
    base = level + effect + season
    own_levels = at_origin(origins.own_levels)
    if origins.weekday_level is not None:
        like = period - (lead + 6) // 7 * 7
        own_levels["weekday's level"] = np.where(
            like >= 0, origins.weekday_level[series, np.maximum(like, 0)] - level, np.nan
        )

    readings = at_period(frame.readings)
    for name in (OWN, GROUP) if readings else ():
        readings[f"{name} a period before"] = frame.readings[name].take(cell - 1)
        readings[f"{name} a period after"] = frame.readings[name].take(cell + (period < panel.width - 1))
    recent = at_origin({"recent season": origins.recent_season, "recent effects": origins.recent_effect})
    gaps = at_origin(origins.gaps) | recent | {name: value - season for name, value in readings.items()}
    gaps["lift"] = np.maximum(effect - frame.noise[series], 0)
    gaps["change of season"] = season - recent["recent season"]
    gaps["change of effects"] = effect - recent["recent effects"]

    traits = {"size": np.log(frame.size), "noise": frame.noise, "shift": frame.shift, "group": frame.groups}
    traits |= {f'"{name}"': column.values for name, column in panel.static.items()}
    context = (
        at_origin(origins.context) | at_period(frame.context) | {k: x[series] for k, x in traits.items()}
    )
    context |= {
        "lead": lead,
        "season": season,
        "effects": effect,
        "first estimate": frame.sales(base, series),
    }
    context["first estimate against size"] = base - np.log(frame.shift)[series]
    return Examples(series, period, lead, base, frame.logs.take(cell) - base, own_levels, gaps, context)
