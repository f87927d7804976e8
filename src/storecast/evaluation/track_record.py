"""How the forecasts that were published have done against the sales that came after."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import polars as pl
import polars.selectors as cs

from storecast.combine.tables import quantile_column
from storecast.engine.plan import BASELINE
from storecast.engine.request import Request
from storecast.evaluation.metrics import Scorecard, Sums
from storecast.evaluation.override_record import override_record, override_sums
from storecast.numerics.arrays import Array
from storecast.output.published import Published
from storecast.output.saved_run import UNREADABLE
from storecast.output.stretches import located
from storecast.panel.dataset import Dataset, padded
from storecast.panel.demand import actuals
from storecast.panel.hierarchy import rows_of

STATISTICAL = "statistical"

_PUBLISHED = "published"
_TABLES = ("forecasts", "baseline")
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
    try:
        return _record(request, length, due, published.scan)
    except UNREADABLE:  # Only now is it worth reading every file through, to find the damaged ones.
        return _record(request, length, due, published.table)


def _record(
    request: Request,
    length: int,
    due: list[tuple[int, Path]],
    opened: Callable[[Path, str], pl.LazyFrame | None],
) -> dict[str, pl.DataFrame]:
    dataset, levels = request.dataset, [quantile_column(level) for level in request.config.forecast.quantiles]
    wanted = [*dataset.keys.columns, dataset.date_name, "forecast", STATISTICAL, *levels]
    saved = []
    for history, run in due:
        final, naive = (opened(run, name) for name in _TABLES)
        if final is not None and naive is not None:
            for table, model in ((final, _PUBLISHED), (naive, BASELINE)):
                saved.append((history, model, table.select(cs.by_name(wanted, require_all=False))))
    changed = [each for _, run in due if (each := opened(run, "overrides")) is not None]
    by_series: Sums = defaultdict(lambda: np.zeros(len(dataset.keys)))
    by_lead: dict[str, Sums] = {
        model: defaultdict(lambda: np.zeros(length)) for model in (_PUBLISHED, BASELINE, STATISTICAL)
    }
    overridden = []
    for rows, part in dataset.parts() if saved or changed else ():
        actual = actuals(part, length)
        overridden.append(override_sums(part, actual, (rows_of(table, part.keys) for table in changed)))
        for history, own, table in saved:
            for model, series, leads, terms in _terms(part, actual, history, own, table, levels):
                for name, term in terms.items():
                    by_lead[model][name] += np.bincount(leads, term, length)
                    if model == _PUBLISHED:
                        by_series[name][rows] += np.bincount(series, term, len(rows))
        del part, actual  # Before the next is unpacked.
    record = {"override_record": override_record(overridden)}
    if not saved:
        empty = dataset.keys.clear().hstack(_BY_SERIES.to_frame())
        return record | {"track_record": _BY_LEAD.to_frame(), "track_record_by_series": empty}
    return record | {
        "track_record": _by_lead({model: Scorecard({}, dict(sums)) for model, sums in by_lead.items()}),
        "track_record_by_series": _by_series(dataset, Scorecard(dict(by_series), {})),
    }


def _terms(
    part: Dataset, actual: Array, history: int, model: str, saved: pl.LazyFrame, levels: list[str]
) -> Iterator[tuple[str, Array, Array, Sums]]:
    """For each model in a saved table, its rows that can be scored: their series, leads and terms of `_METRICS`."""
    days = part.periods.starts(history).item(), part.periods.last_day(actual.shape[1])
    table, series = located(saved.filter(pl.col(part.date_name).is_between(*days)), part.keys)
    periods = part.periods.containing(table[part.date_name].to_numpy())
    sold = actual[series, periods]
    columns = {model: "forecast"}
    if model == _PUBLISHED:  # A run from before there were overrides has only the one number.
        columns[STATISTICAL] = STATISTICAL if STATISTICAL in table.columns else "forecast"
    for name, column in columns.items():
        error = table[column].to_numpy() - sold
        scored = ~np.isnan(error)
        terms = {"cells": scored, "error": error, "absolute": np.abs(error), "sales": np.abs(sold)}
        # Coverage counts open periods, and only those for which this run gave today's quantiles.
        if name == model and len(levels) > 1 and set(levels) <= set(table.columns):
            quantiles = [table[level].to_numpy() for level in levels]
            ranged = ~np.isnan(sum(quantiles))
            if part.open is not None:
                ranged &= padded(part.open, actual.shape[1])[series, periods] != 0
            terms |= {"open": ranged, "inside": ranged & (quantiles[0] <= sold) & (sold <= quantiles[-1])}
        own = slice(None) if scored.all() else scored
        yield name, series[own], periods[own] - history, {term: each[own] for term, each in terms.items()}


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
