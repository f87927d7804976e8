import tomllib

import numpy as np
import pytest

from storecast.errors import InputError
from storecast.ingest.load import load_dataset
from storecast.settings import load_config
from storecast.starter.draft import draft_config
from tests.chain import weekly_sales
from tests.databases import PASSWORD
from tests.files import days, text

RNG = np.random.default_rng(0)
DAYS = days("2024-01-01", 42)
TWICE = {"date": np.repeat(DAYS, 2), "shop": ["a", "b"] * 42}
SOLD = RNG.poisson(20, 84)
NOT_SALES = {
    "c1": np.arange(84),
    "c2": 88_000_000_000 + RNG.permutation(84) * 977,
    "c3": RNG.permutation(84) + 1,
    "c4": RNG.normal(2, 5, 84).round(1),
    "c5": RNG.integers(0, 2, 84),
    "avg_temperature": RNG.uniform(10, 30, 84).round(1),
    "SalesOrderNumber": RNG.integers(1, 9999, 84),
    "RPrice": RNG.uniform(1, 3, 84).round(2),
}


def draft(folder, columns):
    rows = [",".join(map(str, row)) for row in zip(*columns.values(), strict=False)]
    (folder / "s.csv").write_text(text(rows, ",".join(columns)))
    starter = draft_config(str(folder / "s.csv"), folder / "c.toml")
    return tomllib.loads(starter.text)["data"], starter


@pytest.mark.parametrize("name", ["RQty", "Pquantity", "num_orders", "transaction_qty", "x"])
def test_no_id_flag_or_weather_is_taken_for_the_target(tmp_path, name):
    data, starter = draft(tmp_path, TWICE | NOT_SALES | {name: SOLD})
    assert (data["target"], data["keys"], starter.todo) == (name, ["shop"], ())
    assert '# price = "RPrice"' in starter.text


@pytest.mark.parametrize("more", [{}, {"x": SOLD, "z": SOLD[::-1]}])
def test_without_one_likely_target_it_asks(tmp_path, more):
    data, starter = draft(tmp_path, TWICE | NOT_SALES | more)
    assert "target" not in data
    assert "Fill in the column to forecast" in starter.todo[-1]


def test_a_column_a_product_leaves_out_weather_flags_and_the_total(tmp_path):
    products = {"Roses": SOLD, "Moss": SOLD[42:], "Total": SOLD[:42] + SOLD[42:]}
    data, starter = draft(
        tmp_path, {"Day": DAYS} | products | {n: NOT_SALES[n] for n in ("c4", "c5", "avg_temperature")}
    )
    assert (data["series_columns"], starter.todo) == (["Roses", "Moss"], ())


@pytest.mark.parametrize(("unit", "frequency"), [("Month", "monthly"), ("Week", "weekly")])
def test_a_year_beside_a_month_or_week_is_the_date(tmp_path, unit, frequency):
    columns = {"Year": [2023] * 24, unit: np.repeat(range(1, 13), 2), "Brand": "ab" * 12, "Qty": SOLD}
    data, _ = draft(tmp_path, columns)
    assert data["date_parts"] == {"year": "Year", unit.lower(): unit}
    assert (data["keys"], data["frequency"]) == (["Brand"], frequency)


def test_for_numbered_periods_it_asks_only_for_the_first_date(tmp_path):
    columns = {"rid": NOT_SALES["c2"], "week": np.repeat(range(1, 43), 2), "dish": [11, 12] * 42, "n": SOLD}
    data, starter = draft(tmp_path, columns)
    assert (data["keys"], data["date"], data["target"]) == (["dish"], "week", "n")
    assert [line.split(":")[0] for line in starter.todo] == ["period_one"]


def test_a_database_is_drafted_without_its_password(tmp_path, warehouse, monkeypatch):
    warehouse.put("sales", weekly_sales())
    source = warehouse.url if warehouse.kind == "postgresql" else warehouse.target
    starter = draft_config(source, tmp_path / "c.toml")
    assert "s3cr" not in starter.text
    monkeypatch.setenv("DB_PASSWORD", PASSWORD)
    (tmp_path / "c.toml").write_text(starter.text)
    assert load_dataset(load_config(tmp_path / "c.toml").data).sales.shape == (8, 70)
    warehouse.put("other", weekly_sales())
    with pytest.raises(InputError, match=r"--table or --query. The tables are .*'other', 'sales'"):
        draft_config(source, tmp_path / "c.toml")
    assert not draft_config(source, tmp_path / "c.toml", query="SELECT * FROM other").todo
