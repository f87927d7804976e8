"""What each part of `auto` is worth over the contests, and `auto` against the simpler models.

`python -m benchmarks.ablation parts` leaves out one part at a time. `simpler` scores all under the default metric.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from statistics import fmean, geometric_mean
from unittest.mock import patch

import numpy as np
import polars as pl

import storecast
from benchmarks.datasets import CONTESTS
from benchmarks.measure import print_table
from storecast.engine import plan
from storecast.features import drivers
from storecast.models import auto
from storecast.models.auto import blending, decomposition, effects, recent
from storecast.panel import quiet
from storecast.panel.cleaning import Cleaned

SIMPLER = ("seasonal_naive", "mean", "croston", "linear", "svd_linear", "trend_profile", "svd_stl", "ets")
TOO_MANY_FOR_ETS = ("walmart", "rossmann", "fev_walmart", "fev_rossmann")
_BLEND = auto.Auto.combine


def _only(*members: int) -> AbstractContextManager[object]:
    """The others' places are taken by copies of these."""
    chosen = list(np.resize(members, auto.Members.members))
    return patch.object(auto.Auto, "combine", lambda self, each, *rest: _BLEND(self, each[chosen], *rest))


# These change no fit, and share those of the whole model.
AFTER_FITTING: dict[str, Callable[[], AbstractContextManager[object]]] = {
    "the direct trees": lambda: _only(0, 1, 0),
    "the residual trees": lambda: _only(0, 0, 2),
    "both sets of trees": lambda: _only(0),
    "shares from rehearsals": lambda: patch.object(blending, "_TRUST", 0),
}
IN_FITTING: dict[str, Callable[[], AbstractContextManager[object]]] = {
    "cleaning": lambda: patch.object(
        plan, "clean", lambda panel: Cleaned(panel, np.zeros(panel.past.shape, int))
    ),
    "ending quiet lines": lambda: patch.object(quiet, "_COMEBACK", 0),
    "the season": lambda: patch.object(decomposition, "seasons", lambda logs, *_: (np.zeros_like(logs), {})),
    "earlier years for the trees": lambda: patch.object(recent, "_earlier_years", lambda *_: {}),
    "holidays and feasts": lambda: patch.object(drivers, "event_columns", lambda *_: []),
    "doubt of holidays seen once": lambda: patch.object(effects, "_times", lambda _: np.inf),
    "pay days": lambda: patch.object(drivers, "pay_day_columns", lambda _: []),
}


def _board(name: str, folder: Path, metric: str | None = None, **settings: object) -> pl.DataFrame:
    config = CONTESTS[name].write(folder, metric)
    return storecast.backtest(config, quantiles=[], runner="threads", **settings)["leaderboard"]


def parts(names: list[str]) -> Iterator[list[object]]:
    ratios: dict[str, dict[str, float]] = {part: {} for part in AFTER_FITTING | IN_FITTING}
    for name in names:
        with tempfile.TemporaryDirectory() as folder:

            def error(change: AbstractContextManager[object], work: str, name: str = name) -> float:
                with change:
                    return _board(name, Path(folder), work=f"{folder}/{work}")[CONTESTS[name].metric].item()

            whole = error(nullcontext(), "whole")
            for part, change in (AFTER_FITTING | IN_FITTING).items():
                ratios[part][name] = error(change(), "whole" if part in AFTER_FITTING else part) / whole
    for part, by_name in ratios.items():
        order = sorted(by_name, key=by_name.get)
        ends = [f"{by_name[name]:.3f} {name}" for name in (order[0], order[-1])]
        yield [part, geometric_mean(by_name.values()), *ends]


def simpler(names: list[str]) -> Iterator[list[object]]:
    biases = []
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            models = [model for model in SIMPLER if model != "ets" or name not in TOO_MANY_FOR_ETS]
            board = _board(name, Path(folder), "rmsse", models=["auto", *models])
        ours, best = (
            board.filter(model="auto").row(0, named=True),
            board.filter(pl.col("model") != "auto").row(0, named=True),
        )
        biases.append(ours["bias"])
        yield [name, ours["rmsse"], best["model"], ours["rmsse"] / best["rmsse"], ours["bias"]]
    yield ["mean", "", "", "", fmean(biases)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["parts", "simpler"])
    parser.add_argument("names", nargs="*", help="contests; by default all")
    options = parser.parse_args()
    names = options.names or [name for name in CONTESTS if not name.startswith("fev_")]
    if options.table == "parts":
        print_table(["without", "error, over the whole model's", "least", "most"], parts(names))
    else:
        print_table(
            ["data", "auto's rmsse", "best simpler model", "auto over it", "auto's bias"], simpler(names)
        )
