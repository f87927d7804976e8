"""What the trees see: each series' recent sales and its earlier years, as plain ratios to its level.

None of it rests on the decomposition, but for the effect of plans, so the trees do not repeat its mistakes.
"""

import numpy as np

from storecast.features.last_year import like_periods, read_at
from storecast.models.auto.decomposition import Decomposition
from storecast.models.auto.examples import Examples
from storecast.models.auto.memory import MEMORIES, Memory, on_like_weekday, weekday_means
from storecast.models.auto.pooling import peer_means
from storecast.numerics.arrays import Array, known_mean, last_true, moving_mean
from storecast.panel.panel import Panel

_YEARS = 2
"""A third told the trees nothing more."""
_LEAST_LEVEL = 0.01
"""Of a series' mean sales: one that has been silent still has a unit to be forecast in."""
_AROUND = {"daily": (3, 15), "weekly": (1, 3), "monthly": (1, 3)}
"""The periods that an earlier year is read over: closely, and broadly."""


def recent_features(
    panel: Panel, frame: Decomposition, rows: Examples, memory: Memory, sales: Array
) -> tuple[Array, dict[str, Array]]:
    """[example] the level, and the features by name. `sales` is [series, period], with plans taken out."""
    past, periods = sales[:, : panel.history], panel.periods
    levels = dict(zip(MEMORIES, memory.means(past), strict=True))
    steadier = memory.levels(past)
    scale = _scale(steadier["usual"], steadier["long"])
    level = rows.at_origin(scale)
    found = {f"{name} level": x / scale for name, x in levels.items()}
    found |= {"last sales": past[:, rows.origins] / scale, "lifetime level": steadier["lifetime"] / scale}
    found["recent changes"] = memory.mean(np.abs(np.diff(past, axis=1, prepend=past[:, :1])), "long") / scale
    found["age"] = np.minimum(
        np.cumsum(~np.isnan(past), axis=1, dtype=np.int16)[:, rows.origins], periods.year
    )
    if (zero := past == 0).mean() > 0.005:
        names = ("last", "short", "usual", "long")
        found |= {
            f"{name} share of zeros": x for name, x in zip(names, memory.means(zero, *names), strict=True)
        }
        found["since a sale"] = rows.origins - last_true(past > 0)[:, rows.origins]
    features = {name: rows.at_origin(x) for name, x in found.items()} | {"lead": rows.lead}
    features["units"] = np.log(level * frame.size[rows.series])
    if periods.week > 1:
        for name, x in (("weekday's level", weekday_means(past)), ("last like day", past)):
            features[name] = on_like_weekday(x, rows.series, rows.period, rows.lead) / level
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
    starts = np.rint(like[:, rows.origins]).astype(int)
    memory = Memory(
        ~np.isnan(sales[:, : panel.history]), starts.ravel(), periods.frequency, ("usual", "long")
    )
    own = _scale(*memory.means(sales)), moving_mean(sales, close) + 0 * sales, moving_mean(sales, broad)
    origin = rows.origins[rows.origin]
    # A reading that reaches past the origin would hold what came after it.
    seen = [like[:, rows.period] + span // 2 <= origin for span in (close, broad)]
    peers = {"own": None, "group's": frame.groups} | (
        {"chain's": 0 * frame.groups} if frame.groups.max() else {}
    )
    features = {}
    for whose, codes in peers.items():
        scale, *readings = own if codes is None else (peer_means(x, codes, frame.say) for x in own)
        then = np.array([rows.at_origin(x) for x in np.split(scale, len(years), axis=1)])
        for name, reading, known in zip(("like period", "like season"), readings, seen, strict=True):
            sold = np.where(known, [rows.at_period(read_at(reading, each)) for each in like], np.nan)
            features[f"{whose} {name} last year"] = sold[0] / then[0]
            if len(years) > 1:
                features[f"{whose} {name} in earlier years"] = known_mean(sold / then, axis=0)
            if codes is None:
                features[f"last year's {name} against now"] = sold[0] / level
        if codes is None:
            features["growth in a year"] = level / then[0]
    return features
