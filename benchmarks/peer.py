"""mlforecast on a config's folds: `python -m benchmarks.peer CONFIG` writes its forecasts and prints its score.

It gets the regular grid and the known columns from storecast's reader, so the two differ only in forecasting.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from mlforecast import MLForecast
from mlforecast.lag_transforms import ExponentiallyWeightedMean, RollingMean
from mlforecast.target_transforms import LocalStandardScaler

from storecast.engine.series_state import SeriesState
from storecast.evaluation.folds import backtest_request
from storecast.evaluation.metrics import score
from storecast.ingest.load import load_dataset
from storecast.numerics.arrays import carry_forward
from storecast.panel.cut import cut
from storecast.panel.panel import Panel
from storecast.runs.backtest import truth_of
from storecast.settings import load_config

# Lags, the windows of the rolling means, and date features.
SET_UPS = {
    "daily": ([1, 2, 7, 14, 21, 28, 364], (7, 28), ["dayofweek", "day", "month", "dayofyear"]),
    "weekly": ([1, 2, 3, 4, 8, 13, 51, 52, 53], (4, 13), ["week", "month"]),
    "monthly": ([1, 2, 3, 6, 12, 13, 24], (3, 12), ["month"]),
}


def long_frame(panel: Panel) -> pd.DataFrame:
    """From each series' first sale; closed periods are 0, and gaps repeat the last value."""
    sales = carry_forward(np.where(panel.open, panel.sales, 0))
    series, period = np.nonzero(~np.isnan(sales))
    columns = {"unique_id": series, "ds": panel.periods.starts(period).astype("datetime64[ns]")}
    columns |= {f"key_{n}": pd.Categorical(codes[series]) for n, codes in enumerate(panel.keys.T)}
    columns |= {f"known_{n}": column.values[series, period] for n, column in enumerate(panel.known.values())}
    if not panel.open.all():
        columns["open"] = panel.open[series, period].astype(np.float32)
    return pd.DataFrame(columns | {"y": sales[series, period], "ahead": period >= panel.history})


def predict(panel: Panel) -> pd.DataFrame:
    lags, windows, dates = SET_UPS[panel.periods.frequency]
    frame = long_frame(panel)
    ahead, keys = frame.pop("ahead"), [name for name in frame if name.startswith("key_")]
    model = MLForecast(
        {
            "forecast": LGBMRegressor(
                objective="l1", n_estimators=400, num_leaves=63, learning_rate=0.08, verbose=-1
            )
        },
        freq="MS" if panel.periods.frequency == "monthly" else f"{int(panel.periods.days)}D",
        lags=lags,
        lag_transforms={
            1: [*(RollingMean(n, min_samples=1) for n in windows), ExponentiallyWeightedMean(0.3)]
        },
        date_features=dates,
        target_transforms=[LocalStandardScaler()],
        num_threads=2,
    )
    model.fit(frame[~ahead], static_features=keys, dropna=False)
    future = frame[ahead].drop(columns=["y", *keys])
    return model.predict(panel.horizon, X_df=future if future.shape[1] > 2 else None)


def main(path: Path) -> None:
    config = load_config(path, {"forecast": {"models": ["naive"]}})
    dataset = load_dataset(config.data)
    scores, frames = [], []
    for window in backtest_request(config, dataset).windows:
        known = cut(dataset, window, short=0)
        frames.append(predict(known.panel))
        forecast = np.zeros(known.open.shape)
        forecast[known.rows] = (
            frames[-1]["forecast"].fillna(0).clip(lower=0).to_numpy().reshape(-1, window.horizon)
        )
        truth = truth_of(dataset, SeriesState.of(known, dataset.periods))
        scores.append(score(truth, forecast * known.open).overall()[config.forecast.metric])
    pd.concat(frames).to_parquet(path.with_name("peer.parquet"))
    print(np.mean(scores))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
