import io

import numpy as np
import pandas as pd
import pytest

import storecast

DAYS = pd.date_range("2024-01-01", periods=60)
SALES = pd.concat(
    pd.DataFrame({"unique_id": name, "ds": DAYS, "y": size + np.arange(60) % 7})
    for name, size in ((r"$\nosuch$", 10), ("large", 100))
)


def test_the_largest_series_come_first_with_their_own_history_forecast_and_range():
    forecasts = storecast.forecast(SALES, horizon=7, models="naive")
    figure = storecast.plot(SALES, forecasts, history=14)
    figure.savefig(io.BytesIO())  # A name is not read as a formula.
    assert [axes.get_title("left") for axes in figure.axes] == ["unique_id large", r"unique_id $\nosuch$"]
    (past, ahead), own = figure.axes[0].lines, forecasts[forecasts["unique_id"] == "large"]
    assert past.get_ydata().tolist() == SALES["y"].tail(14).tolist()
    assert ahead.get_ydata().tolist() == own["forecast"].tolist()
    assert list(ahead.get_xdata()) == own["ds"].tolist()
    band = figure.axes[0].collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == (own["q10"].min(), own["q90"].max())


def test_a_backtest_has_a_line_for_each_model_and_fold():
    settings = {"horizon": 7, "count": 2, "models": ["naive", "mean"], "quantiles": []}
    figure = storecast.plot(
        SALES, storecast.backtest(SALES, **settings)["forecasts"], series=["large"], **settings
    )
    assert len(figure.axes[0].lines) == 5
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["sales", "naive", "mean"]


@pytest.mark.parametrize(
    ("series", "cause"), [(["small"], "No forecast of the series 'small'"), (0, "from 1 to")]
)
def test_a_bad_choice_of_series_is_refused(series, cause):
    with pytest.raises(storecast.InputError, match=cause):
        storecast.plot(SALES, storecast.forecast(SALES, horizon=1, models="naive"), series=series)
