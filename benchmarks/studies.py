"""The reference values of the four retail studies, beside ours. Name sections to run only those."""

import sys
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.measure import DATA, ROOT, print_table
from storecast.config import Config
from storecast.engine.cache import FitCache
from storecast.engine.pool import Pool
from storecast.evaluation.folds import backtest_request
from storecast.evaluation.metrics import HOLIDAY_WEIGHT
from storecast.ingest.load import load_dataset
from storecast.models.baselines.mean import Mean
from storecast.models.baselines.median import Median
from storecast.models.baselines.naive import Naive
from storecast.models.imputation import impute
from storecast.models.regression.linear import Linear
from storecast.models.regression.svd_linear import SvdLinear
from storecast.numerics.arrays import Array
from storecast.panel.cut import Window, cut
from storecast.panel.dataset import Dataset, padded
from storecast.panel.panel import Panel
from storecast.runs.compute import run_backtest
from storecast.runs.tuning import shuffled_errors
from storecast.settings import parse_config

Rows = Iterator[tuple[str, object, object]]

WALMART = {
    "naive": (
        2078.726,
        2589.338,
        2253.936,
        2823.098,
        5156.012,
        4218.348,
        2269.904,
        2143.839,
        2221.145,
        2372.425,
    ),
    "linear": (
        2045.088,
        1466.872,
        1449.774,
        1593.858,
        2321.792,
        1677.478,
        1646.047,
        1365.176,
        1358.769,
        1345.174,
    ),
    "svd_linear": (
        1941.431,
        1363.466,
        1382.391,
        1527.153,
        2307.708,
        1634.886,
        1613.872,
        1355.013,
        1336.903,
        1334.007,
    ),
}
"""WMAE by fold."""
SHUFFLED = {"linear": (602, 1885), "random_forest": (568, 1847), "svm": (558, 1803), "mlp": (682.5, None)}
"""RMSE of stores 1 and 262. The study gives 615 to 750 for its networks."""
_AS_STUDIED = {
    "naive": Naive(missing="zero"),
    "linear": Linear(exact=True),
    "svd_linear": SvdLinear(exact=True, missing="zero"),
}


def example(name: str, *models: str, **tables: dict[str, object]) -> Config:
    """An example config on the public data, with these models and no quantiles."""
    settings = tomllib.loads((ROOT / "examples" / f"{name}.toml").read_text())
    settings["forecast"] |= {"models": models or ["naive"], "quantiles": []}
    return parse_config(settings | {"models": tables}, DATA / name)


@cache
def dataset(name: str) -> Dataset:
    return load_dataset(example(name).data)


def every(step: int, data: Dataset) -> Dataset:
    return data.take(np.arange(0, len(data.keys), step))


def chosen_rows(sections: Mapping[str, Callable[[], Iterator[Any]]]) -> Iterator[Any]:
    """The rows of the sections named on the command line, or of all."""
    if set(sys.argv[1:]) - set(sections):
        sys.exit(f"The sections are {', '.join(sections)}.")
    return (row for name in sys.argv[1:] or sections for row in sections[name]())


def fold_scores(config: Config, data: Dataset) -> dict[str, list[float]]:
    """Each model's score in each fold, through the whole pipeline."""
    with TemporaryDirectory() as folder, FitCache(folder) as cache, Pool(config.run) as pool:
        scores = run_backtest(backtest_request(config, data), cache, pool.map).tables["scores"]
    scores = scores.filter(metric=config.forecast.metric)
    return {name: scores.filter(model=name)["value"].to_list() for name in config.forecast.models}


def walmart_as_studied() -> dict[str, list[float]]:
    """Raw predictions, with the regressions' rows of series that have no history counted as no error."""
    data, scores = dataset("walmart"), {name: [] for name in _AS_STUDIED}
    for window in backtest_request(example("walmart"), data).windows:
        known, actual = cut(data, window, short=0), data.sales[:, window.ahead]
        begun = np.flatnonzero(~np.isnan(known.demand).all(axis=1))
        # The study also models the series that storecast takes for stopped.
        panel = cut(replace(data, sales=np.ones_like(data.sales)).take(begun), window).panel
        panel = replace(panel, sales=padded(known.demand[begun], window.width))
        weight = np.where(known.holiday, HOLIDAY_WEIGHT, 1)[~np.isnan(actual)]
        for name, model in _AS_STUDIED.items():
            forecast = np.zeros_like(actual) if name == "naive" else actual.copy()
            forecast[begun] = model.predict(panel, panel.future).values.reshape(len(begun), -1)
            scores[name].append(
                float(np.average(np.abs(forecast - actual)[~np.isnan(actual)], weights=weight))
            )
    return scores


def stores(*names: str) -> Dataset:
    """Some Rossmann stores; by default the 856 of the test file."""
    data = dataset("rossmann")
    return data.take(np.flatnonzero(data.keys["Store"].is_in(names) if names else data.requested.any(axis=1)))


def whole_history(data: Dataset) -> Panel:
    return cut(data, Window(data.length, 1, data.last_day)).panel


def mean_in_sample(data: Dataset) -> Array:
    """[series, period] errors on open days, among which the study keeps those that sold nothing."""
    sales = np.where(data.open[:, : data.length] == 1, data.sales, np.nan)
    panel = replace(whole_history(data), sales=padded(sales, data.length + 1))
    seen, errors = ~np.isnan(panel.sales), np.full(panel.sales.shape, np.nan)
    errors[seen] = Mean().predict(panel, seen).values - panel.sales[seen]
    return errors


def shuffled_rmse(data: Dataset, *models: str) -> dict[str, list[float]]:
    """Each model's RMSE for each store, in ten shuffled folds."""
    config = example("rossmann", *models)
    with TemporaryDirectory() as folder, FitCache(folder) as cache, Pool(config.run) as pool:
        errors = shuffled_errors(backtest_request(config, data), 10, cache, pool.map)
    return {name: errors.filter(model=name)["value"].to_list() for name in models}


def imputation_errors(first: str, last: str) -> dict[str, float]:
    """The MAE of the imputed values and of the weekday-and-promotion median, on days hidden in 100 stores."""
    panel = whole_history(dataset("rossmann"))
    seen, hidden = ~np.isnan(panel.sales), np.zeros(panel.sales.shape, bool)
    complete = np.flatnonzero(seen.sum(axis=1) > 0.8 * panel.history)
    hidden[complete[:100]] = (panel.dates >= np.datetime64(first)) & (panel.dates <= np.datetime64(last))
    hidden &= seen
    rest = replace(panel, sales=np.where(hidden, np.nan, panel.sales))
    values = {
        "imputed": impute(rest)[hidden[:, : panel.history]],
        "median": Median(by=("weekday", "Promo")).predict(rest, hidden).values,
    }
    return {name: float(np.abs(filled - panel.sales[hidden]).mean()) for name, filled in values.items()}


def _walmart() -> Rows:
    for name, scores in walmart_as_studied().items():
        yield f"Walmart WMAE, {name} as studied", f"{np.mean(WALMART[name]):.3f}", f"{np.mean(scores):.3f}"
    models = ("naive", "linear", "svd_linear", "robust_linear", "svd_stl", "shifted")
    config = example("walmart", *models, shifted={"type": "svd_linear", "christmas_shift": True})
    scores = fold_scores(config, dataset("walmart"))
    for name in models[:-1]:
        yield (
            f"Walmart WMAE, {name}",
            f"{np.mean(WALMART[name]):.0f}" if name in WALMART else "",
            np.mean(scores[name]),
        )
    for name in ("shifted", "svd_stl"):
        yield f"Walmart WMAE, fold 5 with the Christmas shift, {name}", "about 2020", scores[name][4]


def _rossmann_shuffled() -> Rows:
    for name, published in (("1", 1011.458), ("262", 4666.399), ("", 1872.81)):
        errors = mean_in_sample(stores(*filter(None, [name])))
        yield (
            f"Rossmann in-sample RMSE, mean, store {name or 'all'}",
            str(published),
            f"{np.sqrt(np.nanmean(errors**2)):.3f}",
        )
    for name, errors in shuffled_rmse(stores("1", "262"), *SHUFFLED).items():
        for store, published, ours in zip((1, 262), SHUFFLED[name], errors, strict=True):
            yield f"Rossmann shuffled RMSE, {name}, store {store}", published or "", ours


def _rossmann_shuffled_all() -> Rows:
    errors = shuffled_rmse(stores(), "linear", "random_forest")
    for name, published in (("linear", 1348), ("random_forest", 909)):
        yield f"Rossmann shuffled RMSE, {name}, mean of stores", published, np.mean(errors[name])


def _rossmann() -> Rows:
    published = {
        "trend_profile": 0.152,
        "linear": "",
        "random_forest": "",
        "pooled_forest": "",
        "lightgbm": "",
    }
    config = example("rossmann", *published, pooled_forest={"type": "random_forest", "pooled": True})
    for name, scores in fold_scores(config, dataset("rossmann")).items():
        yield f"Rossmann RMSPE, {name}", published[name], np.mean(scores)


def _forest_svm() -> Rows:
    data, models = dataset("rossmann"), ("forest_svm", "simple", "random_forest", "svm", "mlp")
    config = example("rossmann", *models, simple={"type": "forest_svm", "recipe": "simple"})
    for name, scores in fold_scores(config, every(40, data)).items():
        yield (
            f"Rossmann RMSPE, every 40th store, {name}",
            "0.147 to 0.154" * (name in models[:2]),
            np.mean(scores),
        )


def _imputation() -> Rows:
    for first, last in (("2014-01-01", "2014-06-30"), ("2014-07-01", "2014-12-31")):
        for name, error in imputation_errors(first, last).items():
            yield f"Rossmann MAE, {first} to {last} hidden, {name}", "", error


def _store_item() -> Rows:
    scores = fold_scores(example("store_item", "lightgbm"), dataset("store_item"))
    yield "Store Item SMAPE, lightgbm", 13.85, scores["lightgbm"][0]


SECTIONS = {
    "walmart": _walmart,
    "shuffled": _rossmann_shuffled,
    "imputation": _imputation,
    "store_item": _store_item,
    "rossmann": _rossmann,
    "forest_svm": _forest_svm,
    "shuffled_all": _rossmann_shuffled_all,
}

if __name__ == "__main__":
    print_table(("method", "reference", "ours"), chosen_rows(SECTIONS))
