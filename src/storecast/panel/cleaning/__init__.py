"""Takes out of a panel's history what will not happen again, so that no model learns it."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from storecast.numerics.arrays import Array, divide, fill, from_blocks, known_mean, moving_mean
from storecast.panel.cleaning.disruptions import disrupted
from storecast.panel.cleaning.orders import without_bulk_orders
from storecast.panel.cleaning.steps import step_factors
from storecast.panel.cleaning.weeks import Weeks
from storecast.panel.panel import Panel


class Cause(IntEnum):
    RETURN = 1
    BULK_ORDER = 2
    DISRUPTION = 3
    STEP = 4


CAUSES = (None, "return or write-off", "one-off order", "disruption", "before a lasting step")


@dataclass(frozen=True)
class Cleaned:
    panel: Panel
    causes: Array
    """[series, history] int8: a `Cause`, or 0 where the sales stand as they were."""


class Changes(NamedTuple):
    """[cell] for each one that cleaning changed."""

    series: Array
    periods: Array
    values: Array
    """NaN where it is now unknown."""
    causes: Array


def clean(panel: Panel) -> Cleaned:
    """Uses the history alone, known columns included."""
    sales = panel.sales.copy()
    past, causes = sales[:, : panel.history], np.zeros((len(panel), panel.history), np.int8)

    def change(cells: Array, values: Array | float, cause: Cause) -> None:
        np.copyto(past, values, where=cells)
        causes[cells & (causes == 0)] = cause

    change(*_returns(past), Cause.RETURN)
    change(*without_bulk_orders(past, panel), Cause.BULK_ORDER)
    weeks, size = Weeks.of(past, panel), panel.periods.week
    if (blanked := disrupted(weeks)).any():
        # It may have begun or ended in the middle of the week next to it.
        days = moving_mean(from_blocks(blanked, size, panel.history).astype(np.float32), 2 * size - 1) > 0.01
        change(days & ~np.isnan(past), np.nan, Cause.DISRUPTION)
        weeks = replace(weeks, sales=np.where(blanked, np.nan, weeks.sales))
    if ((factors := step_factors(weeks)) != 1).any():
        factors = from_blocks(factors, size, panel.history)
        change((factors != 1) & (np.abs(past) > 0), past * factors, Cause.STEP)
    return Cleaned(replace(panel, sales=sales), causes)


def _returns(past: Array) -> tuple[Array, Array | float]:
    """A small return leaves a period with no sale. A large one hides what sold, which is then unknown.

    A series that is mostly below zero, such as a department for refunds, is left as it is.
    """
    negative = past < 0
    if not negative.any():
        return negative, 0.0
    negative &= (divide(negative.sum(axis=1), (~np.isnan(past)).sum(axis=1), 0.0) < 0.5)[:, None]
    usual = fill(known_mean(np.maximum(past, 0)))[:, None]
    return negative, np.where(-past > usual, np.nan, 0.0)
