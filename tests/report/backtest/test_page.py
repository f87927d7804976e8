import re

import numpy as np
import pytest

from storecast.config.metrics import METRICS
from storecast.report.scores import title
from tests.report.samples import backtest_run, raw_values
from tests.synthetic import make_config, make_dataset, relabelled


def configured(models, **forecast):
    return make_config(models, tables={"backtest": {"count": 2}}, **forecast)


def gain_of(model, report):
    return next(line.split(" | ")[2] for line in report.table.splitlines() if line.startswith(f"| {model} "))


@pytest.mark.parametrize("metric", ["wmae", "pinball", "bias", "coverage"])
def test_the_gain_over_seasonal_naive_is_the_same_whether_or_not_it_was_run(metric, tmp_path):
    both, tables = backtest_run(
        make_dataset(), tmp_path, configured(["naive", "seasonal_naive"], metric=metric)
    )
    alone, _ = backtest_run(make_dataset(), tmp_path, configured(["naive"], metric=metric))
    errors = dict(
        tables["leaderboard"]["model", "wape" if metric in ("bias", "coverage") else metric].iter_rows()
    )
    expected = f"{1 - errors['naive'] / errors['seasonal_naive']:+.1%}"
    assert gain_of("naive", both) == gain_of("naive", alone) == expected


def test_every_metric_is_explained_once(tmp_path):
    html = backtest_run(make_dataset(), tmp_path)[0].html
    assert [html.count(f"<dt>{title(metric)}</dt>") for metric in METRICS] == [1] * len(METRICS)


def test_the_series_with_most_error_comes_first(tmp_path):
    dataset = make_dataset()
    dataset.sales[3, -2] += 10_000
    worst = backtest_run(dataset, tmp_path)[0].html.split('class="worst"')[1]
    name, _, _, _, bias, _ = re.findall("<td[^>]*>(.*?)</td>", worst)[:6]
    assert (name, bias[0]) == ("store s001 · dept d01", "-")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("tail", [0.0, np.nan], ids=["no sales", "nothing to score"])
@pytest.mark.parametrize("metric", ["wape", "mae", "rmsse"])
def test_folds_with_no_score_still_get_a_report(metric, tail, tmp_path):
    dataset = make_dataset(departments=1)
    dataset.sales[:, -12:] = tail
    dataset = relabelled(dataset, dataset.keys["store",])
    report, _ = backtest_run(dataset, tmp_path, configured(["naive"], quantiles=[], metric=metric))
    assert not raw_values(report.html)
    assert (gain_of("naive", report) == "–") == (metric == "wape" or np.isnan(tail))
