import numpy as np
import pytest

from storecast.panel.cleaning import clean
from storecast.panel.dataset import Column
from storecast.panel.periods import FREQUENCIES
from tests.synthetic import backtest_tables, make_config, make_dataset, make_panel


@pytest.mark.parametrize("frequency", FREQUENCIES)
@pytest.mark.parametrize("seed", range(3))
def test_an_ordinary_chain_with_rare_large_promotions_is_left_as_it_is(frequency, seed):
    dataset = make_dataset(
        frequency, seed=seed, length={"daily": 1100, "weekly": 160, "monthly": 48}[frequency]
    )
    rush = np.zeros(dataset.sales.shape, np.float32)
    rush[:, dataset.length // 2 :][:, : dataset.periods.span(21)] = 1
    dataset.sales[rush > 0] *= 4
    dataset.known["rush"] = Column(rush)
    assert not clean(make_panel(dataset)).causes.any()


def test_any_model_may_ask_for_it_and_is_scored_on_the_sales_as_they_were(tmp_path):
    dataset = make_dataset()
    dataset.sales[0, [-7, -2]] *= 20
    tables = {"models": {"tidy": {"type": "naive", "clean": True}}, "backtest": {"count": 1}}
    table = backtest_tables(dataset, make_config(["naive", "tidy"], 6, tables), tmp_path)["forecasts"]
    plain, tidy = (table.filter(model=name, store="s000", dept="d00") for name in ("naive", "tidy"))
    assert plain["forecast"][0] == dataset.sales[0, -7]
    assert tidy["forecast"][0] < 0.1 * plain["forecast"][0]
    assert tidy["actual"].to_list() == dataset.sales[0, -6:].tolist()
