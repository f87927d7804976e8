import os
import subprocess
import sys

import numpy as np
import pytest

from storecast.numerics.boosting import boosted, predicted


@pytest.mark.skipif(sys.platform != "linux", reason="it misleads Linux's loader")
def test_without_openmp_the_default_model_says_what_to_install_and_others_still_load(tmp_path):
    (tmp_path / "libgomp.so.1").write_text("not a library")
    program = (
        "from tests.synthetic import make_config as load; load(['linear']); print('loaded'); load(['auto'])"
    )
    env = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    ended = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True)
    assert ended.stdout == "loaded\n"
    assert (
        "InputError: LightGBM needs the OpenMP library. Install it with `brew install libomp`" in ended.stderr
    )


@pytest.mark.parametrize("rounds", [5, 500], ids=["short", "longer than the first buffer"])
def test_trees_are_those_of_the_python_package(rounds):
    import lightgbm

    rng = np.random.default_rng(0)
    table, weight = rng.normal(size=(4, 1000)).astype(np.float32), rng.uniform(0.1, 2, 1000)
    target = table[0] * table[1] + rng.normal(size=1000)
    table[0, ::7] = np.nan
    settings = {"objective": "l2", "num_threads": 1, "force_col_wise": True, "verbose": -1}
    trees, importance = boosted(table, target, weight, settings, rounds)
    theirs = lightgbm.train(settings, lightgbm.Dataset(table.T, target, weight=weight), rounds)
    np.testing.assert_allclose(predicted(trees, table), theirs.predict(table.T, num_threads=1))
    np.testing.assert_array_equal(importance[:, 1], theirs.feature_importance("split"))


def test_a_refusal_of_the_library_is_raised_in_its_words():
    with pytest.raises(RuntimeError, match="Unknown objective"):
        boosted(np.eye(50), np.ones(50), np.ones(50), {"objective": "best", "verbose": -1}, 1)
