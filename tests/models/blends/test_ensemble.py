import numpy as np
import pytest

from storecast.combine.blend import cell_weights
from storecast.errors import InputError
from storecast.models.blends.ensemble import combined
from storecast.models.columns import check_columns
from storecast.models.registry import build_model
from storecast.models.regression.random_forest import RandomForest
from storecast.models.regression.svm import Svm
from tests.synthetic import backtest_tables, forecast_tables, make_config, make_dataset


def build(**tables):
    name = next(iter(tables))
    return build_model(make_config([name], tables={"models": tables}), name)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("mean", [7, 1]),
        ("median", [4, 1]),
        ("geometric", [4, 0]),
        ("harmonic", [16 / 7, 0]),
        ("min", [1, 0]),
        ("max", [16, 2]),
    ],
)
def test_each_rule_passes_over_members_with_no_answer(rule, expected):
    forecasts = np.array([[1, 0, np.nan], [4, 2, np.nan], [16, np.nan, np.nan]])
    np.testing.assert_allclose(combined(forecasts, rule), [*expected, np.nan])


def test_best_takes_each_series_winner_on_earlier_folds(tmp_path):
    time = np.arange(130.0)
    sales = np.array([100 + time, 100 + 50 * (time % 52 // 26) + time % 2 * 30])
    tables = {"models": {"ensemble": {"members": ["naive", "seasonal_naive"], "rule": "best"}}}
    config = make_config(["ensemble", "naive", "seasonal_naive"], tables=tables)
    table = forecast_tables(make_dataset(stores=2, departments=1, sales=sales), config, tmp_path)[
        "all_models"
    ]
    for store, winner in (("s000", "naive"), ("s001", "seasonal_naive")):
        chosen, expected = (table.filter(store=store, model=m)["forecast"] for m in ("ensemble", winner))
        assert chosen.to_list() == expected.to_list()


@pytest.mark.parametrize("metrics", [("rmspe", {}), ("wape", {"metric": "rmspe"})])
def test_best_by_rmspe_takes_the_member_with_the_lower_rmspe(tmp_path, metrics):
    """The mean is nearer in units, and the median as a share of sales."""
    sales = np.tile([10.0, 10, 10, 40, 40], 26)[None]
    tables = {"models": {"ensemble": {"members": ["mean", "median"], "rule": "best", **metrics[1]}}}
    config = make_config(["ensemble", "median"], tables=tables, metric=metrics[0])
    table = forecast_tables(make_dataset(stores=1, departments=1, sales=sales), config, tmp_path)[
        "all_models"
    ]
    assert (
        table.filter(model="ensemble")["forecast"].to_list()
        == table.filter(model="median")["forecast"].to_list()
    )


def test_best_squares_each_error_as_a_share_of_its_sales():
    actual = np.array([[10.0, 1000.0, np.nan]])
    forecasts = np.array([[[15.0, 1000.0, 1.0]], [[10.0, 1100.0, 2.0]]])
    model = build(ensemble={"members": ["naive", "mean"], "rule": "best", "metric": "rmspe"})
    assert model.combine(forecasts, actual, cell_weights("rmspe", actual, None, None))[0, 2] == 2


def test_the_range_of_best_is_not_narrowed_by_the_luck_that_chose_it(tmp_path):
    sales = np.random.default_rng(0).normal(100, 10, (1000, 105))
    seasons = {f"s{n}": {"type": "seasonal_naive", "season": n} for n in (5, 10, 15, 20, 25, 30)}
    tables = {
        "models": {"ensemble": {"members": list(seasons), "rule": "best"}, **seasons},
        "backtest": {"count": 1},
    }
    config = make_config(["ensemble", "s10"], horizon=5, tables=tables)
    board = backtest_tables(make_dataset(stores=500, sales=sales), config, tmp_path)["leaderboard"]
    assert np.ptp(board["coverage"].to_numpy()) < 0.04


def test_best_with_no_earlier_fold_averages():
    forecasts = np.array([[[np.nan, 2.0]], [[np.nan, 4.0]]])
    model = build(ensemble={"members": ["naive", "mean"], "rule": "best"})
    assert model.combine(forecasts, np.full((1, 2), np.nan), np.ones((1, 2)))[0, 1] == 3


def test_repeats_keep_the_members_options_and_differ_in_seed_or_tenth():
    forest = {"type": "random_forest", "trees": 7}
    parts = build(ensemble={"members": "mine", "repeats": 3, "vary": "rows"}, mine=forest).parts("daily")
    assert parts == tuple(RandomForest(trees=7, seed=n, leave_out=n) for n in range(3))


def test_forest_svm_is_nine_forests_and_ten_machines_at_each_cost():
    parts = build(forest_svm={}).parts("daily")
    assert len(set(parts)) == 29
    assert sum(isinstance(part, RandomForest) for part in parts) == 9
    forests, *machines = build(forest_svm={"recipe": "simple"}).parts("daily")
    assert (forests.rule, forests.repeats, machines) == ("median", 9, [Svm(c=100), Svm(c=1000)])


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"ensemble": {}}, "members is required"),
        ({"ensemble": {"members": ["lineer"]}}, "Did you mean 'linear'"),
        ({"ensemble": {"members": ["ensemble"]}}, "contains itself"),
        ({"ensemble": {"members": [{"type": "naive"}]}}, "list of model names"),
        ({"ensemble": {"members": ["forest_svm"], "repeats": 2}}, "cannot be repeated"),
        ({"ensemble": {"members": ["svm"], "repeats": 11, "vary": "rows"}}, "only 10 tenths"),
        ({"ensemble": {"members": ["svm"]}, "svm": {"kernel": "round"}}, r"\[models.svm\] kernel"),
        ({"random_forest": {"tree": 5}}, "Did you mean 'trees'"),
        ({"linear": {"exact": True, "pca": 3}}, "exclude each other"),
    ],
)
def test_bad_options_are_refused_with_their_cause(tables, message):
    with pytest.raises(InputError, match=message):
        build(**tables)


def test_a_members_objection_is_the_ensembles():
    model = build(ensemble={"members": ["naive", "linear"]}, linear={"christmas_shift": True})
    assert "needs weekly data" in model.objection("daily")
    assert model.objection("weekly") is None


@pytest.mark.parametrize(
    "member",
    [
        {"type": "mean", "by": "prmo"},
        {"type": "svm", "known": "prmo"},
        {"type": "trend_profile", "promotion": "prmo"},
    ],
)
def test_an_option_that_names_no_known_column_is_refused(member):
    with pytest.raises(InputError, match=r"'prmo'.*'promo'"):
        check_columns("ensemble", build(ensemble={"members": "member"}, member=member), make_dataset())
