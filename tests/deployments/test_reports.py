import io
import shutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from starlette.testclient import TestClient

from storecast.deployments.reports import reports_app
from tests.chain import LAST, WEEK, Chain

AUTH = ("admin", "pässword: two")


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    chain = Chain.at(tmp_path_factory.mktemp("reports") / "north")
    chain.run("forecast", "--as-of", LAST - WEEK)
    chain.run("backtest")
    return chain


@pytest.fixture
def client(chain):
    client = TestClient(reports_app([chain.config, chain.folder / "unwritten.toml"], ":".join(AUTH)))
    client.auth = AUTH
    return client


@pytest.mark.parametrize("link", ["latest", "backtest"])
def test_every_table_is_listed_and_comes_whole_in_each_format(chain, client, link):
    listing = client.get(f"/reports/north/{link}/").text
    for file in (chain.out / link).glob("*.parquet"):
        address, table = f"/reports/north/{link}/{file.stem}", pl.read_parquet(file)
        assert f'href="./{file.stem}.xlsx"' in listing
        assert client.get(f"{address}.parquet").content == file.read_bytes()
        for kind, read in (("csv", pl.read_csv), ("xlsx", pl.read_excel)):
            got = read(io.BytesIO(client.get(f"{address}.{kind}").content), raise_if_empty=False)
            assert got.shape == table.shape or table.is_empty()


def test_latest_follows_the_published_run(chain, client):
    def served():
        return pl.read_parquet(client.get("/reports/north/latest/forecasts.parquet").content)

    earlier = served()
    chain.run("forecast")
    assert_frame_equal(served(), chain.table())
    assert all(run in client.get("/reports/north/").text for run in chain.runs())
    chain.run("rollback")
    assert_frame_equal(served(), earlier)
    assert client.get("/reports/north/latest/report.html").headers["cache-control"] == "no-store"


def test_nothing_outside_the_runs_is_served(chain, client, tmp_path):
    (chain.out / "latest/linked.parquet").symlink_to(chain.folder / "sales.csv")
    (chain.out / "latest/notes.txt").write_text("Not a run's own.")
    shutil.copytree(chain.out / "backtest", tmp_path / "elsewhere")
    (chain.out / "runs/linked").symlink_to(tmp_path / "elsewhere")
    try:
        for path in (
            "latest/linked.parquet",
            "latest/linked.csv",
            "latest/notes.txt",
            "linked/report.html",
            "work/",
            "%2e%2e/published.txt",
            "latest/..%2f..%2f..%2fsales.csv",
            "latest/%00",
        ):
            assert client.get(f"/reports/north/{path}").status_code == 404, path
    finally:
        (chain.out / "runs/linked").unlink()
        (chain.out / "latest/linked.parquet").unlink()
    assert client.get("/reports/unwritten/").status_code == 404
    for method in ("POST", "PUT", "DELETE"):
        assert client.request(method, "/reports/north/latest/report.html").status_code == 405


@pytest.mark.parametrize("auth", [None, ("admin", "other"), ("admin", "")])
def test_every_address_needs_the_password(client, auth):
    for path in ("", "north/", "north/latest/", "north/latest/report.html", "south/"):
        assert client.get(f"/reports/{path}", auth=auth).status_code == 401


def test_a_table_too_long_for_a_sheet_points_to_the_csv(client, monkeypatch):
    monkeypatch.setattr("storecast.output.export.spreadsheet.XLSX_ROWS", 10)
    answer = client.get("/reports/north/latest/forecasts.xlsx")
    assert (answer.status_code, answer.text) == (
        422,
        "forecasts has 32 rows, and a sheet holds 10. Export it as .csv.",
    )
