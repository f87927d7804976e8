"""Runs and pages for the reports' tests."""

import json
import re
import zlib
from base64 import b64decode
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from storecast.engine.request import forecast_request
from storecast.evaluation.folds import backtest_request
from storecast.output.manifest import Manifest
from storecast.output.saved_run import SavedRun
from storecast.report.backtest.page import backtest_report
from storecast.report.forecast.page import forecast_report
from tests.synthetic import backtest_tables, forecast_tables, make_config, make_dataset, relabelled

AWKWARD = sorted(
    ["</script><script>alert(1)</script>", "=1+1", "<img src=x onerror=alert(1)>", "it's $(a) | [b](c)"]
)


def held(tables):
    return SavedRun(Path("unwritten"), tables)


def saved(request, tables, kind="forecast", **fields):
    run = held(tables)
    run.manifest, run.dataset = Manifest.of(request, kind, started=datetime.now(), **fields), request.dataset
    return run


def forecast_run(dataset, folder, config=None, previous=None, **more_tables):
    config = config or make_config(["seasonal_naive"])
    tables = forecast_tables(dataset, config, folder) | more_tables
    return forecast_report(saved(forecast_request(config, dataset), tables), previous), tables


def backtest_run(dataset, folder, config=None, **more_tables):
    config = config or make_config(["naive", "seasonal_naive"], tables={"backtest": {"count": 2}})
    tables = backtest_tables(dataset, config, folder, baseline=True) | more_tables
    request = backtest_request(config, dataset)
    return backtest_report(saved(request, tables, "backtest")), tables


def awkward_dataset():
    """Awkward text in the stores, the departments, a key's name and a flag's name. The last series is new."""
    dataset = make_dataset(stores=4, departments=4)
    keys = pl.DataFrame({"store": np.repeat(AWKWARD, 4), "<b>dept</b>": AWKWARD * 4})
    dataset.sales[-1, :-2] = np.nan
    return replace(
        relabelled(dataset, keys, group=keys.to_series(1)), known={AWKWARD[0]: dataset.known["promo"]}
    )


def page_data(html):
    return json.loads(re.search(r'<script type="application/json" id="data">(.*?)</script>', html)[1])


def unpacked(data):
    """A page's data with its arrays decoded, as static/page.js does."""
    if isinstance(data, list):
        return list(map(unpacked, data))
    if not isinstance(data, dict):
        return data
    if data.keys() != {"type", "bytes"}:
        return {name: unpacked(value) for name, value in data.items()}
    planes = np.frombuffer(zlib.decompress(b64decode(data["bytes"])), np.uint8)
    return planes.reshape(np.dtype(data["type"]).itemsize, -1).T.copy().view(data["type"]).ravel()


def raw_values(text):
    """What Python prints for a missing or endless number, wherever a reader would see it."""
    shown = re.sub(r"<(script|style)\b.*?</\1>|<!--.*?-->|<[^>]*>", " ", text, flags=re.DOTALL)
    return re.findall(r"\b(?:nan|NaN|inf|None|null)\b", shown)
