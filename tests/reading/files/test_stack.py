from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest

from storecast.numerics import grouped
from storecast.reading.files.stack import Stack
from storecast.reading.labels import read_labels


@pytest.fixture(autouse=True)
def few_rows_are_moved(monkeypatch):
    monkeypatch.setattr(grouped, "PART_ROWS", 1)


@pytest.mark.parametrize(
    "column",
    [
        pl.Series([1, 2, 300, None, -(2**40), 5]),
        pl.Series([1, 200, 3, 4, 70_000, 2**32 - 1], dtype=pl.UInt32),
        pl.Series([1, 2, 3, 4, 5, 2**63], dtype=pl.UInt64),
        pl.Series([0.1, 2, None, 4, 5, 6]),
        pl.Series([date(2024, 1, 1), None] * 3),
        pl.Series([datetime(2024, 1, 1, 5, tzinfo=UTC), None] * 3),
        pl.Series([Decimal("1.25"), None] * 3),
        pl.Series([True, None, False] * 2),
        pl.Series(["a", None, "b"] * 2),
        pl.Series(["a", None, "b"] * 2, dtype=pl.Enum(["b", "a"])),
    ],
)
def test_values_survive_batches_of_any_width_and_a_reading_that_fails(column):
    def failing():
        yield column.reverse().to_frame()
        yield pl.DataFrame({"other": [1]})
        raise OSError

    stack, (first, *others) = Stack(), column.to_frame().iter_slices(2)
    assert stack.add([first]) == 2
    with pytest.raises(OSError):
        stack.add(failing())
    assert stack.add(others) == 4
    (frame,) = stack.frames()
    assert frame.to_series().to_list() == column.to_list()


@pytest.mark.parametrize(("count", "size"), [(255, 1), (256, 2), (65_535, 2), (65_536, 4)])
def test_text_takes_as_few_bytes_as_its_values_need(count, size):
    words = pl.int_range(count, eager=True).cast(pl.String).extend_constant(None, 1)
    stack = Stack()
    stack.add(words.cast(pl.Categorical(pl.Categories.random())).to_frame().iter_slices(count // 3))
    labels = read_labels(stack.frames()[0].to_series())
    assert labels.spellings.itemsize == size
    assert labels.names.gather(labels.codes).to_list() == words.fill_null("").to_list()
