import re
import zipfile

import fastexcel
import numpy as np
import polars as pl
import pytest

from tests.chain import Chain, weekly_sales

IDS = {"001": "007", "002": "=1+1", "003": "10", "004": "9"}
LONG = "a name that is too long/for any sheet"


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    sales = weekly_sales().with_columns(pl.col("store").replace_strict(IDS), pl.col("dept").alias(LONG))
    by = f'[totals]\nby = [["store"], ["store", "dept"], ["{LONG}"], ["{LONG}", "store"]]\ncalendar = "fiscal.csv"'
    chain = Chain.at(tmp_path_factory.mktemp("plan"), sales, by)
    chain.config.write_text(
        chain.config.read_text().replace("[forecast]", f'attributes = ["{LONG}"]\n[forecast]')
    )
    (chain.folder / "fiscal.csv").write_text(
        "Name,Start,End\n=P1,2024-07-01,2024-07-10\nP2,2024-07-11,2024-08-10\n"
    )
    chain.run("forecast")
    return chain


def test_the_workbook_has_a_sheet_a_level_whose_totals_agree(chain, tmp_path):
    chain.run("export", "plan", file := tmp_path / "plan.xlsx")
    book = fastexcel.read_excel(file)
    assert book.sheet_names[:3] == ["Chain", "store", "store, dept"]
    assert len(book.sheet_names) == 5
    whole, stores, both = (book.load_sheet(at, header_row=4, skip_rows=1).to_polars() for at in range(3))
    assert stores.columns[:4] == ["store", "=P1", "P2 (part)", "Total"]
    assert stores["store"].to_list() == ["007", "9", "10", "=1+1", "Total"]
    figures = stores[:, 1:7].to_numpy()
    np.testing.assert_array_equal(figures, figures.round())
    np.testing.assert_array_equal(figures[:-1].sum(axis=0), figures[-1])
    np.testing.assert_array_equal(figures[:, :2].sum(axis=1), figures[:, 2])
    np.testing.assert_array_equal(both[:-1, 2:8].to_numpy().reshape(4, 2, 6).sum(axis=1), figures[:-1])
    np.testing.assert_array_equal(whole[:, 1:7].to_numpy()[0], figures[-1])
    assert figures[-1, 2] == pytest.approx(chain.table()["forecast"].sum(), abs=1)
    formulas = re.findall("<f>(.*?)</f>", zipfile.ZipFile(file).read("xl/worksheets/sheet2.xml").decode())
    assert {"SUM(B7:C7)", "SUM(D7:D10)"} <= set(formulas)
    assert all(formula.startswith(("SUM(", "IF(")) for formula in formulas)


def test_the_plan_is_no_csv(chain, tmp_path):
    assert "the plan is a workbook" in chain.run("export", "plan", tmp_path / "plan.csv", status=2)
