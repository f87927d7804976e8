"""Fitting `auto`'s members on the past."""

import numpy as np

from storecast.config.metrics import Aim
from storecast.features.drivers import HOLIDAYS, SEASON, WEEKDAY, calendar_drivers, past_drivers
from storecast.models.auto.decomposition import decompose
from storecast.models.auto.examples import draw, seasoned
from storecast.models.auto.fitted import Fitted
from storecast.models.auto.memory import Memory
from storecast.models.auto.recent import recent_features
from storecast.models.auto.structural import plan_response, structural
from storecast.models.auto.trees import Kind, grow
from storecast.numerics.arrays import Array
from storecast.panel.panel import Panel

_FEWEST_FOR_TREES = 500
"""Examples. Fewer fill only a handful of leaves."""
_DIRECT = Kind(reach=10, leaf_size=50, feature_share=0.5)
"""These must find the whole forecast from the level, and so go far and split finely."""
_RESIDUAL = Kind(reach=2, leaf_size=300, feature_share=0.2)
"""Less is left for these to find, so fewer rounds do. Offered few features at a time, they cannot learn single dates
by heart."""

_STRIKING = 2
"""Where the season, holidays and plans move a period by this many deviations of its noise, the direct trees have half
their say. They have seen few such periods, whereas the structural member reads them from the calendar."""
_FIRST_YEAR_SAY = 0.3
"""That of the direct trees while there is one year of season, and no second year to learn its use from."""
_NOISIEST = 0.6
"""Beyond this, errors are too far from log-normal for a metric's caution to be worked out from their size."""


def learn(panel: Panel, aim: Aim, examples: int, rounds: int, seed: int) -> Fitted:
    calendar, plans = calendar_drivers(panel), past_drivers(panel)
    frame = decompose(panel, calendar, plans)
    rows = draw(panel, frame, aim, examples, np.random.default_rng(seed))
    memory = Memory(~np.isnan(frame.logs[:, : panel.history]), *rows.starts, panel.periods.frequency)
    first = structural(panel, frame, rows, memory, aim)
    past, series = rows.past(), rows.series
    known, ahead = slice(rows.count), slice(rows.count, None)

    def coming(values: Array) -> Array:
        return np.asarray(values[ahead], np.float32).reshape(len(panel), panel.horizon)

    horizon = {term: x[..., panel.history :] for term, x in calendar.linear.items()}
    parts = {name: frame.effects.total(horizon, panel.horizon, name) for name in (SEASON, WEEKDAY, HOLIDAYS)}
    parts[SEASON] += frame.season[:, panel.history :]
    swing = first.gaps["change of season"]
    one_year = bool(frame.readings) and not seasoned(panel)
    # A plan's usual swing, from its low to its high. Its coming one would let a price move the forecast through this.
    planning = 3 * frame.plan[:, : panel.history].std(axis=1, keepdims=True)
    say = 1 / (
        1 + ((coming(swing) + parts[HOLIDAYS]) ** 2 + planning**2) / (_STRIKING * frame.noise[:, None]) ** 2
    )

    sales = np.maximum(np.exp(frame.logs) - frame.shift[:, None], 0) * (panel.sales != 0)
    level, features = recent_features(panel, frame, rows, memory, sales / np.exp(frame.plan))
    features |= {name: rows.at_period(x) for name, x in calendar.context.items()}
    features |= {f'"{name}"': column.values[series] for name, column in panel.static.items()}
    estimate = np.exp(first.steady) - frame.shift[series]
    structure = first.gaps | {
        "first estimate": estimate * frame.size[series],
        "first estimate against the level": estimate / level,
        "the season's swing": swing,
        "calendar effects": rows.at_period(frame.calendar),
        "noise": frame.noise[series],
        "shift": frame.shift[series],
        "group": frame.groups[series],
    }
    plan = past.at_period(frame.plan)
    planned = {name: past.at_period(x) for name, x in plans.context.items()}
    planned["planned effects"] = past.at_period(frame.effects.unpriced(plans.linear, panel.history))
    names = [*planned, *features, *structure]
    table = np.stack(
        [*planned.values(), *(x[known] for x in (features | structure).values())], dtype=np.float32
    )
    direct, trees, importance = len(planned) + len(features), {}, np.zeros((len(names), 2))

    if rows.count >= _FEWEST_FOR_TREES and (sold := past.at_period(sales)).any():
        unit = level[known] * np.exp(plan)
        weight = rows.weight * unit**aim.level_power
        trees["direct"], importance[:direct] = grow(
            table[:direct], sold / unit, weight, aim, _DIRECT, rounds, seed
        )
    # Trees that saw no season would learn it, and add it a second time.
    if first.fair.sum() >= _FEWEST_FOR_TREES and not one_year:
        logs = first.steady[known] + plan_response(plan, frame.noise[past.series], first.gains)
        left, weight = past.at_period(frame.logs) - logs, rows.weight * np.exp(logs * aim.level_power)
        target = np.exp(np.minimum(left, 7)) if aim.centre == "mean" else left
        trees["residual"], gains = grow(
            table.compress(first.fair, axis=1),
            target[first.fair],
            weight[first.fair],
            aim,
            _RESIDUAL,
            rounds * 3 // 4,
            seed,
        )
        importance += gains

    seen = frame.plan[:, : panel.history]
    return Fitted(
        aim=aim,
        size=frame.size * np.exp(-aim.caution * np.minimum(frame.noise, _NOISIEST) ** 2),
        shift=frame.shift,
        noise=frame.noise,
        steady=coming(first.steady),
        parts=parts,
        effects=frame.effects.only(plans.linear),
        # Effects that never met in the history must not add up to far more than any that did.
        bounds=np.stack([seen.min(axis=1) - 1, seen.max(axis=1) + 1]),
        gains=first.gains,
        level=coming(level),
        say=(_FIRST_YEAR_SAY if one_year else 1) * say * ~(panel.past < 0).any(axis=1, keepdims=True),
        context=list(plans.context),
        table=np.stack([x[ahead] for x in (features | structure).values()], dtype=np.float32),
        direct=direct,
        trees=trees,
        importance={
            name: (gain, splits)
            for name, (gain, splits) in zip(names, importance.tolist(), strict=True)
            if splits
        },
    )
