"""The yearly season: several readings of earlier years, mixed as well as they have foretold later ones."""

import numpy as np

from storecast.features.last_year import earlier_years, like_weekdays, read_at
from storecast.models.auto.effects import detrended, usual_step
from storecast.models.auto.pooling import peer_means
from storecast.numerics.arrays import Array, fill, known_mean, moving_mean
from storecast.numerics.components import leading_axes
from storecast.numerics.low_rank import members
from storecast.panel.panel import Panel

OWN, PEERS, GROUP, CHAIN = "own season", "like series' season", "group's season", "chain's season"
_SMOOTHING = {"daily": 15, "weekly": 5, "monthly": 3}
"""Periods in the smoothed readings: enough to lose a single day's weather, or a week's promotion."""
_YEAR_DECAY = 0.7
"""Each year's say against the next one's. Three years hold two thirds of it."""
_PATTERNS = 5
"""A group's main ways of differing from its mean. Later ones are single series' noise."""
_MIXING_CELLS = 100_000
"""Plenty for seven weights."""
_NOISY_STEP = {"daily": 0.12, "weekly": 0.6, "monthly": 0.6}
"""See `_first_mix`. Days have their weekday taken out, and so less is left of them."""
_FIRST_MIX_WEIGHT = 0.02
"""How hard the first weights pull with one whole year of evidence. The pull fades with its fourth power."""


def seasons(
    adjusted: Array, size: Array, groups: Array, stores: Array, span: int, panel: Panel
) -> tuple[Array, dict[str, Array]]:
    """[series, period] the season in the log sales `adjusted`, and the readings by name, NaN where there is none."""
    periods, say = panel.periods, np.sqrt(size)
    if panel.history < periods.year:
        return np.zeros_like(adjusted), {}
    # Near either end, the level is that of the nearest whole year: part of one would hold some of the season.
    half = periods.year // 2
    middles = np.clip(np.arange(panel.width), half, max(half, panel.history - 1 - half))
    swing = adjusted - moving_mean(adjusted, periods.year)[:, middles]
    # When a slow seller sold last year is chance, so its swings are taken to be mostly its group's.
    selling = known_mean(np.where(np.isnan(panel.past), np.nan, panel.past != 0))[:, None]
    if (selling < 1).any():
        shared = np.log(peer_means(np.exp(swing), groups, say))
        swing = shared + (selling**2).astype(np.float32) * (swing - shared)
    # It is sales that move from one week to the next, not their logs.
    own = np.log(earlier_years(np.exp(swing), periods, _YEAR_DECAY))
    readings = _readings(own, groups, stores, say, _SMOOTHING[periods.frequency])
    prior = _first_mix(adjusted, size, list(readings), _NOISY_STEP[periods.frequency])
    mix = _mix(adjusted, readings, prior, size, span, slice(periods.year - 1, panel.history))
    season = _mixed(mix, readings)

    # The first year has none before it. Its own season stands in, so that its levels compare with later ones.
    first = swing[:, : periods.year + 1]
    alike = _readings(first, groups, stores, say, _SMOOTHING[periods.frequency])
    stand_in = _mixed(mix, alike | {OWN: alike[PEERS]})
    np.copyto(season[:, : first.shape[1]], stand_in, where=np.isnan(readings[OWN][:, : first.shape[1]]))

    same_weekday = read_at(swing, like_weekdays(periods, panel.width, 1))
    readings["own last year"] = same_weekday
    readings["group's last year"] = peer_means(same_weekday, groups, say)
    return season, readings


def _readings(own: Array, groups: Array, stores: Array, say: Array, smoothing: int) -> dict[str, Array]:
    group = peer_means(own, groups, say)
    readings = {OWN: fill(own, group), GROUP: group, PEERS: _like_series(own, group, groups)}
    for name in (OWN, GROUP):
        readings[f"{name}, smoothed"] = moving_mean(readings[name], smoothing) + 0 * group
    readings[CHAIN] = peer_means(own, np.zeros_like(groups), say) if groups.max() > 0 else group
    if groups.max() > 0 and stores.max() + 1 < len(own):
        readings["store's season"] = peer_means(own - group, stores, say)
    return readings


def _mixed(mix: Array, readings: dict[str, Array]) -> Array:
    return np.asarray(
        sum(weight * fill(reading) for weight, reading in zip(mix, readings.values(), strict=True))
    )


def _like_series(values: Array, group: Array, groups: Array) -> Array:
    """The group's mean, and as much of each series' difference from it as the group's main patterns explain."""
    differences, smoothed = fill(values - group), group.copy()
    for rows in members(groups):
        if patterns := min(_PATTERNS, len(rows) // 4):
            block = differences[rows]
            axes = leading_axes(block / (block.std(axis=1, keepdims=True) + 0.02), patterns)
            smoothed[rows] += block @ axes @ axes.T
    return smoothed


def _first_mix(adjusted: Array, size: Array, names: list[str], noisy_step: float) -> Array:
    """[reading] the weights that hold until a second year can tell better ones, and are soon outweighed then.

    Where sales change by much more than `noisy_step` from one period to the next, last year's detail was chance.
    """
    chain = known_mean(adjusted - known_mean(adjusted)[:, None], axis=0)[None]
    steps = usual_step(adjusted, size, 1), usual_step(chain, np.ones(1), 1)
    series_quiet, chain_quiet = (1 / (1 + (step / noisy_step) ** 6) for step in steps)
    weights = {name: share * series_quiet for name, share in {OWN: 0.35, PEERS: 0.55, GROUP: 0.1}.items()}
    weights[CHAIN] = 0.9 * (1 - series_quiet) * chain_quiet
    weights[f"{GROUP}, smoothed"] = 0.5 * (1 - series_quiet) * (1 - chain_quiet)
    return np.array([weights.get(name, 0) for name in names])


def _mix(
    adjusted: Array, readings: dict[str, Array], prior: Array, size: Array, span: int, seen: slice
) -> Array:
    """[reading] weights, by a robust regression of the periods `seen` on their readings."""
    rows = slice(None, None, 1 + adjusted[:, seen].size // _MIXING_CELLS)
    blank = 0 * (adjusted[rows, seen] + readings[OWN][rows, seen])
    known = ~np.isnan(blank)
    if not known.any():
        return prior.astype(np.float32)
    target, *columns = (
        detrended(fill(x[rows, seen]) + blank, span)[known] for x in (adjusted, *readings.values())
    )
    design = np.stack(columns, dtype=np.float64)
    sizes = np.broadcast_to(size[rows, None] / size.mean(), known.shape)[known]
    years_seen = known.any(axis=0).sum() / (seen.start + 1)
    mix = prior
    for _ in range(3):
        error = np.abs(target - mix @ design)
        weight = sizes / np.maximum(error, error.mean() + 1e-6)
        penalty = (_FIRST_MIX_WEIGHT * weight.sum() / years_seen**4 + 1e-9) * np.eye(len(prior))
        mix = np.linalg.solve(
            (design * weight) @ design.T + penalty, (design * weight) @ target + penalty @ prior
        )
    return np.asarray(mix, np.float32)
