"""The service that a backtest's order-up-to levels would have given, and the stock that it took."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from storecast.combine.blend import ModelForecast
from storecast.combine.joint import summed
from storecast.numerics.arrays import Array, divide, fill, known_mean
from storecast.panel.cut import Window
from storecast.panel.dataset import Dataset
from storecast.panel.demand import actuals
from storecast.planning.orders.policy import covered, horizons, window_days

TEXTBOOK = "textbook rule"
LEVELS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999)
"""Tried on every series, beside the policy's own, to trace stock against service."""
_RECENT_DAYS = 91
_NOISE = 1e-9


def textbook(dataset: Dataset, window: Window, length: Array, z: Array) -> Array:
    """[level, series] the last 13 weeks' mean and `z` standard deviations, for a window of `length` periods.

    NaN for a series with no sales figure in those weeks.
    """
    recent = actuals(dataset, window.history)[:, -dataset.periods.span(_RECENT_DAYS) :]
    mean, count = known_mean(recent), (~np.isnan(recent)).sum(axis=1)
    variance = divide(np.square(fill(recent - mean[:, None])).sum(axis=1), count - 1, 0.0)
    return np.asarray(np.maximum(mean * length + z * np.sqrt(variance * length), 0))


def order_terms(
    dataset: Dataset, supply: Array, predictions: Sequence[ModelForecast], actual: Array
) -> pl.DataFrame:
    """One fold's sums behind the scores. All rules are judged on the same series: those whose window is known."""
    from scipy.special import ndtri

    window, days = predictions[0].window, window_days(supply)
    shares = covered(dataset, window, days)
    service = np.vstack([fill(supply["service_level"], 0.5), np.outer(LEVELS, np.ones(len(days)))])
    rules = {
        each.model: summed(each, weights=shares, levels=service).quantiles[..., 0] for each in predictions
    }
    rules[TEXTBOOK] = textbook(dataset, window, shares.sum(axis=1), ndtri(service))
    scored = (days > 0) & (horizons(dataset, window, days) <= window.horizon) & ~np.isnan(rules[TEXTBOOK][0])
    scored &= ~(np.isnan(actual) & (shares > 0)).any(axis=1)
    demand, aim = np.maximum((fill(actual) * shares).sum(axis=1), 0)[scored], service[:, scored]
    tables = []
    for name, levels in rules.items():
        over = np.maximum(levels[:, scored], 0) - demand
        left, lost = np.maximum(over, 0), np.maximum(-over, 0)
        terms = {"aim": aim, "met": lost <= _NOISE, "lost": lost, "left": left}
        terms["loss"] = aim * lost + (1 - aim) * left
        table = pl.DataFrame({key: term.sum(axis=1, dtype=float) for key, term in terms.items()})
        tables.append(
            table.with_columns(
                pl.lit(name).alias("model"),
                pl.Series("asked", [None, *LEVELS]),
                count=len(demand),
                demand=float(demand.sum()),
            )
        )
    return pl.concat(tables)


def order_scores(folds: Iterable[pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """Pooled over the folds; empty if no series could be scored."""
    count = pl.sum("count")
    scores = (
        pl.concat(terms.group_by("model", "asked", maintain_order=True).sum() for terms in folds)
        .filter(pl.col("count") > 0)
        .group_by("model", "asked", maintain_order=True)
        .agg(
            service_level=pl.sum("aim") / count,
            reached=pl.sum("met") / count,
            fill_rate=(1 - pl.sum("lost") / pl.sum("demand")).fill_nan(None),
            stock=pl.mean("left"),
            pinball=pl.sum("loss") / count,
            count=count.cast(pl.Int64),
        )
    )
    return {
        "order_scores": scores.filter(pl.col("asked").is_null()).drop("asked"),
        "service_curve": scores.drop_nulls("asked").with_columns(service_level="asked").drop("asked"),
    }


def stock_for(curve: pl.DataFrame, fill_rates: Array) -> Array:
    """The stock at which one rule's `service_curve` reaches each fill rate; NaN outside the curve.

    Stock runs nearly straight against the logarithm of what is lost.
    """
    reached, wanted = (
        -np.log(np.maximum(1 - rates, _NOISE)) for rates in (curve["fill_rate"].to_numpy(), fill_rates)
    )
    return np.asarray(np.interp(wanted, reached, curve["stock"].to_numpy(), np.nan, np.nan))
