"""The models of a backtest side by side, each against seasonal naive."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from storecast.config.metrics import METRICS
from storecast.numerics.arrays import Array, divide
from storecast.output.saved_run import SavedRun
from storecast.report import formats
from storecast.report.figures import Table, Tile, table_of
from storecast.report.scores import score_texts, title


@dataclass(frozen=True)
class Leaderboard:
    run: SavedRun
    board: pl.DataFrame

    @property
    def metric(self) -> str:
        return self.run.config.forecast.metric

    @property
    def error(self) -> str:
        """The metric that gains and breakdowns are in: one in which lower is better."""
        return self.metric if METRICS[self.metric].best == "lowest" else "wape"

    @property
    def metrics(self) -> list[str]:
        return [metric for metric in METRICS if metric in self.board.columns]

    @cached_property
    def gains(self) -> Array:
        """[model] the share of seasonal naive's error that each model does not make."""
        own, naive = (board[self.error].to_numpy() for board in (self.board, self.run["baseline"]))
        return np.asarray(1 - divide(own, naive))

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
            note = f"of actuals in the {formats.range_name(self.run.config)}"
            tiles.append(Tile("Its coverage", scores["coverage"], note))
        return tiles

    def _column(self, metric: str) -> tuple[str, list[str]]:
        return title(metric), score_texts(metric, self.board[metric])
