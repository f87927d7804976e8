"""Which series share a shard. It depends on the data and the models, never on the number of workers."""

from math import ceil

import numpy as np

from storecast.engine.plan import learners, lots, split
from storecast.engine.request import Request
from storecast.errors import InputError
from storecast.numerics.arrays import Array, dense_codes
from storecast.numerics.packed import row_ranges
from storecast.panel.dataset import Dataset

_MOST_TOGETHER = 500_000_000
"""Cells. One process needs some 30 GB for as many."""


def shard_rows(request: Request) -> list[Array]:
    """The sorted positions of each shard's series.

    Models learn most from a product's sales in other stores, so a group stays whole where it can, and a product
    does otherwise. Groups are dealt out in a scattered order, which makes each shard a fair sample of them.
    """
    dataset, window = request.dataset, max(request.windows)
    every, most = np.arange(len(dataset.keys)), max(1, request.config.run.shard_size // window.width)
    if len(every) <= most:
        return [every]
    # A series with no history costs little, and needs others beside it to be forecast from.
    begun = _begun(dataset, window.history)
    order, units = _units(request, begun, most)
    if (cells := int(np.bincount(units, begun).max()) * window.width) > _MOST_TOGETHER:
        raise InputError(
            f"A model must see {cells:,} series-periods at once, and the limit is {_MOST_TOGETHER:,}. "
            "Use one that is fitted by series or by shard, such as auto, or choose a finer [data] group."
        )
    shard = np.zeros(len(every), int)
    count = ceil(begun.sum() / most)
    for number, rows in enumerate(split(order, units[order], count, begun[order])):
        shard[rows] = number
    if dataset.life is not None:
        shard = shard[_first_lenders(dataset.life.lender)]
    order = np.argsort(shard, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(shard[order])) + 1)


def _begun(dataset: Dataset, history: int) -> Array:
    parts = row_ranges(*dataset.sales.shape)
    return np.concatenate([~np.isnan(dataset.sales[rows, :history]).all(axis=1) for rows in parts])


def _units(request: Request, begun: Array, most: int) -> tuple[Array, Array]:
    """The series in the order of dealing, and [series] rising codes for those that are not to be parted."""
    hierarchy, frequency = request.dataset.hierarchy, request.dataset.periods.frequency
    needs = {part.partition for model in request.models.values() for part, _ in learners(model, frequency)}
    products = [key for key in hierarchy.key_names if key != hierarchy.store]
    places, parted = [np.zeros(len(begun), int)], np.full(len(begun), "all" not in needs)
    for names in ([hierarchy.group], [hierarchy.group, *products], hierarchy.key_names):
        labels, codes = hierarchy.by(*dict.fromkeys(names))
        places.append(parted * (lots(labels)[codes] if labels.width else 0))
        parted = parted & (np.bincount(codes, begun)[codes] > most / 2) & ("group" not in needs)
    order = np.lexsort(places[::-1])
    units = np.zeros(len(order), int)
    units[order[1:]] = np.cumsum(np.diff(np.array(places)[:, order]).any(axis=0))
    return order, dense_codes(units)


def _first_lenders(lender: Array) -> Array:
    """[series] the one at the end of its line of lenders, which is itself if it borrows from none."""
    first = np.where(lender < 0, np.arange(len(lender)), lender)
    for _ in range(len(lender).bit_length()):
        first = first[first]
    return first
