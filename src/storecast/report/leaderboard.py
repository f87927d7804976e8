"""The models of a backtest side by side, each against seasonal naive."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from storecast.arrays import Array, divide
from storecast.evaluation.metrics import MEANINGS
from storecast.pipeline.jobs import Job, run_job
from storecast.pipeline.request import Request
from storecast.pipeline.run import run_backtest
from storecast.pipeline.store import Store
from storecast.report import formats
from storecast.report.figures import Table, Tile, table_of
from storecast.report.scores import BASELINE, NOT_ERRORS, score_texts, title


@dataclass(frozen=True)
class Leaderboard:
    request: Request
    board: pl.DataFrame

    @property
    def metric(self) -> str:
        return self.request.config.forecast.metric

    @property
    def error(self) -> str:
        """The metric that gains and breakdowns are in: one in which lower is better."""
        return "wape" if self.metric in NOT_ERRORS else self.metric

    @property
    def metrics(self) -> list[str]:
        return [metric for metric in MEANINGS if metric in self.board.columns]

    @cached_property
    def gains(self) -> Array:
        """[model] the share of seasonal naive's error that each model does not make."""
        board = self.board if BASELINE in self.request.models else self._baseline_board()
        baseline = board.filter(pl.col("model") == BASELINE)[self.error].to_numpy()
        return np.asarray(1 - divide(self.board[self.error].to_numpy(), baseline))

    @property
    def main(self) -> Table:
        others = [
            name for name in ("wape", "bias", "coverage") if name != self.metric and name in self.metrics
        ]
        seconds = [f"{value:,.1f}" if value >= 0.1 else "<0.1" for value in self.board["seconds"]]
        columns = [
            ("Model", self.board["model"].to_list()),
            self._column(self.metric),
            ("Gain over seasonal naive", formats.percents(self.gains, signed=True)),
            ("Run time (s)", seconds),
        ]
        return table_of([*columns, *map(self._column, others)])

    @property
    def full(self) -> Table:
        return table_of([("Model", self.board["model"].to_list()), *map(self._column, self.metrics)])

    @property
    def tiles(self) -> list[Tile]:
        scores = {metric: self._column(metric)[1][0] for metric in self.metrics}
        tiles = [
            Tile("Best model", self.board["model"][0], f"{title(self.metric)} {scores[self.metric]}"),
            Tile("Its gain", formats.percent(self.gains[0], signed=True), "over seasonal naive"),
            Tile("Its typical miss", scores["wape"], "of sales (WAPE)"),
        ]
        if "coverage" in scores:
            note = f"of actuals in the {formats.range_name(self.request.config)}"
            tiles.append(Tile("Its coverage", scores["coverage"], note))
        return tiles

    def _column(self, metric: str) -> tuple[str, list[str]]:
        return title(metric), score_texts(metric, self.board[metric])

    def _baseline_board(self) -> pl.DataFrame:
        """Seasonal naive is cheap, so a backtest that did not list it can still be measured against it."""
        config = self.request.config
        levels = config.forecast.quantiles if self.error == "pinball" else ()
        changes = {"models": (BASELINE,), "metric": self.error, "quantiles": levels}
        config = config.model_copy(update={"forecast": config.forecast.model_copy(update=changes)})
        with TemporaryDirectory() as folder, Store(folder) as store:
            request = replace(self.request, config=config, models=config.build_models())
            return run_backtest(request, store, _in_turn).tables["leaderboard"]


def _in_turn(jobs: Sequence[Job]) -> None:
    for job in jobs:
        run_job(job)
