"""How good a backtest's sums were, at each level of `[totals] by`: date by date, and by its calendar's periods."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from storecast.combine.blend import ModelForecast
from storecast.combine.joint import summed
from storecast.engine.request import Request
from storecast.numerics.arrays import Array, fill, group_sums
from storecast.planning.budget.calendar import spans_of
from storecast.planning.budget.levels import level_name, levels_of

_NOISE = 1e-9


def level_terms(request: Request, predicted: ModelForecast, actual: Array) -> pl.DataFrame:
    """One fold's sums behind the scores. A total takes in the cells whose sales are known, on both sides."""
    config, dataset, horizon = request.config, request.dataset, predicted.window.horizon
    known, asked = ~np.isnan(actual), config.forecast.quantiles
    ends = (asked[0], asked[-1]) if len(asked) > 1 else ()
    spans = np.vstack([np.eye(horizon), spans_of(dataset, predicted.window, config.totals.calendar).shares])
    rows = []
    for level in levels_of(config, dataset.hierarchy):
        codes = dataset.hierarchy.by(*level).codes
        sums, sold = summed(predicted, codes, known, spans, ends), group_sums(fill(actual), codes) @ spans.T
        error = sums.forecast - sold
        terms = {"error": error, "absolute": np.abs(error), "sales": np.abs(sold)}
        if ends:
            low, high = sums.quantiles
            # A closed day's range of nothing is always right, and would flatter the coverage.
            terms["ranged"] = (group_sums(known, codes) @ spans.T > 0) & ((high != 0) | (sold != 0))
            terms["inside"] = terms["ranged"] & (low - _NOISE <= sold) & (sold <= high + _NOISE)
        for span, part in (("date", slice(horizon)), ("period", slice(horizon, None))):
            labels = {"level": level_name(level), "span": span, "model": predicted.model}
            rows.append(labels | {name: float(term[:, part].sum()) for name, term in terms.items()})
    return pl.DataFrame(rows)


def level_scores(terms: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Pooled over the folds."""
    labels = ["level", "span", "model"]
    sums = pl.concat(terms).group_by(labels, maintain_order=True).sum()
    metrics = {"wape": pl.col("absolute") / pl.col("sales"), "bias": pl.col("error") / pl.col("sales")}
    if "ranged" in sums.columns:
        metrics["coverage"] = pl.col("inside") / pl.col("ranged")
    scores = sums.select(*labels, **metrics).unpivot(index=labels, variable_name="metric")
    return scores.filter(pl.col("value").is_finite())
