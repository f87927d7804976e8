from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import storecast
from storecast.planning.comparison import ALL, OTHERS, PROMOTED
from storecast.runs.scenarios import compare
from storecast.settings import load_config
from tests.chain import LAST, Chain, weekly_sales
from tests.report.driving import cells, drawn, numbers

HEADER = "store,dept,start,end,discount,deal\n"


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """A deal is a quarter off. It doubles a series' sales, and takes a fifth from the other of its store."""
    sales = weekly_sales(weeks=110)
    sales = sales.with_columns(deal=(np.random.default_rng(1).random(len(sales)) < 0.2).astype(int))
    beside = pl.sum("deal").over("store", "week") - pl.col("deal")
    sales = sales.with_columns(
        price=4 - pl.col("deal"), sales=pl.col("sales") * (1 + pl.col("deal")) * (1 - 0.2 * beside)
    )
    chain = Chain.at(tmp_path_factory.mktemp("compare"), sales, '[plan]\npromotions = "a.csv"\n', ["auto"])
    chain.config.write_text(
        chain.config.read_text().replace("[data]", '[data]\nknown = ["deal"]\nprice = "price"')
    )
    days = f"{LAST + timedelta(1)},{LAST + timedelta(14)}"
    (chain.folder / "a.csv").write_text(f"{HEADER}002,toys,{days},25%,1\n")
    (chain.folder / "b.csv").write_text(f"{HEADER},food,{days},25%,1\n")
    chain.run("forecast")
    return chain


def files(chain, *names):
    return [str(chain.folder / name) for name in names]


def test_in_shards_too_a_plan_is_what_a_forecast_with_it_gives(chain):
    (plan,), size = files(chain, "a.csv"), 4 * 114
    comparison = compare(load_config(chain.config, {"run": {"shard_size": size}}), [plan])
    forecast = storecast.forecast(chain.config, shard_size=size)["forecast"]
    np.testing.assert_allclose(comparison.plans[plan].measures["units"].ravel(), forecast)
    assert np.flatnonzero(comparison.plans[plan].promoted).tolist() == [3]


def test_a_plan_is_what_a_forecast_with_it_gives_and_moves_no_other_store(chain):
    first, second = files(chain, "b.csv", "a.csv")
    comparison = compare(load_config(chain.config), [first, second])
    units = comparison.plans[second].measures["units"]
    np.testing.assert_allclose(units.ravel(), chain.table()["forecast"])
    rows = comparison.table.filter(plan=second).with_columns(change=pl.col("with") - pl.col("without"))
    change = {(measure, part): value for measure, part, value in rows["measure", "part", "change"].rows()}
    assert rows["series"].to_list() == [1, 1, 8] * 2
    assert change["units", PROMOTED] == pytest.approx(2 * 200, rel=0.15)
    assert change["units", OTHERS] == pytest.approx(-2 * 40, rel=0.35)
    assert change["units", ALL] == pytest.approx(change["units", PROMOTED] + change["units", OTHERS])
    assert rows.filter(measure="revenue", part=PROMOTED)["with"][0] == pytest.approx(units[3] @ [3, 3, 4, 4])


def test_it_prints_and_draws_the_same_figures_and_publishes_nothing(chain, visit):
    before = chain.runs(), chain.target()
    plans = files(chain, "a.csv", "b.csv")
    printed = [line.split() for line in chain.run("compare", *plans).splitlines() if ALL in line]
    assert (chain.runs(), chain.target()) == before
    page = visit((chain.out / "compare.html").read_text(encoding="utf-8"))
    assert cells(page, "#plans", 6)[2::3] == [line[-2] for line in printed]
    page.focus("#when select")
    page.keyboard.press("ArrowDown")
    assert drawn(page, "#when")[plans[1]][0].sum() == pytest.approx(numbers([printed[3][-2]])[0], abs=1)


def test_a_plan_past_the_horizon_is_said_to_do_nothing(chain):
    (chain.folder / "late.csv").write_text(f"{HEADER},food,2024-12-01,2024-12-24,25%,1\n")
    assert "late.csv promotes nothing within the horizon" in chain.run("compare", *files(chain, "late.csv"))


def test_a_bad_plan_is_an_error_before_any_fit(chain):
    (chain.folder / "bad.csv").write_text(f"{HEADER},tos,2024-07-01,2024-07-07,25%,1\n")
    fits = chain.fits()
    assert "toys" in chain.run("compare", *files(chain, "b.csv", "bad.csv"), status=2)
    assert "gone.xlsx" in chain.run("compare", *files(chain, "gone.xlsx"), status=2)
    assert chain.fits() == fits
