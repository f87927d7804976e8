import re
import zipfile
from datetime import date

import polars as pl
import pytest
from click.testing import CliRunner
from polars.testing import assert_frame_equal

from benchmarks.measure import ROOT
from storecast.cli import main
from storecast.numerics import packed
from tests.chain import LAST, WEEK, Chain, weekly_sales

IDS = {"001": "007", "002": "=1+1", "003": "{=2*3}", "004": "Köln", "005": "-5", "006": "@SUM(A1)"}


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    sales = weekly_sales(stores=6).with_columns(pl.col("store").replace_strict(IDS))
    chain = Chain.at(tmp_path_factory.mktemp("export"), sales)
    chain.run("forecast")
    chain.run("backtest")
    return chain


def test_a_workbook_has_text_ids_real_dates_and_no_formula(chain, tmp_path):
    chain.run("export", "forecasts", tmp_path / "plan.xlsx")
    assert_frame_equal(
        pl.read_excel(
            tmp_path / "plan.xlsx", schema_overrides={"fallback": pl.String}, drop_empty_cols=False
        ),
        chain.table(),
    )
    assert b"<f" not in zipfile.ZipFile(tmp_path / "plan.xlsx").read("xl/worksheets/sheet1.xml")


def test_a_csv_disarms_formulas_and_keeps_every_other_id(chain, tmp_path):
    chain.run("export", "forecasts", tmp_path / "plan.csv")
    stores = pl.read_csv(tmp_path / "plan.csv", infer_schema=False)["store"]
    assert set(stores) == {"007", "'=1+1", "{=2*3}", "Köln", "-5", "'@SUM(A1)"}
    assert (tmp_path / "plan.csv").read_text().startswith('\ufeff"store"')


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_table_of_many_batches_is_exported_as_one(chain, tmp_path, monkeypatch, kind):
    whole, batched = tmp_path / f"whole.{kind}", tmp_path / f"batched.{kind}"
    chain.run("export", "forecasts", whole)
    monkeypatch.setattr(packed, "PART_CELLS", 100)
    assert "48 rows" in chain.run("export", "forecasts", batched)
    if kind == "csv":
        assert batched.read_bytes() == whole.read_bytes()
    else:
        assert_frame_equal(pl.read_excel(batched), pl.read_excel(whole))


def test_a_raw_csv_reads_back_as_the_table(chain, tmp_path):
    chain.run("export", "backtest/forecasts", tmp_path / "all.csv", "--raw")
    table = chain.table("backtest/forecasts")
    assert_frame_equal(pl.read_csv(tmp_path / "all.csv", schema=table.schema), table)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_every_table_of_both_runs_can_be_exported(chain, tmp_path, suffix):
    names = [
        f"{link}/{file.stem}"
        for link in ("latest", "backtest")
        for file in (chain.out / link).glob("*.parquet")
    ]
    assert len(names) > 12
    for name in names:
        assert f"{len(chain.table(name)):,} rows" in chain.run("export", name, tmp_path / f"{name}.{suffix}")


def test_a_table_is_found_by_its_bare_name_or_in_a_named_run(chain, tmp_path):
    chain.run("export", "leaderboard", tmp_path / "board.csv")
    assert set(pl.read_csv(tmp_path / "board.csv")["model"]) == {"linear", "naive"}
    assert "48 rows" in chain.run("export", f"{chain.target()}/forecasts", tmp_path / "run.csv")


def test_an_existing_file_is_replaced_only_by_force(chain, tmp_path):
    (file := tmp_path / "sales.csv").write_text("mine")
    assert "--force" in chain.run("export", "forecasts", file, status=2)
    assert file.read_text() == "mine"
    chain.run("export", "forecasts", file, "--force")
    assert [each.name for each in tmp_path.iterdir()] == ["sales.csv"]
    assert len(pl.read_csv(file)) == 48


@pytest.mark.parametrize(
    ("table", "file", "message"),
    [
        ("forcasts", "a.csv", "latest/forecasts"),
        ("forecasts", "a.xls", ".csv or .xlsx"),
        ("forecasts", "a.xlsx", "a sheet holds 10"),
        ("submission", "a.csv", "[data] future"),
    ],
)
def test_a_bad_request_is_refused_and_writes_nothing(chain, tmp_path, monkeypatch, table, file, message):
    monkeypatch.setattr("storecast.output.export.spreadsheet.XLSX_ROWS", 10)
    assert message in chain.run("export", table, tmp_path / file, status=2)
    assert not list(tmp_path.iterdir())


def test_a_submission_follows_the_future_file_and_refuses_rows_that_were_not_forecast(tmp_path):
    chain, day = Chain.at(tmp_path), LAST + WEEK
    chain.config.write_text(chain.config.read_text().replace("[data]", '[data]\nfuture = "test.csv"'))
    (tmp_path / "test.csv").write_text(
        f"ID;store;dept;week\n09;002;toys;{day:%d.%m.%Y}\n01;001;food;{day + 2 * WEEK:%d.%m.%Y}\n"
    )
    chain.run("forecast")
    chain.run("export", "submission", tmp_path / "mine.csv")
    written = pl.read_csv(tmp_path / "mine.csv", schema={"id": pl.String, "sales": pl.Float64})
    assert written["id"].to_list() == ["09", "01"]
    assert written["sales"].to_list() == chain.table()["forecast"].reverse().to_list()
    (tmp_path / "test.csv").write_text(f"id,store,dept,week\n1,001,food,{date(2030, 1, 6)}\n")
    assert "2030-01-06" in chain.run("export", "submission", tmp_path / "late.csv", status=2)


@pytest.mark.parametrize("name", ["walmart", "rossmann", "store_item"])
def test_an_example_config_gives_the_header_and_ids_of_kaggles_sample(name, real_data, tmp_path):
    for file in (real_data / name).iterdir():
        (tmp_path / file.name).symlink_to(file)
    config = tmp_path / "storecast.toml"
    example = (ROOT / "examples" / f"{name}.toml").read_text()
    config.write_text(
        re.sub(r"models = .*", 'models = "seasonal_naive"', example) + "[report]\nenabled = false\n"
    )
    for arguments in (
        ["forecast", str(config), "--no-prefect"],
        ["export", str(config), "submission", str(tmp_path / "mine.csv")],
    ):
        result = CliRunner().invoke(main, arguments)
        assert result.exit_code == 0, result.output
    mine, sample = (pl.read_csv(file) for file in (tmp_path / "mine.csv", *tmp_path.glob("sample*")))
    assert mine.columns == sample.columns
    assert mine.to_series(0).equals(sample.to_series(0))
    assert mine.to_series(1).is_finite().all()
