"""What the trees see: each series' recent sales and its earlier years, as plain ratios to its level.

None of it rests on the decomposition, but for the effect of plans, so the trees do not repeat its mistakes.
"""

import numpy as np

from storecast.features.last_year import like_periods, read_at
from storecast.models.auto.decomposition import Decomposition
from storecast.models.auto.examples import Examples
from storecast.models.auto.memory import MEMORIES, Memory, like_weekday, running_means, weekday_means
from storecast.models.auto.pooling import code_means
from storecast.numerics.arrays import Array, known_mean, last_true, moving_mean
from storecast.panel.panel import Panel

_YEARS = 2
"""A third told the trees nothing more."""
_LEAST_LEVEL = 0.01
"""Of a series' mean sales: one that has been silent still has a unit to be forecast in."""
_SCALE = ("usual", "long")
"""The memories whose mean is the level that ratios are taken to."""
_AROUND = {"daily": (3, 15), "weekly": (1, 3), "monthly": (1, 3)}
"""The periods that an earlier year is read over: closely, and broadly."""


def recent_features(
    panel: Panel, frame: Decomposition, rows: Examples, memory: Memory, sales: Array
) -> tuple[Array, dict[str, Array]]:
    """[example] the level, and the features by name. `sales` is [series, period], with plans taken out."""
    past, periods = sales[:, : panel.history], panel.periods
    levels = dict(zip(MEMORIES, memory.means(past), strict=True))
    steadier = memory.levels(past)
    scale = _scale(*(steadier[name] for name in _SCALE))
    level = rows.at_origin(scale)
    found = {f"{name} level": x / scale for name, x in levels.items()}
    found |= {"last sales": past[rows.starts] / scale, "lifetime level": steadier["lifetime"] / scale}
    found["recent changes"] = memory.mean(np.abs(np.diff(past, axis=1, prepend=past[:, :1])), "long") / scale
    found["age"] = np.minimum(memory.counts["lifetime"], periods.year)
    if (zero := past == 0).mean() > 0.005:
        names = ("last", "short", "usual", "long")
        found |= {
            f"{name} share of zeros": x for name, x in zip(names, memory.means(zero, *names), strict=True)
        }
        found["since a sale"] = rows.starts[1] - last_true(past > 0)[rows.starts]
    features = {name: rows.at_origin(x) for name, x in found.items()} | {"lead": rows.lead}
    features["units"] = np.log(level * frame.size[rows.series])
    if periods.week > 1:
        days = like_weekday(rows.period, rows.lead)
        features["weekday's level"] = weekday_means(past, rows.series, days) / level
        features["last like day"] = (
            np.where(days >= 0, past[rows.series, np.maximum(days, 0)], np.nan) / level
        )
    if panel.history > periods.year:
        features |= _earlier_years(panel, frame, rows, sales, level)
    return level, features


def _scale(usual: Array, long: Array) -> Array:
    return np.asarray((usual + long) / 2 + _LEAST_LEVEL)


def _earlier_years(
    panel: Panel, frame: Decomposition, rows: Examples, sales: Array, level: Array
) -> dict[str, Array]:
    """The like period of each earlier year, over the level at the like origin."""
    periods, (close, broad) = panel.periods, _AROUND[panel.periods.frequency]
    years = range(1, min(_YEARS, (panel.history - 1) // periods.year) + 1)
    like = np.array([like_periods(periods, panel.width, back) for back in years])
    starts = np.rint(like[:, rows.origin]).astype(int)
    earlier = sales[:, : max(starts.max(), 0) + 1]
    scales = _scale(*(running_means(earlier, periods.frequency, name) for name in _SCALE))
    own = scales, moving_mean(sales, close) + 0 * sales, moving_mean(sales, broad)
    # A reading that reaches past the origin would hold what came after it.
    seen = [like[:, rows.period] + span // 2 <= rows.origin for span in (close, broad)]
    peers = {"own": None, "group's": frame.groups} | (
        {"chain's": 0 * frame.groups} if frame.groups.max() else {}
    )
    features = {}
    for whose, codes in peers.items():
        scale, *readings = own if codes is None else (code_means(x, codes, frame.say) for x in own)
        row = rows.series if codes is None else codes[rows.series]
        then = np.where(starts >= 0, scale[row, np.maximum(starts, 0)], np.nan)
        cells = row * panel.width + rows.period
        for name, reading, known in zip(("like period", "like season"), readings, seen, strict=True):
            sold = np.where(known, [read_at(reading, each).take(cells) for each in like], np.nan)
            features[f"{whose} {name} last year"] = sold[0] / then[0]
            if len(years) > 1:
                features[f"{whose} {name} in earlier years"] = known_mean(sold / then, axis=0)
            if codes is None:
                features[f"last year's {name} against now"] = sold[0] / level
        if codes is None:
            features["growth in a year"] = level / then[0]
    return features
