from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storecast.engine.request import forecast_request
from storecast.errors import InputError
from storecast.models.baselines.naive import Naive
from storecast.shards import split
from storecast.shards.split import shard_rows
from tests.synthetic import make_config, make_dataset

LENGTH, HORIZON = 30, 6


def request(dataset, series, model="naive"):
    config = make_config([model], HORIZON, {"run": {"shard_size": series * (LENGTH + HORIZON)}})
    return forecast_request(config, dataset)


def shards_of(column, dataset, shards):
    return [set(dataset.keys[column].gather(rows)) for rows in shards]


@given(st.integers(1, 12), st.integers(1, 12), st.integers(3, 40), st.sampled_from(["dept", "store", None]))
def test_every_series_is_in_one_shard_of_about_the_size_asked(stores, departments, most, group):
    dataset = make_dataset(stores=stores, departments=departments, length=LENGTH)
    dataset = replace(dataset, hierarchy=replace(dataset.hierarchy, group=group))
    shards = shard_rows(request(dataset, most))
    assert sorted(np.concatenate(shards)) == list(range(stores * departments))
    assert all(0 < len(rows) <= 1.5 * most + 1 and (np.diff(rows) > 0).all() for rows in shards)


def test_a_group_stays_whole_if_it_fits_or_if_a_model_needs_it_so():
    dataset = make_dataset(stores=10, departments=6, length=LENGTH)

    def parted(most, model):
        return sum(map(len, shards_of("dept", dataset, shard_rows(request(dataset, most, model))))) > 6

    assert (parted(20, "naive"), parted(5, "naive"), parted(5, "svd_linear")) == (False, True, False)


def test_series_that_begin_later_move_no_other():
    dataset = make_dataset(stores=6, departments=10, length=LENGTH)
    old = np.flatnonzero(dataset.keys["dept"] < "d06")
    dataset.sales[np.setdiff1d(np.arange(60), old)] = np.nan
    with_new = [np.intersect1d(rows, old).tolist() for rows in shard_rows(request(dataset, 12))]
    assert with_new == [old[rows].tolist() for rows in shard_rows(request(dataset.take(old), 12))]


class OfAll(Naive):
    @property
    def partition(self):
        return "all"


def test_a_model_of_all_series_gets_them_all_or_a_refusal(monkeypatch):
    asked = replace(request(make_dataset(stores=9, length=LENGTH), 4), models={"mine": OfAll()})
    assert len(shard_rows(asked)) == 1
    monkeypatch.setattr(split, "_MOST_TOGETHER", 100)
    with pytest.raises(InputError, match="must see 648 series-periods at once"):
        shard_rows(asked)
