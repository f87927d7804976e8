"""Small sales files, and reading them."""

from datetime import date, timedelta

import numpy as np
import pytest

from storecast.errors import InputError
from storecast.ingest.load import load_dataset
from storecast.settings import parse_config

HEADER = "store,date,sales"
FRIDAYS = [date(2024, 1, 5) + timedelta(weeks=week) for week in range(6)]
CLEAN = [
    f"{store},{day},{base + week}"
    for store, base in (("a", 10), ("b", 20))
    for week, day in enumerate(FRIDAYS)
]
SALES = [[10, 11, 12, 13, 14, 15], [20, 21, 22, 23, 24, 25]]


def text(rows, header=HEADER):
    return "\n".join([header, *rows]) + "\n"


def days(first, count, step=1):
    return [date.fromisoformat(first) + timedelta(step * index) for index in range(count)]


def load(folder, content=None, files=None, frames=None, **data):
    """`content` is sales.csv, as text, bytes or rows under HEADER; `files` has the others by name."""
    for name, body in {"sales.csv": content, **(files or {})}.items():
        body = text(body) if isinstance(body, list) else body
        if body is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(body.encode() if isinstance(body, str) else body)
    data = {"sales": "sales.csv", "keys": ["store"], "date": "date", "target": "sales", **data}
    config = parse_config({"data": data, "forecast": {"horizon": 2, "models": ["naive"]}}, folder)
    return load_dataset(config.data, frames)


def refusal(folder, content=None, files=None, **data):
    with pytest.raises(InputError) as caught:
        load(folder, content, files, **data)
    return str(caught.value)


def dates(dataset, count=None):
    return dataset.periods.dates(np.arange(count or dataset.length)).tolist()


def same(matrix, expected):
    np.testing.assert_array_equal(matrix, np.array(expected, matrix.dtype), strict=True)


def assert_clean(dataset):
    same(dataset.sales, SALES)
    assert dataset.keys.rows() == [("a",), ("b",)]
    assert dates(dataset) == FRIDAYS
