"""The structural member: level + effects + season, and one regression for all series on what those leave.

The regression learns how much of each other level and of each reading of the season belongs in a forecast
at that lead.
"""

from dataclasses import dataclass

import numpy as np

from storecast.config.metrics import Aim
from storecast.models.auto.decomposition import Decomposition
from storecast.models.auto.examples import Examples, seasoned
from storecast.models.auto.memory import MEMORIES, Memory, like_weekday, weekday_means
from storecast.numerics.arrays import Array, fill
from storecast.panel.panel import Panel

_FEWEST_EXAMPLES = 30
"""With fewer than it has weights, the regression is left out."""
_REACH = 3
"""Gaps are cut off at this many usual errors: what a calm season teaches must not be scaled up to Christmas."""
_DOUBT_WEEKS = 10
"""All series share a period's surprises, so what they have in common is only as sure as the weeks are many."""
_OWN_LEVEL_DOUBT = 0.01
"""A series' own levels differ from the others', so every series is evidence about them."""
_ROUNDS = 4
"""Of reweighting. The fit has settled by then."""
_LEAST_GAIN = -0.45
"""The two corrections of a plan's effect can never reverse it."""


@dataclass(frozen=True)
class Structural:
    steady: Array
    """[example] log sales with no plan."""
    gains: Array
    """See `plan_response`."""
    fair: Array
    """[past example] bool: its forecast knew no more of the season than a real one would."""
    gaps: dict[str, Array]
    """[example] the differences that the regression weighed."""


def plan_response(plan: Array, noise: Array, gains: Array) -> Array:
    """The effect of a plan, corrected in all and in the part that stands out from the series' noise."""
    return np.asarray(plan + gains[0] * plan + gains[1] * np.maximum(plan - noise, 0))


def structural(panel: Panel, frame: Decomposition, rows: Examples, memory: Memory, aim: Aim) -> Structural:
    past, fair = slice(rows.count), rows.origin[: rows.count] >= panel.periods.year
    level, own, gaps = _gaps(panel, frame, rows, memory, aim)
    shape = rows.at_period(frame.calendar) + rows.at_period(frame.season)
    learned = level + shape, own, gaps
    if not seasoned(panel):
        fair[:] = True
        if frame.readings:
            # The first year's season is read from that very year, so examples from it would hold their answers.
            bare, bare_own, bare_gaps = _gaps(panel, frame.seasonless(), rows, memory, aim)
            learned = bare + rows.at_period(frame.calendar), bare_own, bare_gaps
    base, plan = learned[0][past][fair], rows.at_period(frame.plan)[past][fair]
    if len(base) < _FEWEST_EXAMPLES:
        return Structural(level + shape, np.zeros(2, np.float32), fair, own | gaps)
    error = rows.at_period(frame.logs)[past][fair] - base - plan
    weight = rows.weight[fair] * np.exp((base + plan) * aim.level_power)
    weight = (weight / weight.mean()).astype(np.float32)
    usual, longest = float(np.average(np.abs(error), weights=weight)) + 1e-6, rows.lead[past][fair].max()

    def design(differences: dict[str, Array], chosen: Array | slice) -> Array:
        """[feature, example] each gap, and each again times the lead, since recent levels fade."""
        values = np.clip(
            fill(np.stack([x[chosen] for x in differences.values()])), -_REACH * usual, _REACH * usual
        )
        lateness = np.sqrt(np.minimum(rows.lead[chosen] / longest, 1), dtype=np.float32) - 0.7
        return np.concatenate([values, values * lateness], dtype=np.float32)

    chosen = np.flatnonzero(fair)
    known = design(learned[1] | learned[2], chosen)
    lift = np.maximum(plan - frame.noise[rows.series[chosen]], 0)
    doubt = np.r_[np.tile([_OWN_LEVEL_DOUBT] * len(own) + [1] * len(gaps), 2), 1, 1]
    weeks = len(np.unique(rows.period[chosen])) * panel.periods.days / 7
    slopes = _regress(
        np.vstack([known, plan, lift]), error, weight, doubt * _DOUBT_WEEKS * usual**2 / weeks, aim
    )
    steady = level + shape
    steady[rows.count :] += slopes[:-2] @ design(own | gaps, slice(rows.count, None))
    steady[chosen] = base + slopes[:-2] @ known
    return Structural(steady, np.maximum(slopes[-2:], _LEAST_GAIN), fair, own | gaps)


def _gaps(
    panel: Panel, frame: Decomposition, rows: Examples, memory: Memory, aim: Aim
) -> tuple[Array, dict[str, Array], dict[str, Array]]:
    """[example] in logs: the level, its distances from the series' other levels, and other differences."""
    logs, history = frame.logs[:, : panel.history], panel.history
    shape = (frame.calendar + frame.plan + frame.season)[:, :history]
    plain = logs - shape

    if aim.centre == "mean":
        levels = memory.levels(np.exp(logs), np.exp(shape))
        by_memory = {name: np.log(levels[name]) for name in MEMORIES} | {"skewed": memory.mean(plain)}
    else:
        skewed = np.log(memory.mean(np.exp(logs)) / memory.mean(np.exp(shape)))
        by_memory = dict(zip(MEMORIES, memory.means(plain), strict=True)) | {"skewed": skewed}
    usual = by_memory.pop("usual")
    level = rows.at_origin(usual)
    own = {f"{name} level in logs": rows.at_origin(x) - level for name, x in by_memory.items()}
    if aim.centre == "median" and (zero := panel.past == 0).any():
        # The median falls to zero as zeros near half of all periods, which no mean of logs shows.
        for name, share in zip(names := ("short", "long"), memory.means(zero, *names), strict=True):
            own[f"{name} excess of zeros"] = rows.at_origin(np.clip(share, 0.3, 0.6) - 0.3)
    if panel.periods.week > 1:
        weekday = weekday_means(plain, rows.series, like_weekday(rows.period, rows.lead))
        own["weekday's level in logs"] = weekday - level
    season = rows.at_period(frame.season)
    gaps = {name: rows.at_period(reading) - season for name, reading in frame.readings.items()}
    for name, effect in (("season", frame.season), ("calendar effects", frame.calendar)):
        gaps[f"change of {name}"] = rows.at_period(effect) - rows.at_origin(memory.mean(effect))
    return level, own, gaps


def _regress(design: Array, error: Array, weight: Array, doubt: Array, aim: Aim) -> Array:
    """Reweighted least squares: toward the Poisson fit for a mean, else toward the least absolute error."""
    fit = np.zeros_like(error)
    for _ in range(_ROUNDS):
        left = error - fit
        if aim.centre == "mean":
            target, pull = fit + np.expm1(np.minimum(left, 7)), np.exp(fit)
        else:
            target, pull = error, 1 / np.maximum(np.abs(left), 0.5 * np.abs(left).mean() + 1e-6)
        weighted = design * (weight * pull)
        gram = (weighted @ design.T).astype(np.float64)
        gram += np.diag(0.01 * np.diag(gram) + doubt * float(weight @ pull) + 1e-9)
        slopes = np.linalg.solve(gram, weighted @ target).astype(np.float32)
        fit = slopes @ design
    return slopes
