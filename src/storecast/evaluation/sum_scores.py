"""How good a backtest's sums were, at each level of `[totals] by`: date by date, and by its calendar's periods."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from storecast.combine.blend import ModelForecast
from storecast.combine.joint import Totals
from storecast.engine.request import Request
from storecast.numerics.arrays import Array, fill
from storecast.panel.cut import Window
from storecast.planning.budget.calendar import spans_of
from storecast.planning.budget.levels import Level, level_name, levels_of

_NOISE = 1e-9
Terms = dict[tuple[str, Window, Level], Totals | pl.DataFrame]


def level_terms(request: Request, predicted: ModelForecast, actual: Array, apart: Sequence[Level]) -> Terms:
    """One fold's sums behind the scores. A total takes in the cells whose sales are known, on both sides.

    The totals of the levels that are `apart` wait for the other shards. The rest are scored now, to save room.
    """
    config, dataset, window = request.config, request.dataset, predicted.window
    known, asked = ~np.isnan(actual), config.forecast.quantiles
    ends = (asked[0], asked[-1]) if len(asked) > 1 else ()
    spans = np.vstack([np.eye(window.horizon), spans_of(dataset, window, config.totals.calendar).shares])
    beside = {"sold": fill(actual) @ spans.T, "known": known @ spans.T}
    totals = Totals.by(levels_of(config, dataset.hierarchy), predicted, known, spans, ends, beside)
    keyed = {(predicted.model, window, level): own for level, own in totals.items()}
    return {key: own if key[2] in apart else _scored(*key, own) for key, own in keyed.items()}


def _scored(model: str, window: Window, level: Level, totals: Totals) -> pl.DataFrame:
    sold = totals.tally["sold"]
    error = totals.tally["forecast"] - sold
    terms = {"error": error, "absolute": np.abs(error), "sales": np.abs(sold)}
    if ends := totals.quantiles():
        low, high = ends.values()
        # A closed day's range of nothing is always right, and would flatter the coverage.
        terms["ranged"] = (totals.tally["known"] > 0) & ((high != 0) | (sold != 0))
        terms["inside"] = terms["ranged"] & (low - _NOISE <= sold) & (sold <= high + _NOISE)
    return pl.DataFrame(
        {"level": level_name(level), "span": span, "model": model}
        | {name: float(term[:, part].sum()) for name, term in terms.items()}
        for span, part in (("date", slice(window.horizon)), ("period", slice(window.horizon, None)))
    )


def level_scores(terms: Terms) -> pl.DataFrame:
    """Pooled over the folds."""
    labels = ["level", "span", "model"]
    scored = (_scored(*key, own) if isinstance(own, Totals) else own for key, own in terms.items())
    sums = pl.concat(scored).group_by(labels, maintain_order=True).sum()
    metrics = {"wape": pl.col("absolute") / pl.col("sales"), "bias": pl.col("error") / pl.col("sales")}
    if "ranged" in sums.columns:
        metrics["coverage"] = pl.col("inside") / pl.col("ranged")
    scores = sums.select(*labels, **metrics).unpivot(index=labels, variable_name="metric")
    return scores.filter(pl.col("value").is_finite())
