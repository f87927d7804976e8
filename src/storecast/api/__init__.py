"""The Python API: frames in and frames out, with no Prefect and no output folder."""

import tempfile
from collections.abc import Callable
from datetime import date
from typing import Any

from pydantic import TypeAdapter, ValidationError

from storecast.api.arguments import Loaded, Source, load
from storecast.api.frames import Frame
from storecast.api.plotting import plot
from storecast.engine.cache import FitCache
from storecast.engine.pool import Pool
from storecast.engine.request import Request, forecast_request
from storecast.errors import InputError
from storecast.evaluation.folds import backtest_request
from storecast.evaluation.search import Grid, Search
from storecast.runs.compute import RunTables, run_backtest, run_forecast

__all__ = ["backtest", "forecast", "forecast_tables", "plot", "tune"]


def forecast(source: Source, *, as_of: date | str | None = None, **settings: Any) -> Frame:
    """The first model's forecast: one row a series and date, in pandas if the sales are, else in polars.

    `source` is the sales, as a frame or a path, or the path of a `.toml` config. `settings` are keys of the
    config's tables, such as [data], [forecast] and [run]; a frame may stand wherever a file does, and `models`
    may map names to options, scikit-learn regressors or `Learner`s. Bad input raises `InputError`.
    """
    return _forecast(source, as_of, settings, "forecasts")["forecasts"]


def forecast_tables(source: Source, *, as_of: date | str | None = None, **settings: Any) -> dict[str, Frame]:
    """Like `forecast`, but all of the run's tables by name: `forecasts`, `all_models`, `totals` and so on."""
    return _forecast(source, as_of, settings)


def backtest(source: Source, **settings: Any) -> dict[str, Frame]:
    """A backtest's tables by name: `forecasts`, `scores`, `leaderboard` and so on. Arguments as for `forecast`."""
    loaded = load(source, settings)
    return _run(run_backtest, backtest_request(loaded.config, loaded.dataset), loaded)


def tune(source: Source, model: str, grid: Grid, **settings: Any) -> Frame:
    """The leaderboard of every combination of the options in `grid`, for the model named `model`."""
    loaded = load(source, settings)
    request = backtest_request(Search.over(loaded.config, model, grid).config, loaded.dataset)
    return _run(run_backtest, request, loaded, "leaderboard")["leaderboard"]


def _forecast(
    source: Source, as_of: date | str | None, settings: dict[str, Any], *only: str
) -> dict[str, Frame]:
    try:
        day = None if as_of is None else TypeAdapter(date).validate_python(as_of)
    except ValidationError:
        raise InputError(f"as_of = {as_of!r} is not a date. Write it as 2024-03-31.") from None
    loaded = load(source, settings, forecasting=True, as_of=day)
    return _run(run_forecast, forecast_request(loaded.config, loaded.dataset, day), loaded, *only)


def _run(run: Callable[..., RunTables], request: Request, loaded: Loaded, *only: str) -> dict[str, Frame]:
    settings = request.config.run
    with (
        tempfile.TemporaryDirectory() as scratch,
        FitCache(settings.work or scratch) as cache,
        Pool(settings) as pool,
    ):
        result = run(request, cache, pool.map, brief=bool(only))
        tables = {name: result.frame(name) for name in only or result.tables}
    return loaded.frames.restored(tables, request.config.data)
