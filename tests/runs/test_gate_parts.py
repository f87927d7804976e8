"""A chain that comes in many parts gets the verdicts, words and records of one that comes whole."""

from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from storecast.combine.tables import cell_labels
from storecast.config.service import GateConfig
from storecast.evaluation.track_record import track_record
from storecast.numerics import packed
from storecast.output.folder import OutputFolder
from storecast.output.published import Published
from storecast.panel.dataset import Column
from storecast.runs.gate.data import data_checks, planned_values
from storecast.runs.gate.forecast import rows_check, total_check
from storecast.runs.gate.history import same_history
from tests.synthetic import make_config, make_dataset, make_window

GATE = GateConfig()
LENGTH, HORIZON = 140, 7


@contextmanager
def in_parts(dataset):
    def pack(matrix):
        return packed.built(*matrix.shape, lambda rows: matrix[rows])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packed, "PART_CELLS", 13 * LENGTH)
        patch.setattr(
            packed.Packed, "__array__", lambda *_, **__: pytest.fail("The whole chain was unpacked.")
        )
        known = {name: Column(pack(each.values)) for name, each in dataset.known.items()}
        yield replace(dataset, sales=pack(dataset.sales), open=pack(dataset.open), known=known)


def daily_chain():
    rng = np.random.default_rng(0)
    sales = rng.poisson(30, (48, LENGTH)).astype(float)
    sales[rng.random(sales.shape) < 0.05] = np.nan
    price, discount = rng.uniform(2, 3, (2, 48, LENGTH + HORIZON)).astype(np.float32)
    discount[-5:, ::2] = 0  # Only the last part shows that it is no price.
    known = {"price": Column(price), "discount": Column(discount)}
    is_open = (rng.random(sales.shape) > 0.02).astype(np.float32)
    return make_dataset("daily", 8, 6, sales=sales, known=known, open=is_open, absent="zero")


def history_of(dataset, length):
    cells = np.nonzero(~np.isnan(dataset.sales[:, :length]))
    return cell_labels(dataset, *cells).with_columns(sales=dataset.sales[cells])


def forecast_of(dataset, history, factor=1.0):
    series, leads = np.nonzero(np.ones((len(dataset.keys), HORIZON)))
    amounts = (25.0 + leads + series % 5) * np.broadcast_to(factor, len(dataset.keys))[series]
    labels = cell_labels(dataset, series, history + leads)
    return labels.with_columns(model=pl.lit("mean"), forecast=amounts, q10=amounts - 5, q90=amounts + 5)


def all_checks(dataset, seen, forecasts, previous):
    return [
        *data_checks(dataset, LENGTH, GATE),
        planned_values(dataset, make_window(dataset, HORIZON, LENGTH)),
        same_history(dataset, LENGTH, seen.lazy(), True, GATE),
        total_check(dataset, LENGTH, forecasts.lazy(), previous.lazy(), GATE),
        rows_check(forecasts.lazy(), previous.lazy(), dataset, 1),
    ]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("none", "The sales agree"),
        ("halved", "looks half loaded"),
        ("store", "looks too high"),
        ("twice", "store s004 is a multiple of 2"),
        ("feed", "No rows came from store s002"),
        ("price", "price is 90 for store 's003', dept 'd02' on 2020-05-23, where"),
        ("restated", "dept d01 now sold"),
        ("gone", "store s007 now sold 0"),
        ("forecast", "store s002 is 0.09 times"),
    ],
)
def test_the_gate_says_the_same_of_a_chain_in_parts(fault, words):
    dataset = daily_chain()
    seen, previous, factor = history_of(dataset, LENGTH - 3), forecast_of(dataset, LENGTH - 3), np.ones(48)
    changes = {
        "halved": (dataset.sales[:, -1], 0.4),
        "store": (dataset.sales[12:18, -7:], 11),
        "twice": (dataset.sales[24:30, -7:], 2),
        "feed": (dataset.sales[12:18, -2:], np.nan),
        "restated": (dataset.sales[1::6, :100], 7),
        "forecast": (factor[12:18], 0.1),
    }
    cells, times = changes.get(fault, (factor, 1))
    cells *= times
    if fault == "price":
        dataset.known["price"].values[20:, LENGTH + 3 :] = 90
    if fault == "gone":
        dataset, factor = dataset.take(np.arange(42)), 1
    tables = seen, forecast_of(dataset, LENGTH, factor), previous
    whole = all_checks(dataset, *tables)
    assert words in " ".join(check.detail for check in whole)
    assert all(check.passed for check in whole) == (fault in ("none", "feed"))
    with in_parts(dataset) as large:
        assert all_checks(large, *tables) == whole


def record(dataset, folder, histories):
    published = Published(OutputFolder(folder), {})
    published.runs = {
        folder / str(history): SimpleNamespace(as_of=dataset.periods.last_day(history))
        for history in histories
    }
    window, config = make_window(dataset, HORIZON, LENGTH), make_config(quantiles=[0.1, 0.9])
    return track_record(
        SimpleNamespace(dataset=dataset, windows=[window], config=config), published
    ), published


def save(dataset, folder, history):
    (run := folder / str(history)).mkdir()
    rows = forecast_of(dataset, history).with_columns(statistical=pl.col("forecast") * 2)
    rows.sample(fraction=1, shuffle=True, seed=0).write_parquet(run / "forecasts.parquet")
    forecast_of(dataset, history, 0.5).write_parquet(run / "baseline.parquet")
    changed = rows.gather_every(9).with_columns(reason="dept", who=pl.lit(None, pl.String))
    changed.write_parquet(run / "overrides.parquet")


def test_the_records_of_a_chain_in_parts_are_those_of_the_whole(tmp_path):
    dataset, histories = daily_chain(), (120, 130, 137)
    for history in histories:
        save(dataset, tmp_path, history)
    whole, _ = record(dataset, tmp_path, histories)
    with in_parts(dataset) as large:
        parted, _ = record(large, tmp_path, histories)
    for name, table in whole.items():
        assert len(table)
        assert_frame_equal(parted[name], table)


def test_damage_that_shows_only_on_reading_leaves_that_run_out_of_the_record(tmp_path):
    dataset = daily_chain()
    for history in (120, 130):
        save(dataset, tmp_path, history)
    expected, _ = record(dataset, tmp_path, [120])
    file = tmp_path / "130/baseline.parquet"
    pl.read_parquet(file).write_parquet(file, row_group_size=100)
    content = bytearray(file.read_bytes())
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    content[footer // 2 : footer] = bytes(footer - footer // 2)
    file.write_bytes(content)
    assert len(pl.scan_parquet(file).head(10).collect()) == 10
    with in_parts(dataset) as large:
        found, published = record(large, tmp_path, [120, 130])
    assert published.damaged == [file]
    assert_frame_equal(found["track_record"], expected["track_record"])
