from datetime import date

import numpy as np
import pytest

from storecast.engine.request import forecast_request
from storecast.errors import InputError
from storecast.evaluation.folds import backtest_request
from storecast.panel.dataset import Column
from tests.synthetic import forecast_tables, make_config, make_dataset


def test_the_future_files_rows_are_the_rows_wanted_whatever_the_horizon(tmp_path):
    requested = np.zeros((6, 145), bool)
    requested[1, [131, 144]] = True
    dataset = make_dataset(requested=requested)
    config = make_config(horizon=2)
    config = config.model_copy(update={"data": config.data.model_copy(update={"future_rows": "listed"})})
    table = forecast_tables(dataset, config, tmp_path)["forecasts"]
    assert table.select("dept", "date").rows() == [
        ("d01", day) for day in dataset.periods.dates(np.array([131, 144])).tolist()
    ]
    earlier = forecast_tables(dataset, make_config(horizon=2), tmp_path, dataset.periods.last_day(100))
    assert len(earlier["forecasts"]) == 12


def test_a_known_column_with_no_future_is_an_error_unless_it_never_changes():
    price = np.ones((6, 130), np.float32)
    assert (
        forecast_request(make_config(), make_dataset(known={"price": Column(price)})).windows[0].horizon == 6
    )
    price[0, 5] = 2
    with pytest.raises(InputError, match="no values of price from 2022-06-29 to 2022-08-03"):
        forecast_request(make_config(), make_dataset(known={"price": Column(price)}))


@pytest.mark.parametrize("as_of", [date(2019, 1, 1), date(2204, 1, 1)])
def test_an_as_of_date_far_outside_the_data_is_refused(as_of):
    with pytest.raises(InputError, match="the sales run from 2020-01-01 to 2022-06-28"):
        forecast_request(make_config(), make_dataset(), as_of)


@pytest.mark.parametrize(
    ("fold", "cause"),
    [
        (("2019-01-01", "2020-03-01"), "no history"),
        (("2023-01-01", "2023-03-01"), "after the data ends"),
        (("2021-01-01", "2021-01-02"), "holds no weekly date"),
        (("2021-01-01", "2204-01-01"), "past the limit"),
    ],
)
def test_an_impossible_fold_is_refused_with_its_cause(fold, cause):
    with pytest.raises(InputError, match=cause):
        backtest_request(make_config(tables={"backtest": {"folds": [fold]}}), make_dataset())
