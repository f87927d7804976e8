"""A finished forecast against the sales, and against the published forecast."""

import numpy as np
import polars as pl
import polars.selectors as cs

from storecast.combine.fallback import PLANNED
from storecast.config.service import GateConfig
from storecast.numerics.arrays import Array, fill
from storecast.numerics.packed import row_ranges
from storecast.output.long_tables import batches, height
from storecast.output.published import Published
from storecast.panel.dataset import Dataset
from storecast.panel.hierarchy import Hierarchy, rows_of
from storecast.runs.gate.check import EVIDENCE, Check
from storecast.runs.gate.levels import PART_LIMIT, LevelSums, apart, levels, named
from storecast.runs.spec import Run

_OFTEN = 0.1
_LATELY = 8
_LEAST_ROWS = 0.5
_LEAST_SERIES = 0.85
_CELLS_A_ROW = 32  # Two tables and their join are held at once.


def forecast_checks(run: Run, forecasts: pl.LazyFrame, published: Published) -> list[Check]:
    request, config = run.request, run.request.config
    manifest, previous = published.last("forecasts") or (None, None)
    checks = [total_check(request.dataset, request.windows[0].history, forecasts, previous, config.gate)]
    if manifest and previous is not None and not run.spec.stores:
        horizon = config.forecast.horizon
        asked = horizon / manifest.config.get("forecast", {}).get("horizon", horizon)
        checks.append(rows_check(forecasts, previous, request.dataset, asked))
    return checks


def total_check(
    dataset: Dataset, history: int, forecasts: pl.LazyFrame, previous: pl.LazyFrame | None, gate: GateConfig
) -> Check:
    """Each level's totals against its best period, and against the same model's published forecast."""
    mean, whole, trading = _against(dataset, forecasts, previous)
    summed = LevelSums(levels(dataset.hierarchy))
    for rows in row_ranges(*dataset.sales.shape):
        # The last period is the one under suspicion, so it sets no record.
        summed.add(rows, {"sales": fill(dataset.sales[rows, : min(history, dataset.length) - 1])})
    detail = f"The forecast totals {mean.sum():,.0f} a period."
    for level, sums in summed.levels:
        limit = max(PART_LIMIT, gate.max_jump) if level.column else gate.max_jump
        totals, level_mean = sums["sales"], level.sums(mean)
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


def rows_check(forecasts: pl.LazyFrame, previous: pl.LazyFrame, dataset: Dataset, asked: float) -> Check:
    """The rows and series against the published ones. `asked` is the ratio of the two configs' horizons."""
    keys, count, earlier = dataset.keys.columns, height(forecasts), height(previous)
    detail = f"The forecast has {count:,} rows, and the published one has {earlier:,}."
    kept = pl.concat(batch.unique() for batch in batches(forecasts.select(keys)))
    amount = pl.col("forecast").abs().sum()
    series = pl.concat(_unplanned(batch).group_by(keys).agg(amount) for batch in batches(previous))
    series = series.group_by(keys).agg(amount)
    lacking = series.with_row_index(" row").join(kept, on=keys, how="anti")[" row"].to_numpy()
    before = series["forecast"].to_numpy()
    now = before.copy()
    now[lacking] = 0
    for level in levels(Hierarchy(series, tuple(keys), dataset.hierarchy.store))[::-1]:
        new, old = level.sums(now), level.sums(before)
        faulty = (new < (_LEAST_ROWS if level.column else _LEAST_SERIES) * old) & level.matters(
            new - old, old
        )
        if faulty.any():
            unit, name = named(level, faulty, new - old)
            lost = f"Series with {1 - new[unit] / old[unit]:.0%} of the published forecast of {name} have none now."
            return Check("forecast rows", False, f"Rows are missing. {lost} {detail}")
    passed = count >= _LEAST_ROWS * min(1, asked) * earlier
    return Check("forecast rows", passed, detail if passed else f"Rows are missing. {detail}")


def _unplanned(forecasts: pl.DataFrame) -> pl.DataFrame:
    """Without overrides, launches and ends, which the planner may add or withdraw from one run to the next."""
    if "statistical" not in forecasts.columns:
        return forecasts
    planned = pl.col("fallback").is_in(PLANNED).fill_null(False)
    return forecasts.filter(~planned).with_columns(forecast="statistical")


def _against(
    dataset: Dataset, forecasts: pl.LazyFrame, previous: pl.LazyFrame | None
) -> tuple[Array, Array, Array]:
    """[series] the forecast a period, and twice [2, series] the sums of both tables over the rows they share.

    The second leaves out the rows at 0: a store's closure, or its end, rightly takes its forecast to 0 or from it.
    """
    keys, date, amount, earlier = (
        dataset.keys,
        dataset.date_name,
        pl.col("forecast"),
        pl.col("forecast_right"),
    )
    sums, dates, cell = np.zeros((5, len(keys))), set[object](), [*keys.columns, date, "model"]
    longest = max(height(table) for table in (forecasts, previous) if table is not None)
    for rows in row_ranges(len(keys), _CELLS_A_ROW * longest // len(keys)):
        now = rows_of(_judged(forecasts, cell), own := keys[rows])
        dates.update(now[date].unique())
        sums[:1, rows] = _by_series(own, now, amount.sum())
        if previous is not None:
            shared = _unplanned(now).join(_unplanned(rows_of(_judged(previous, cell), own)), on=cell)
            both = amount.sum(), earlier.sum()
            sums[1:3, rows] = _by_series(own, shared, *both)
            sums[3:, rows] = _by_series(own, shared.filter(amount > 0, earlier > 0), *both)
    return sums[0] / max(1, len(dates)), sums[1:3], sums[3:]


def _judged(forecasts: pl.LazyFrame, cell: list[str]) -> pl.LazyFrame:
    return forecasts.select(cs.by_name(*cell, "forecast", "statistical", "fallback", require_all=False))


def _by_series(keys: pl.DataFrame, table: pl.DataFrame, *sums: pl.Expr) -> list[Array]:
    names = keys.columns
    joined = keys.join(table.group_by(names).agg(*sums), on=names, how="left", maintain_order="left")
    return [column.fill_null(0).to_numpy() for column in joined.drop(names)]


def _jumps(totals: Array, week: int, factor: float) -> Array:
    """[unit, week or month] whether its sales moved by `factor` from the one before."""
    count = totals.shape[1] // week
    sums = totals[:, totals.shape[1] % week :].reshape(len(totals), count, week).sum(axis=2)
    return apart(sums[:, 1:], sums[:, :-1], factor)
