"""The studies' methods written the usual way, a library call for each series. They are the peers of `models`."""

import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from storecast.features.calendar import calendar
from storecast.models.regression.random_forest import RandomForest
from storecast.numerics.arrays import Array
from storecast.panel.panel import Panel

_LAGS = (91, 98, 105, 112, 119, 126, 182, 364, 546, 728)
_MEAN_LAGS = (91, 98, 105, 112, 180, 270, 365, 546, 728)
_ROUNDS = 1000


def ols_loop(panel: Panel) -> list[Array]:
    from statsmodels.formula.api import ols

    parts, forecasts = calendar(panel), []
    for sales in panel.sales:
        frame = pd.DataFrame({"sales": sales, "year": parts["year"], "week": pd.Categorical(parts["week"])})
        with warnings.catch_warnings(action="ignore"):
            fit = ols("sales ~ year + I(year ** 2) + week", frame.dropna()).fit()
        forecasts.append(fit.predict(frame[panel.history :]).to_numpy())
    return forecasts


def forest_loop(panel: Panel, model: RandomForest, cores: int) -> Array:
    """With the features and settings that `model` has on daily data."""
    from sklearn.ensemble import RandomForestRegressor

    design, forecasts = model.design(panel), [np.zeros(0)]
    for row, (sales, wanted) in enumerate(zip(panel.sales, panel.future, strict=True)):
        seen = np.flatnonzero(~np.isnan(sales))
        forest = RandomForestRegressor(
            model.trees, max_features=model.features, min_samples_split=6, n_jobs=cores, random_state=0
        )
        forest.fit(design.table(row, seen), sales[seen])
        forecasts.append(forest.predict(design.table(row, np.flatnonzero(wanted))))
    return np.concatenate(forecasts)


def lightgbm_recipe(panel: Panel, share: float) -> float:
    """The seconds that the features, a fit with early stopping and a refit would take, from a `share` of the rounds."""
    import lightgbm

    start = time.perf_counter()
    frame = _long_features(panel)
    train = frame[frame["period"] < panel.history]
    late = train["period"] >= panel.history - panel.horizon
    settings = {
        "num_leaves": 10,
        "max_depth": 5,
        "learning_rate": 0.02,
        "feature_fraction": 0.8,
        "verbosity": -1,
    }

    def rows(part: pd.DataFrame, reference: Any = None) -> Any:
        table = part.drop(columns=["sales", "period"])
        return lightgbm.Dataset(
            table, np.log1p(part["sales"]), reference=reference, params=settings
        ).construct()

    early, whole = rows(train[~late]), rows(train)
    latest = rows(train[late], early)
    prepared = time.perf_counter()
    lightgbm.train(settings, early, round(share * _ROUNDS), [latest])
    lightgbm.train(settings, whole, round(share * _ROUNDS))
    return prepared - start + (time.perf_counter() - prepared) / share


def statsforecast_run(panel: Panel, model: Any) -> Callable[[], Any]:
    """A call that forecasts from a long frame, which is made beforehand."""
    from statsforecast import StatsForecast

    series, periods = np.nonzero(~np.isnan(panel.past))
    frame = pd.DataFrame({"unique_id": series, "ds": periods, "y": panel.past[series, periods]})
    return partial(StatsForecast([model], freq=1).forecast, df=frame, h=panel.horizon)


def _long_features(panel: Panel) -> pd.DataFrame:
    series, periods = np.indices(panel.sales.shape).reshape(2, -1)
    frame = pd.DataFrame({"sales": panel.sales.ravel(), "period": periods})
    columns = {name: part[periods] for name, part in calendar(panel).items()}
    columns |= {f"key {n}": pd.Categorical(codes[series]) for n, codes in enumerate(panel.keys.T)}
    sales = frame["sales"].groupby(series)
    columns |= {f"lag {lag}": sales.shift(lag) for lag in _LAGS}
    for window in (365, 546):
        columns[f"rolling {window}"] = sales.transform(
            lambda x, window=window: x.shift(_LAGS[0]).rolling(window, 10, win_type="triang").mean()
        )
    for alpha in (0.95, 0.9, 0.8, 0.7, 0.5):
        for lag in _MEAN_LAGS:
            columns[f"ewm {alpha} {lag}"] = sales.transform(
                lambda x, a=alpha, n=lag: x.shift(n).ewm(alpha=a).mean()
            )
    return pd.concat([frame, pd.DataFrame(columns)], axis=1)
