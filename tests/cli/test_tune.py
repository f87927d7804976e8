import polars as pl
import pytest

from storecast.cli.tune import _values
from tests.chain import Chain, weekly_sales
from tests.processes import environment, finish
from tests.server import migrated


def tune(chain, *arguments, status=0):
    return chain.run("tune", *arguments, "--no-prefect", status=status)


@pytest.fixture
def chain(tmp_path):
    """Sales that double every third week."""
    rush = pl.col("week").rank("dense") % 3 == 0
    return Chain.at(tmp_path, weekly_sales().with_columns(pl.col("sales") * (1 + rush.cast(pl.Int8))))


def test_the_winner_is_ready_to_paste_and_backtests_to_its_score_from_stored_fits(chain):
    settings = 'quantiles = []\n[models."my model"]\ntype = "seasonal_naive"\nseed = 4\n'
    chain.configure(settings, ["my model"])
    output = tune(chain, "my model", "--grid", "season=2,3,4")
    winner = output[output.index("[models.") :]
    assert winner == '[models."my model"]\ntype = "seasonal_naive"\nseed = 4\nseason = 3\n'
    assert not chain.runs()
    chain.configure(f"quantiles = []\n{winner}", ["my model"])
    assert "0 jobs fitted" in chain.run("backtest")
    assert chain.table("tune/leaderboard")["rmsse"][0] == chain.table("backtest/leaderboard")["rmsse"][0]
    assert len(chain.table("tune/scores").filter(metric="rmsse")) == 3 * 3


def test_by_default_the_search_runs_as_a_prefect_flow(chain, tmp_path):
    arguments = ("tune", chain.config, "mean", "--grid", 'by=[],["month"]', "--shuffled", 2)
    done = finish(*arguments, env=environment(migrated(tmp_path / "home")))
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith("[models.mean]\nby = []\n")
    assert chain.table("tune/leaderboard")["shuffled_rmse"].is_finite().sum() == 2


def test_shuffled_folds_are_shown_but_choose_nothing(tmp_path):
    chain = Chain.at(tmp_path, settings='metric = "bias"\n')
    tune(chain, "x", "--grid", "type=mean,naive,median", "--grid", "seed=0,1", "--shuffled", 5)
    board = chain.table("tune/leaderboard")
    assert board["bias"].abs().is_sorted()
    assert not board["shuffled_rmse"].is_sorted()
    errors = chain.table("tune/shuffled").filter(pl.col("model").str.contains("mean"))
    noise = errors["store"].cast(pl.Int32) * 100 * 0.05
    assert (errors["value"] / noise).is_between(0.7, 1.3).all()
    tune(chain, "mean")
    assert not (chain.out / "tune" / "shuffled.parquet").exists()


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1, 2.5", [1, 2.5]),
        ("rbf,linear", ["rbf", "linear"]),
        ("true,auto", [True, "auto"]),
        ('["weekday", "a,b"],[]', [["weekday", "a,b"], []]),
    ],
)
def test_grid_values_are_read_as_in_a_config_but_words_need_no_quotes(text, values):
    assert _values(text) == values


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["svn"], "Did you mean 'svm'"),
        (["svm", "--grid", "gama=1,2"], "Did you mean 'gamma'"),
        (["svm", "--grid", "c=1,-1"], "[models.svm] c = -1"),
        (["svm", "--grid", "c"], "has no values"),
        (["mean", "--grid", "by=[weekday"], "cannot read"),
        (["svm", "--grid", "seed=" + ",".join(map(str, range(101)))], "101 combinations"),
        (["croston", "--shuffled", "10"], "no shuffled score"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_is_written(chain, arguments, message):
    assert message in tune(chain, *arguments, status=2)
    assert not chain.out.exists()
