"""Models that users bring, used as they would use them."""

import os
import subprocess
import sys
from textwrap import dedent

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import storecast
from storecast.evaluation.search import Search
from storecast.models.own.fingerprint import fingerprint
from storecast.settings import load_config
from tests.synthetic import make_config, make_dataset

DATASET = make_dataset("weekly", stores=2)
_SERIES, _PERIODS = np.indices(DATASET.sales.shape).reshape(2, -1)
SALES = pl.DataFrame(
    {"unique_id": _SERIES, "ds": DATASET.periods.dates(_PERIODS), "y": DATASET.sales.ravel()}
)

CELL = """
import numpy as np, storecast
FACTOR = 2
def scaled(level):
    return level * FACTOR
class Mine(storecast.Learner):
    spans: list[int] = [4]
    def predict(self, panel, wanted):
        level = np.nanmean(panel.past[:, -self.spans[0]:], axis=1) if "a" in {"a", "b", "c"} else None
        return storecast.Prediction(scaled(level)[wanted.nonzero()[0]])
"""


def defined(cell):
    exec(cell, names := {"__name__": "__main__"})
    return names["Mine"]


def test_a_regressor_gets_folds_ranges_and_a_place_in_a_blend_and_is_left_unfitted():
    trees = ExtraTreesRegressor(10)
    models = {"trees": trees, "both": {"type": "ensemble", "members": ["trees", "naive"]}, "naive": {}}
    first, again = (storecast.backtest(SALES, models=models, horizon=6, count=2) for _ in range(2))
    assert first["leaderboard"]["model"].to_list() == ["trees", "both", "naive"]
    assert (first["forecasts"]["q10"] < first["forecasts"]["q90"]).all()
    assert first["forecasts"].equals(again["forecasts"])
    assert not hasattr(trees, "estimators_") and trees.random_state is None


def test_a_pipelines_step_is_tuned():
    models = {"line": make_pipeline(StandardScaler(), Ridge())}
    board = storecast.tune(SALES, "line", {"ridge__alpha": [1e9, 10]}, models=models, horizon=6, count=1)
    assert board["model"][0] == "line(ridge__alpha = 10)"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("FACTOR = 2", "FACTOR = 3"),
        ("level * FACTOR", "level + FACTOR"),
        ("nanmean", "nanmax"),
        ("[4]", "[9]"),
    ],
)
def test_a_notebooks_class_refits_when_it_changes_and_only_then(old, new, tmp_path):
    def run(cell):
        table = storecast.forecast(
            SALES, models={"mine": defined(cell)()}, horizon=2, quantiles=[], work=tmp_path
        )
        return table["forecast"].to_list(), len(list(tmp_path.glob("fits/*")))

    before, fits = run(CELL)
    assert run(f"unused = 1\n\n{CELL}") == (before, fits)
    assert run(CELL.replace(old, new))[0] != before


def test_a_setting_that_an_estimators_repr_leaves_out_is_in_its_fingerprint():
    def model(last):
        return make_pipeline(StandardScaler(), Ridge(alpha=np.r_[np.ones(5000), last, np.ones(5000)]))

    assert repr(model(1)) == repr(model(2))
    assert fingerprint(model(1)) == fingerprint(model(1)) != fingerprint(model(2))


def test_a_class_with_no_file_runs_in_processes_and_on_dask_under_one_key(tmp_path):
    SALES.write_parquet(tmp_path / "sales.parquet")
    program = CELL + dedent("""
        import polars as pl, sys
        for runner in sys.argv[1:]:
            print(storecast.forecast(
                pl.read_parquet("sales.parquet"), models={"mine": Mine}, horizon=1, quantiles=[], runner=runner,
                workers=1, work=runner,
            )["forecast"].sum())
    """)
    printed = [
        subprocess.run(
            [sys.executable, "-c", program, *runners],
            cwd=tmp_path,
            env=os.environ | {"PYTHONHASHSEED": seed},
            stdout=subprocess.PIPE,
            check=True,
        ).stdout
        for seed, runners in (("1", ["threads"]), ("2", ["processes", "dask"]))
    ]
    sums = list(map(float, b"".join(printed).split()))
    assert sums == pytest.approx([2 * DATASET.sales[:, -4:].mean(axis=1).sum()] * 3)
    assert len({fit.name for fit in tmp_path.glob("*/fits/*")}) == 1


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    SALES.write_parquet(tmp_path / "sales.parquet")
    (tmp_path / "storecast.toml").write_text(
        '[data]\nsales="sales.parquet"\nkeys="unique_id"\ndate="ds"\ntarget="y"\n'
        '[forecast]\nhorizon=2\nmodels=["mine"]\nquantiles=[]\n[models.mine]\ntype="our_models:Mine"\nspans=[1]'
    )
    (tmp_path / "our_models.py").write_text(
        CELL.replace("return level * FACTOR", "from our_factor import factor\n    return level * factor()")
    )
    (tmp_path / "our_factor.py").write_text("def factor(): return 2")
    yield tmp_path / "storecast.toml"
    for name in ("our_models", "our_factor"):
        sys.modules.pop(name, None)


def test_a_config_names_a_class_beside_it_and_a_change_to_what_that_imports_refits(config):
    for factor in ("2", "2.5"):
        (config.parent / "our_factor.py").write_text(f"def factor(): return {factor}")
        command = [sys.executable, "-m", "storecast", "forecast", config, "--no-prefect", "--trial"]
        subprocess.run(command, check=True, capture_output=True)
        found = pl.read_parquet(max(config.parent.glob("out/runs/*/forecasts.parquet")))["forecast"]
        np.testing.assert_allclose(found, np.repeat(float(factor) * DATASET.sales[:, -1], 2))


def test_what_a_form_can_set_never_names_code(config):
    (config.parent / "trap.py").write_text("raise SystemExit('imported')")
    settings = load_config(config)
    for attempt in (
        lambda: load_config(config, {"forecast": {"models": ["trap:Model"]}}),
        lambda: Search.over(settings, "trap:Model", {"seed": [1]}),
        lambda: Search.over(settings, "mine", {"type": ["trap:Model"]}),
        lambda: Search.over(settings, "ensemble", {"members": [["trap:Model"]]}),
    ):
        with pytest.raises(storecast.InputError):
            attempt()


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"type": "no_such_package:Model"}, "cannot load 'no_such_package:Model'"),
        ({"type": "builtins:print"}, "is not a scikit-learn regressor"),
        ({"type": "sklearn.linear_model:Ridge", "alfa": 1}, "alfa"),
        ({"type": Ridge(), "alfa": 1}, "alfa"),
        ({"type": Ridge, "rows": 1}, r"\[models.mine\] rows"),
        ({"type": LogisticRegression()}, "predicts classes"),
        ({"type": storecast.Learner}, "needs a method predict"),
        ({"type": defined(CELL), "span": 1}, "Did you mean 'spans'"),
    ],
)
def test_a_bad_model_is_refused_before_any_fit(table, cause):
    with pytest.raises(storecast.InputError, match=cause):
        make_config(["mine"], tables={"models": {"mine": table}})


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (Ridge(alpha=-1), "alpha"),
        (defined(CELL.replace("[wanted.nonzero()[0]]", "")), "4 values for 8 wanted"),
        (defined(CELL.replace("storecast.Prediction", "")), "return a storecast.Prediction"),
    ],
)
def test_a_model_that_fails_stops_the_run_with_the_cause(model, cause):
    with pytest.raises(RuntimeError, match=cause):
        storecast.forecast(SALES, models={"mine": model}, horizon=2, quantiles=[])
