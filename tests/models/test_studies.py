"""The quick reference values of the four studies. `python -m benchmarks.studies` has the slow ones too."""

import numpy as np
import pytest

from benchmarks import studies

pytestmark = pytest.mark.usefixtures("real_data")


def test_all_thirty_walmart_values_are_reproduced():
    for name, scores in studies.walmart_as_studied().items():
        assert scores == pytest.approx(studies.WALMART[name], abs=0.01), name


def test_default_options_score_no_worse_on_walmart_and_the_christmas_shift_helps():
    shifted = {"type": "svd_linear", "christmas_shift": True}
    config = studies.example("walmart", "naive", "linear", "svd_linear", "shifted", shifted=shifted)
    scores = studies.fold_scores(config, studies.dataset("walmart"))
    assert np.mean(scores["linear"]) <= 1630
    assert np.mean(scores["svd_linear"]) <= 1582
    assert scores["shifted"][4] == pytest.approx(2020, rel=0.02)
    assert np.mean(scores["naive"]) <= 2815


@pytest.mark.parametrize(("stores", "expected"), [(["1"], 1011.458), (["262"], 4666.399), ([], 1872.81)])
def test_the_mean_has_the_studys_in_sample_error_on_rossmann(stores, expected):
    errors = studies.mean_in_sample(studies.stores(*stores))
    assert np.sqrt(np.nanmean(errors**2)) == pytest.approx(expected, abs=0.001)


def test_shuffled_errors_are_at_most_five_percent_worse_than_published():
    for name, errors in studies.shuffled_rmse(studies.stores("1", "262"), *studies.SHUFFLED).items():
        for ours, published in zip(errors, studies.SHUFFLED[name], strict=True):
            assert published is None or ours <= 1.05 * published, name


def test_trend_profile_meets_its_rossmann_target():
    scores = studies.fold_scores(studies.example("rossmann", "trend_profile"), studies.dataset("rossmann"))
    assert np.mean(scores["trend_profile"]) <= 0.152


def test_a_small_forest_meets_its_rossmann_target_on_a_sample_of_stores():
    config = studies.example("rossmann", "random_forest", random_forest={"trees": 20})
    scores = studies.fold_scores(config, studies.every(15, studies.dataset("rossmann")))
    assert np.mean(scores["random_forest"]) <= 0.15


@pytest.mark.parametrize("half", [("2014-01-01", "2014-06-30"), ("2014-07-01", "2014-12-31")])
def test_a_hidden_half_year_is_imputed_better_than_by_the_median(half):
    errors = studies.imputation_errors(*half)
    assert errors["imputed"] < 0.85 * errors["median"]


def test_a_small_lightgbm_beats_the_store_item_study():
    config = studies.example("store_item", "lightgbm", lightgbm={"rounds": 200, "rate": 0.1, "rows": 40_000})
    assert studies.fold_scores(config, studies.dataset("store_item"))["lightgbm"][0] <= 13.85
