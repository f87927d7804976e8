"""How the forecasts that were published have done against the sales that came after."""

from collections.abc import Mapping
from functools import reduce
from operator import add

import numpy as np
import polars as pl

from storecast.combine.tables import quantile_column
from storecast.engine.request import Request
from storecast.evaluation.metrics import Scorecard, Truth, score
from storecast.evaluation.override_record import override_record
from storecast.numerics.arrays import Array
from storecast.output.published import Published
from storecast.panel.dataset import Dataset, padded
from storecast.panel.demand import actuals

BASELINE = "seasonal_naive"
STATISTICAL = "statistical"

_TABLES = {"published": "forecasts", BASELINE: "baseline"}
_METRICS = ("wape", "mae", "bias", "coverage")
_MOST_RUNS = 52
_BY_LEAD = pl.Schema(
    {"model": pl.String, "lead": pl.Int64, "metric": pl.String, "value": pl.Float64, "count": pl.Int64}
)
_BY_SERIES = pl.Schema({"count": pl.Int64, "bias": pl.Float64, "outside": pl.Float64})


def track_record(request: Request, published: Published) -> dict[str, pl.DataFrame]:
    """Of several runs with one as-of date, the last one stood."""
    dataset = request.dataset
    length = min(request.windows[0].history, dataset.length)
    histories = {dataset.periods.ended_by(manifest.as_of): run for run, manifest in published.runs.items()}
    due = [(history, run) for history, run in histories.items() if 0 < history < length][-_MOST_RUNS:]
    actual, levels = actuals(dataset, length if due else 1), request.config.forecast.quantiles
    scored = []
    for history, run in due:
        tables = {
            model: table
            for model, name in _TABLES.items()
            if (table := published.table(run, name)) is not None
        }
        if len(tables) == len(_TABLES):
            final = tables["published"]  # A run from before there were overrides has only the one number.
            before = "statistical" if "statistical" in final.columns else "forecast"
            tables[STATISTICAL] = final.select(*dataset.keys.columns, dataset.date_name, forecast=before)
            scored.append(
                {model: _card(dataset, actual, history, table, levels) for model, table in tables.items()}
            )
    changed = [table for _, run in due if (table := published.table(run, "overrides")) is not None]
    record = {"override_record": override_record(dataset, actual, changed)}
    if not scored:
        empty = dataset.keys.clear().hstack(_BY_SERIES.to_frame())
        return record | {"track_record": _BY_LEAD.to_frame(), "track_record_by_series": empty}
    cards = {model: reduce(add, (each[model] for each in scored)) for model in scored[0]}
    return record | {
        "track_record": _by_lead(cards),
        "track_record_by_series": _by_series(dataset, cards["published"]),
    }


def _card(
    dataset: Dataset, actual: Array, history: int, saved: pl.DataFrame, levels: tuple[float, ...]
) -> Scorecard:
    table = saved.join(dataset.keys.with_row_index(" row"), on=dataset.keys.columns)
    leads = dataset.periods.containing(table[dataset.date_name].to_numpy()) - history
    arrived = (leads >= 0) & (leads < actual.shape[1] - history)
    cells, width = (table[" row"].to_numpy()[arrived], leads[arrived]), int(leads[arrived].max(initial=0)) + 1

    def matrix(column: str) -> Array:
        values = np.full((len(actual), width), np.nan)
        if column in table.columns:
            values[cells] = table[column].to_numpy()[arrived]
        return values

    forecast, quantiles = matrix("forecast"), {level: matrix(quantile_column(level)) for level in levels}
    # Coverage counts open periods, and only those for which this run gave today's quantiles.
    ranged = ~np.isnan(sum(quantiles.values(), forecast))
    if dataset.open is not None:
        ranged &= padded(dataset.open[:, history:], width) != 0
    wanted = np.where(np.isnan(forecast), np.nan, actual[:, history : history + width])
    unscaled = np.full(len(actual), np.nan)
    return score(Truth(wanted, np.zeros_like(ranged), ranged, unscaled, unscaled), forecast, quantiles)


def _by_lead(cards: Mapping[str, Scorecard]) -> pl.DataFrame:
    rows = [
        (model, lead + 1, metric, value, int(card.by_lead["cells"][lead]))
        for model, card in cards.items()
        for metric, values in card.per_lead().items()
        for lead, value in enumerate(values.tolist())
        if metric in _METRICS and not np.isnan(value)
    ]
    return pl.DataFrame(rows, _BY_LEAD, orient="row")


def _by_series(dataset: Dataset, card: Scorecard) -> pl.DataFrame:
    metrics, count = card.per_series(), card.by_series["cells"]
    outside = 1 - metrics.get("coverage", np.full(len(count), np.nan))
    columns = pl.DataFrame([count.astype(int), metrics["bias"], outside], _BY_SERIES, orient="col")
    return dataset.keys.hstack(columns.fill_nan(None)).filter(count > 0)
