"""Whether the last period's rows and sales have all arrived, judged by the periods like it."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from storecast.arrays import Array, divide
from storecast.data.dataset import Dataset, padded

EVIDENCE = 4
"""The fewest earlier periods that anything is judged by."""
_LIKE = 8  # A period is compared with this many before it; a day, with those of its weekday.
_YEAR_END = {(12, 24), (12, 25), (12, 26), (12, 31), (1, 1)}


def loaded(dataset: Dataset, has_row: Array, least: float) -> tuple[bool, str]:
    """Whether the last period of `has_row` has `least` of its usual rows and sales, and a sentence on it."""
    length = has_row.shape[1]
    day = dataset.periods.dates(length - 1).item()
    if dataset.periods.frequency == "daily" and (
        (day.month, day.day) in _YEAR_END or day in dataset.events["day"]
    ):
        return True, f"{day} is a holiday, so its sales are not judged."
    closed = np.zeros_like(has_row) if dataset.open is None else padded(dataset.open, length) == 0
    trading = has_row & ~closed
    per_row = divide(dataset.sales[:, :length].sum(axis=0, where=trading), trading.sum(axis=0), np.nan)
    rows, few = _against_usual(dataset, (has_row | closed).sum(axis=0), least)
    sales, low = _against_usual(dataset, per_row / _lift(dataset, per_row, trading), least)
    if np.isnan(rows):
        return True, f"There are too few periods like {day} to judge it by."
    detail = f"{day} has {rows:.0%} of the usual rows"
    detail += "." if np.isnan(sales) else f" and {sales:.0%} of the usual sales a row."
    if few or low:
        before = dataset.periods.last_day(length - 1)
        return False, f"The last period looks half loaded. {detail} --as-of {before} leaves it out."
    return True, detail


def _lift(dataset: Dataset, amounts: Array, trading: Array) -> Array:
    """[period] the factor that the known flags put on `amounts`, learned from all periods but the last.

    Without it, half of a promotion day passes for a whole plain one.
    """
    week, length = dataset.periods.week, len(amounts)
    columns = (padded(each.values, length) for each in dataset.known.values() if not each.categorical)
    on = [((values > 0) & trading).sum(axis=0) for values in columns]
    flags = divide(np.reshape(on, (-1, length)), trading.sum(axis=0), 0.0).T
    logs = np.log(np.where(amounts > 0, amounts, np.nan))[:-1]
    changes = logs[week:] - logs[:-week]
    switches = (flags[:-1][week:] - flags[:-1][:-week])[~np.isnan(changes)]
    # Clipped and shrunk, so that one Christmas or a rare flag sets no large effect.
    changes = np.clip(changes[~np.isnan(changes)], -np.log(2), np.log(2))
    effects = np.linalg.solve(switches.T @ switches + np.eye(len(on)), switches.T @ changes)
    return np.asarray(np.exp(flags @ effects))


def _against_usual(dataset: Dataset, amounts: Array, least: float) -> tuple[float, bool]:
    """The last of `amounts` as a share of the usual, and whether it is too low for noise or the season."""
    week, year = dataset.periods.week, dataset.periods.year
    before = np.concatenate([np.full(_LIKE * week, np.nan), amounts[:-1]])
    like = np.sort(sliding_window_view(before, _LIKE * week)[:, ::week], axis=1)
    count = (~np.isnan(like)).sum(axis=1)
    # The second lowest, so that an ordinary period after a peak season is not low.
    usual = np.where(count > 1, like[np.arange(len(like)), count // 5], np.nan)
    shares = divide(amounts, np.where(usual > 0, usual, np.nan), np.nan)
    past = shares[:-1][np.isfinite(shares[:-1])]
    if len(past) < EVIDENCE:
        return np.nan, False
    last_year = shares[-year - 3 : -year] if len(shares) > year else shares[:0]
    explained = np.fmin.reduce(last_year, initial=np.quantile(past, 0.02))
    return float(shares[-1]), bool(shares[-1] < min(least, 0.8 * explained))
