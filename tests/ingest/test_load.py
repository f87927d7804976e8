import shutil
from pathlib import Path

import numpy as np
import pytest

from storecast.ingest.load import load_dataset
from storecast.settings import load_config
from tests.files import CLEAN, HEADER, refusal, text

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_every_problem_is_reported_at_once_with_its_row(tmp_path):
    rows = [f"{row},1" for row in CLEAN] + [
        f"{CLEAN[0]},1",
        "a,never,1,1",
        "c,2024-01-05,x,maybe",
        "c,2204-01-06,1,1",
    ]
    tables = [{"path": "t.csv"}, {"path": "gone.csv"}]
    files = {"t.csv": "store,x\na,1\na,2\n"}
    said = refusal(tmp_path, text(rows, HEADER + ",open"), files, open="open", tables=tables, country="??")
    expected = [
        "row 2 and row 14",
        "row 15 ('never')",
        "row 16 ('x')",
        "row 16 ('maybe')",
        "row 17 ('2204-01-06')",
    ]
    for problem in (*expected, "row 2 and row 3", "gone.csv: no such file", "country", "8 problems"):
        assert problem in said


@pytest.mark.parametrize(
    ("future", "message"),
    [
        ("store,date\nA1,2024-02-16", "no series matches the sales"),
        ("store,date\na,2024-02-17", "is not a Friday"),
        ("store,date\na,2024-02-16\na,2024-02-16", "repeated in row 2 and row 3"),
        ("store,date\na,2104-02-15", "over the limit of 1,100 weeks"),
        ("store,date\na,2023-02-17", "before the first sale"),
        ("date\n2024-02-16", "no column 'store'"),
    ],
)
def test_a_future_that_does_not_fit_the_sales_is_refused(tmp_path, future, message):
    assert message in refusal(tmp_path, CLEAN, {"f.csv": future}, future="f.csv")


def test_a_known_column_needs_a_past(tmp_path):
    said = refusal(tmp_path, CLEAN, {"f.csv": "store,date,x\na,2024-02-16,1"}, future="f.csv", known="x")
    assert "no column 'x', which f.csv has" in said


@pytest.mark.parametrize(
    ("name", "rows", "wanted"),
    [("walmart", 421_570, 115_064), ("rossmann", 1_017_209, 41_088), ("store_item", 913_000, 45_000)],
)
def test_the_examples_read_every_row_of_their_files(tmp_path, real_data, name, rows, wanted):
    shutil.copytree(real_data / name, tmp_path / name, copy_function=shutil.copyfile).chmod(0o755)
    dataset = load_dataset(load_config(shutil.copy(EXAMPLES / f"{name}.toml", tmp_path / name)).data)
    assert (np.isfinite(dataset.sales).sum(), dataset.requested.sum()) == (rows, wanted)


def test_no_keys_is_answered_with_the_setting_for_one_series(tmp_path):
    assert 'constants = { series = "all" }' in refusal(tmp_path, CLEAN, keys=[])
