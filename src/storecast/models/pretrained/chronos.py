"""Chronos-2, a pretrained transformer that forecasts a series from its history and its known columns."""

from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from math import ceil
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from storecast.config.metrics import METRICS, MetricName
from storecast.config.section import Names
from storecast.errors import InputError
from storecast.models.base import Prediction
from storecast.models.columns import NamesColumns, pick
from storecast.models.pretrained.weights import locate
from storecast.numerics.arrays import Array, divide, fill, known_mean
from storecast.numerics.imports import IMPORTING
from storecast.panel.dataset import Column
from storecast.panel.panel import Panel

_LIBRARIES = ("chronos-forecasting", "torch", "transformers")
_PATCH = 16  # Periods that the network reads as one token.
_TOKENS_AT_ONCE = 512
_TOKEN_SECONDS = {True: 1.1e-3, False: 2.8e-3}  # On one core, by whether it is in bfloat16.
_LIGHT_CONTEXT = 400  # Of days, a year and a month.


class Chronos(NamesColumns):
    """Nothing is trained, and each series is forecast by itself."""

    fills_gaps: ClassVar[bool] = False

    metric: MetricName = "rmsse"
    """Whether it gives the mean or the median; the config's, unless given."""
    known: Names | None = None
    """The known columns to use; by default all but the price."""
    context: int = Field(1120, ge=_PATCH, le=8192)
    """The most periods of history that it reads. Of days, the default is three years."""
    precision: Literal["auto", "bfloat16", "float32"] = "auto"
    weights: str | None = None
    """A folder; by default they come from the hub."""
    revision: str = "main"
    """Once checked, the commit or the folder's checksum. That is what a fit's key and its worker get."""

    @model_validator(mode="after")
    def _find_weights(self) -> Self:
        try:
            self._libraries()
        except PackageNotFoundError:
            raise ValueError(
                'Chronos-2 needs storecast installed with its chronos extra: ".[chronos]"'
            ) from None
        vars(self)["revision"] = locate(self.weights, self.revision)[1]
        return self

    def __repr__(self) -> str:
        """A fit's key is made of this."""
        return f"{super().__repr__()} {self._libraries()}"

    @property
    def named(self) -> tuple[str, ...]:
        return self.known or ()

    def cost(self, panel: Panel) -> float:
        rows = len(panel) + sum(self._usable(panel, column).sum() for column in self._columns(panel))
        return float(rows * self._tokens(panel) * _TOKEN_SECONDS[self._bfloat16()])

    def lighter(self) -> Self:
        return self.model_copy(update={"context": min(self.context, _LIGHT_CONTEXT)})

    def predict(self, panel: Panel, wanted: Array) -> Prediction:
        try:
            folder, revision = locate(self.weights, self.revision)
        except ValueError as error:  # On another machine than the one that checked. No fallback may hide it.
            raise InputError(f"Chronos-2: {error}.") from None
        if revision != self.revision:
            raise InputError(f"{folder}: these weights differ from those that the run began with.")
        rows, series, is_sales = self._rows(panel, wanted)
        values = np.full((len(panel), panel.horizon), np.nan)
        # A series' rows go through the network together.
        turn = np.searchsorted(series, series) // max(1, _TOKENS_AT_ONCE // self._tokens(panel))
        for number in np.unique(turn):
            chosen = turn == number
            past, ahead = np.hsplit(rows[chosen], [-panel.horizon])
            levels, found = _network().quantiles(
                folder, revision, self._bfloat16(), past, ahead, series[chosen]
            )
            own = series[chosen & is_sales]
            lowest = np.where((panel.past[own] < 0).any(axis=1), -np.inf, 0)[:, None, None]
            values[own] = self._centre(np.array(levels), np.maximum(found[is_sales[chosen]], lowest))
        return Prediction(values[wanted[:, panel.history :]])

    def _rows(self, panel: Panel, wanted: Array) -> tuple[Array, Array, Array]:
        """[row, period] sales and covariates in the order of their series; each row's series; which are sales."""
        start = self._start(panel)
        sales = panel.sales[:, start:]
        begun = np.logical_or.accumulate(~np.isnan(sales), axis=1)
        asked = wanted.any(axis=1) & begun[:, -1]
        layers = [(sales, asked)]
        for column in self._columns(panel):
            values = column.values[:, start : panel.width]
            values = _usual_sales(values, sales) if column.categorical else values
            layers.append((np.where(begun, values, np.nan), asked & self._usable(panel, column)))
        series = np.concatenate([np.flatnonzero(used) for _, used in layers])
        order = np.argsort(series, kind="stable")
        rows = np.concatenate([values[used] for values, used in layers], dtype=np.float32)
        return rows[order], series[order], order < asked.sum()

    def _centre(self, levels: Array, quantiles: Array) -> Array:
        """[series, lead] from [series, level, lead]. For the mean, each stands for the chances nearest to it."""
        if METRICS[self.metric].aim.centre == "median":
            return np.asarray(np.sort(quantiles, axis=1)[:, np.abs(levels - 0.5).argmin()])
        return np.asarray(np.diff(np.r_[0, (levels[1:] + levels[:-1]) / 2, 1]) @ quantiles)

    def _columns(self, panel: Panel) -> list[Column]:
        """The price only if it is asked for, since the network may let a higher one raise a forecast."""
        usual = [name for name in panel.known if name != panel.price]
        return list(pick(panel, usual if self.known is None else self.known).values())

    def _usable(self, panel: Panel, column: Column) -> Array:
        """[series] whether the column varied while sales were seen. If not, it has no effect to learn, and no scale."""
        past = slice(self._start(panel), panel.history)
        values, seen = column.values[:, past], ~np.isnan(panel.sales[:, past])
        return np.asarray(
            values.max(1, where=seen, initial=-np.inf) > values.min(1, where=seen, initial=np.inf)
        )

    def _start(self, panel: Panel) -> int:
        return max(0, panel.history - self.context)

    def _tokens(self, panel: Panel) -> int:
        return ceil(min(panel.history, self.context) / _PATCH) + 1 + ceil(panel.horizon / _PATCH)

    def _bfloat16(self) -> bool:
        return _network().quick_in_bfloat16() if self.precision == "auto" else self.precision == "bfloat16"

    @staticmethod
    def _libraries() -> list[str]:
        return [version(name) for name in _LIBRARIES]


def _network() -> Any:
    with IMPORTING:
        return import_module("storecast.models.pretrained.network")


def _usual_sales(codes: Array, sales: Array) -> Array:
    """A text column as numbers: the series' mean sales at each level, with its overall mean as one more period."""
    cells = np.arange(len(codes))[:, None] * (int(codes.max()) + 1) + codes.astype(np.int64)
    cells = np.unique(cells, return_inverse=True)[1]
    totals, counts = (np.bincount(cells.ravel(), x.ravel())[cells] for x in (fill(sales), ~np.isnan(sales)))
    return divide(totals + known_mean(sales)[:, None], counts + 1)
