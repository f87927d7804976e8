"""A finished forecast against the sales, and against the published forecast."""

import polars as pl

from storecast.combine.fallback import PLANNED
from storecast.config.service import GateConfig
from storecast.numerics.arrays import Array, fill
from storecast.output.published import Published
from storecast.panel.dataset import Dataset
from storecast.panel.hierarchy import Hierarchy
from storecast.runs.gate.check import EVIDENCE, Check
from storecast.runs.gate.levels import PART_LIMIT, apart, levels, named
from storecast.runs.spec import Run

_OFTEN = 0.1
_LATELY = 8
_LEAST_ROWS = 0.5
_LEAST_SERIES = 0.85


def forecast_checks(run: Run, forecasts: pl.LazyFrame, published: Published) -> list[Check]:
    request, config, rows = run.request, run.request.config, forecasts.collect()
    manifest, previous = published.last("forecasts") or (None, None)
    checks = [total_check(request.dataset, request.windows[0].history, rows, previous, config.gate)]
    if manifest and previous is not None and not run.spec.stores:
        horizon = config.forecast.horizon
        asked = horizon / manifest.config.get("forecast", {}).get("horizon", horizon)
        checks.append(rows_check(rows, previous, request.dataset, asked))
    return checks


def total_check(
    dataset: Dataset, history: int, forecasts: pl.DataFrame, previous: pl.DataFrame | None, gate: GateConfig
) -> Check:
    """Each level's totals against its best period, and against the same model's published forecast."""
    keys, date, amount = dataset.keys.columns, dataset.date_name, pl.col("forecast")
    # The last period is the one under suspicion, so it sets no record.
    sales = fill(dataset.sales[:, : min(history, dataset.length) - 1])
    (mean,) = _by_series(dataset, forecasts, amount.sum() / max(1, forecasts[date].n_unique()))
    previous = forecasts.clear() if previous is None else previous
    shared = _unplanned(forecasts).join(_unplanned(previous), on=[*keys, date, "model"])
    earlier = pl.col("forecast_right")
    whole = _by_series(dataset, shared, amount.sum(), earlier.sum())
    # A store's closure, or its end, rightly takes its forecast to 0 or from it.
    trading = _by_series(dataset, shared.filter(amount > 0, earlier > 0), amount.sum(), earlier.sum())
    detail = f"The forecast totals {mean.sum():,.0f} a period."
    for level in levels(dataset.hierarchy):
        limit = max(PART_LIMIT, gate.max_jump) if level.column else gate.max_jump
        totals, level_mean = level.sums(sales), level.sums(mean)
        best = totals.max(axis=1, initial=0)
        seasoned = (totals > 0).sum(axis=1) >= EVIDENCE * (dataset.periods.week if level.column else 1)
        faulty = seasoned & (level_mean > limit * best) & level.matters(level_mean - best, best)
        if faulty.any():
            unit, name = named(level, faulty, level_mean - best)
            fault = f"{level_mean[unit]:,.0f} a period, and its best period so far sold {best[unit]:,.0f}"
            return Check("plausible total", False, f"The total jumps. The forecast for {name} is {fault}.")
        now, before = map(level.sums, trading if level.column else whole)
        faulty = apart(now, before, limit) & (before > 0) & level.matters(now - before, before)
        jumps = _jumps(totals, dataset.periods.week, gate.max_jump)
        # Sales that jump as far themselves, as those of a few slow series do, excuse their forecast.
        if level.column:
            faulty &= seasoned & (jumps.sum(axis=1) <= 2) & ~jumps[:, -_LATELY:].any(axis=1)
        else:
            faulty &= jumps.sum() <= max(2, _OFTEN * jumps.size)
        if faulty.any():
            unit, name = named(level, faulty, now - before)
            fault = f"{now[unit] / before[unit]:.2f} times the published forecast, on the rows they share"
            return Check("plausible total", False, f"The total jumps. The forecast for {name} is {fault}.")
    if (published := whole[1].sum()) > 0:
        detail += (
            f" It is {whole[0].sum() / published:.2f} times the published forecast, on the rows they share."
        )
    return Check("plausible total", True, detail)


def rows_check(forecasts: pl.DataFrame, previous: pl.DataFrame, dataset: Dataset, asked: float) -> Check:
    """The rows and series against the published ones. `asked` is the ratio of the two configs' horizons."""
    keys = dataset.keys.columns
    detail = f"The forecast has {len(forecasts):,} rows, and the published one has {len(previous):,}."
    kept = forecasts.select(keys).unique().with_columns(pl.lit(True).alias("as_of"))
    series = (
        _unplanned(previous)
        .group_by(keys)
        .agg(pl.col("forecast").abs().sum())
        .join(kept, on=keys, how="left")
    )
    before = series["forecast"].to_numpy()
    now = before * series["as_of"].is_not_null().to_numpy()
    for level in levels(Hierarchy(series, tuple(keys), dataset.hierarchy.store))[::-1]:
        new, old = level.sums(now), level.sums(before)
        faulty = (new < (_LEAST_ROWS if level.column else _LEAST_SERIES) * old) & level.matters(
            new - old, old
        )
        if faulty.any():
            unit, name = named(level, faulty, new - old)
            lost = f"Series with {1 - new[unit] / old[unit]:.0%} of the published forecast of {name} have none now."
            return Check("forecast rows", False, f"Rows are missing. {lost} {detail}")
    passed = len(forecasts) >= _LEAST_ROWS * min(1, asked) * len(previous)
    return Check("forecast rows", passed, detail if passed else f"Rows are missing. {detail}")


def _unplanned(forecasts: pl.DataFrame) -> pl.DataFrame:
    """Without overrides, launches and ends, which the planner may add or withdraw from one run to the next."""
    if "statistical" not in forecasts.columns:
        return forecasts
    planned = pl.col("fallback").is_in(PLANNED).fill_null(False)
    return forecasts.filter(~planned).with_columns(forecast="statistical")


def _by_series(dataset: Dataset, table: pl.DataFrame, *sums: pl.Expr) -> list[Array]:
    keys = dataset.keys.columns
    joined = dataset.keys.join(table.group_by(keys).agg(*sums), on=keys, how="left", maintain_order="left")
    return [column.fill_null(0).to_numpy() for column in joined.drop(keys)]


def _jumps(totals: Array, week: int, factor: float) -> Array:
    """[unit, week or month] whether its sales moved by `factor` from the one before."""
    count = totals.shape[1] // week
    sums = totals[:, totals.shape[1] % week :].reshape(len(totals), count, week).sum(axis=2)
    return apart(sums[:, 1:], sums[:, :-1], factor)
