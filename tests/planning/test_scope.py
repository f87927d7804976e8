from datetime import date

import numpy as np
import polars as pl
import pytest

from storecast.config.data import DataConfig
from storecast.errors import InputError
from storecast.ingest.load import load_dataset
from storecast.planning.scope import Scope
from storecast.planning.sheet import read_sheet
from storecast.reading.reader import Reader

CONFIG = DataConfig(sales="sales", keys=("store", "item"), date="day", target="units", attributes=("state",))
SALES = (
    pl.DataFrame({"store": ["001", "002", "003"], "state": ["CA", "CA", "TX"]})
    .join(pl.DataFrame({"item": ["Milk", "Tea"]}), how="cross")
    .join(pl.date_range(date(2024, 1, 7), date(2024, 2, 25), "1w", eager=True).to_frame("day"), how="cross")
    .with_columns(units=5)
)
DATASET = load_dataset(CONFIG, {"sales": SALES})


@pytest.fixture
def scope(tmp_path):
    def read(text):
        (tmp_path / "plan.csv").write_text(text)
        sheet = read_sheet(Reader(), str(tmp_path / "plan.csv"), CONFIG, DATASET, ("start", "end", "change"))
        return Scope.of(sheet, DATASET.hierarchy)

    return read


def cover(scope):
    return scope.cover(
        scope.sheet.shares("change"), scope.sheet.days(), DATASET.periods, range(8, 12)
    ).cells()


def test_the_row_that_names_fewer_series_wins(scope):
    rows = scope("My plan\n\nstate,store,item,change\n,2,tea,30%\n,,,\nCA,,,0.2\n,,,10%\n")
    assert rows.counts.tolist() == [1, 4, 6]
    assert rows.chosen(rows.sheet.shares("change")).tolist() == [0.2, 0.2, 0.2, 0.3, 0.1, 0.1]


def test_a_period_that_is_covered_in_part_counts_in_part(scope):
    rows = scope(
        "store,item,start,end,change\n1,Tea,2024-02-01,2024-03-05,10%\n1,Tea,2024-03-06,2024-03-10,20%\n"
    )
    assert cover(rows).select("series", "period", "row", "share").rows() == [
        (1, 8, 0, 1),
        (1, 9, 0, pytest.approx(2 / 7)),
        (1, 9, 1, pytest.approx(5 / 7)),
    ]


def test_a_month_as_the_end_runs_to_its_last_day(scope):
    days = scope("start,end,change\nFeb 2024,Mar 2024,1%\n").sheet.days()
    assert np.ravel(days).astype("M8[D]").tolist() == [date(2024, 2, 1), date(2024, 3, 31)]


@pytest.mark.parametrize(
    "text", ["store,start,end,change\n", "store,start,end,change\n1,2020-01-01,2020-01-09,5%\n"]
)
def test_an_empty_or_old_file_covers_nothing(scope, text):
    assert cover(scope(text)).is_empty()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("store,change\n1,10%\n001,20%\n", r"row 2 \(store '1', change '10%'\) and row 3 .* disagree"),
        ("item,change\nMlk,10%\n", r"row 2 \(item 'Mlk'.* nearest is 'Milk'"),
        ("state,store,change\nTX,1,10%\n", "no series has them all"),
        ("item,change\nMilk,20\n", "change is not a share in row 2"),
        ("item,change\nMilk,#N/A\n", "change is not a number in row 2"),
        ("stor,change\n1,10%\n", "Did you mean 'store'"),
        ("category,change\nDairy,10%\n", "'category' is not known"),
        ("start,end,change\n03/04/2024,05/04/2024,10%\n", "day first or month first"),
        ("start,end,change\n2024-03-09,2024-03-01,10%\n", "end is before start"),
        ("start,end,change\nsoon,2024-03-01,10%\n", "start is not a date"),
    ],
)
def test_a_bad_row_is_shown(scope, text, message):
    with pytest.raises(InputError, match=message):
        cover(scope(text))
