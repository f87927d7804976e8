import polars as pl
from click.testing import CliRunner

from storecast.cli import main
from tests.files import days, text


def run(*arguments):
    return CliRunner().invoke(main, arguments)


def test_init_then_forecast_continues_the_sales(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    weeks = days("2023-01-06", 38, 7)
    (tmp_path / "s.csv").write_text(text([f"00{n},{day},{100 * n}" for n in (1, 2) for day in weeks[:30]]))
    assert run("init", "s.csv").exit_code == 0
    assert (
        run("forecast", "storecast.toml", "--no-prefect", "--models", "naive", "--workers", "1").exit_code
        == 0
    )
    forecasts = pl.read_parquet(tmp_path / "out/latest/forecasts.parquet").select("store", "date", "forecast")
    assert sorted(forecasts.rows()) == [(f"00{n}", day, 100 * n) for n in (1, 2) for day in weeks[30:]]


def test_init_replaces_a_config_only_when_forced_and_the_sales_never(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sales, config = text([f"a,{day},1" for day in days("2024-01-01", 9)]), tmp_path / "storecast.toml"
    (tmp_path / "s.csv").write_text(sales)
    config.write_text("mine")
    for arguments in (["s.csv"], ["gone.csv", "--force"], ["s.csv", "--force", "-o", "s.csv"]):
        assert run("init", *arguments).exit_code == 2
    assert (config.read_text(), (tmp_path / "s.csv").read_text()) == ("mine", sales)
    assert run("init", "s.csv", "--force").exit_code == 0
    assert 'sales = "s.csv"' in config.read_text()
