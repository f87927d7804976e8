import numpy as np
import pytest

from storecast.engine.request import forecast_request
from storecast.panel.dataset import Column
from storecast.shards.upper import upper_level
from tests.synthetic import forecast_tables, make_config, make_dataset

STORES, ITEMS, DAYS, H = 3, 40, 150, 7
COUNT = STORES * ITEMS
# Each store has a week of its own, which a slow seller's few sales hardly show.
WEEKS = np.repeat(1 + 0.6 * np.sin(2 * np.pi * np.arange(DAYS + H) / 7 + 2 * np.c_[:STORES]), ITEMS, axis=0)


def chain(**fields):
    rng = np.random.default_rng(0)
    price = np.where(rng.random((COUNT, DAYS + H)) < 0.1, 0.8, 1).astype(np.float32)
    price[:, DAYS:] = 1
    sales = rng.poisson(0.6 * WEEKS / price**2)[:, :DAYS].astype(float)
    sales[0, 40:] = 0
    sales[0, :40] += 3
    fields = {"known": {"price": Column(price)}, "price": "price", "group": None} | fields
    return make_dataset("daily", STORES, ITEMS, sales=sales, **fields)


def config(**settings):
    return make_config(["auto"], H, quantiles=[], **settings)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fits")

    def forecast(dataset, reconcile=True):
        table = forecast_tables(dataset, config(reconcile=reconcile), folder)["forecasts"]
        return table["forecast"].to_numpy().reshape(COUNT, H)

    return forecast


def test_the_stores_totals_come_closer_to_the_truth_and_an_ended_line_stays_0(run):
    def error(forecast):
        missed = forecast - 0.6 * WEEKS[:, DAYS:] * (np.arange(COUNT) > 0)[:, None]
        return np.abs(missed.reshape(STORES, ITEMS, H).sum(axis=1)).mean()

    assert error(run(chain())) < 0.9 * error(run(chain(), reconcile=False))
    assert not run(chain())[0].any()


def test_a_plan_has_the_effect_that_it_has_without_reconciliation(run):
    planned = chain()
    planned.known["price"].values[1:ITEMS:2, DAYS:] = 0.8
    effect, alone = (run(planned, each)[1:] / run(chain(), each)[1:] for each in (True, False))
    assert effect == pytest.approx(alone)
    assert effect[0].mean() > 1.1
    assert (effect[ITEMS:] == 1).all()


def test_a_sum_with_holes_in_its_history_corrects_nothing(run):
    unknown = np.zeros((COUNT, DAYS), bool)
    unknown[:10, -40:] = True
    dataset = chain(unknown=unknown)
    same = np.isclose(run(dataset), run(dataset, reconcile=False)).all(axis=1)
    assert same[:ITEMS].all()
    assert not same[ITEMS:].any()


def test_by_default_only_the_means_of_a_large_chain_are_reconciled():
    large = make_dataset(stores=20, departments=50, length=30)
    assert upper_level(forecast_request(config(), large)) == ("store",)
    assert upper_level(forecast_request(config(metric="wape"), large)) == ()
    assert upper_level(forecast_request(config(), large.take(np.arange(500)))) == ()
