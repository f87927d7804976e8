"""Whether the last period arrived whole and once, judged at every level by the periods like it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from storecast.numerics.arrays import Array, divide, fill, known_median
from storecast.numerics.packed import row_ranges
from storecast.panel.dataset import Dataset, padded
from storecast.runs.gate.check import EVIDENCE, Check
from storecast.runs.gate.levels import PART_LIMIT, Level, LevelSums, levels, named

LAST_PERIOD = "last period loaded"
_LIKE = 8  # A period is compared with this many before it; a day, with those of its weekday.
_YEARS = 3
_DEVIATIONS = 3.0
_WIDE_STEP = 0.9
_LEAST_RISE = 1.6
_LARGE_GROUP = 0.1
_MARGIN = 1.25
_RARE = 0.02
_HOLIDAY_LIMIT, _HOLIDAY_PEAK = 3.0, 6.0
_STORE_RECORD, _GROUP_RECORD = 1.5, 3.0
_YEAR_END = ((12, 24), (12, 25), (12, 26), (12, 31), (1, 1))
_FACTORS = (10, 2, 3)
_CHANCE = 1e-8


@dataclass(frozen=True)
class Spans:
    """The last `size` periods of the first `length`, and the like spans before them, oldest first."""

    dataset: Dataset
    length: int
    size: int
    accepted: int = 0
    """The length of the data that was published past this check, if the published forecast's was."""

    @cached_property
    def periods(self) -> Array:
        """[span, size] positions."""
        grid = self.dataset.periods
        first = max(self.size - 1, self.length - _YEARS * grid.year - (_LIKE + 2) * grid.week)
        ends = np.arange(self.length - 1, first - 1, -grid.week)[::-1]
        return np.asarray(ends[:, None] + np.arange(1 - self.size, 1))

    def of(self, matrix: Array, rows: slice, count: int = 0) -> Array:
        """[series, span, size] of the last `count` spans, or of all."""
        return np.asarray(padded(matrix[rows], self.length)[:, self.periods[-count:]])

    @property
    def title(self) -> str:
        day = self.dataset.periods.dates(self.length - 1).item()
        return f"the week to {day}" if self.size > 1 else str(day)

    @cached_property
    def precedents(self) -> tuple[Array, bool]:
        """The spans at this time of earlier years, by the calendar and by each holiday that is near.

        Also whether a holiday is near that has none.
        """
        grid, count = self.dataset.periods, len(self.periods)
        monthly, one_day = grid.frequency == "monthly", grid.days * self.size == 1
        starts, ends = grid.starts(self.periods[:, 0]), grid.ends(self.periods[:, -1])
        year, reach = grid.year // grid.week, 4 if one_day else 7
        chosen = np.zeros(count, bool)
        for shift in (0,) if monthly else (-1, 0, 1):
            chosen[np.arange(count - 1 - year + shift, -1, -year)] = True
        years = range(grid.first.year, ends[-1].item().year + 2)
        year_end = [
            ("Year end", np.datetime64(f"{y}-{m:02}-{d:02}").item()) for y in years for m, d in _YEAR_END
        ]
        events = pl.concat(
            [self.dataset.events["name", "day"], pl.DataFrame(year_end, ["name", "day"], orient="row")]
        ).unique()
        days = events["day"].to_numpy()[:, None]
        near = (days >= starts - reach) & (days <= ends + reach)
        unseen = False
        for name in events["name"].filter(near[:, -1]).unique():
            before = near[(events["name"] == name).to_numpy() & ~near[:, -1]].any(axis=0)
            chosen |= before
            unseen |= one_day or not (before[EVIDENCE:-1].any() or monthly)
        # What a person has let pass may go on, or a lockdown would need an override every week.
        chosen[-2] |= self.periods[-2, -1] < self.accepted < self.length
        return np.flatnonzero(chosen[:-1]), unseen


def last_period(dataset: Dataset, length: int, judged: Array, least: float, accepted: int) -> Check:
    """Of the first `length` periods; in daily data, both the last day and the last week.

    `judged` is false for the series whose missing feed is forecast around.
    """
    day = dataset.periods.dates(length - 1).item()
    excluded = dataset.unknown is not None and dataset.unknown[:, length - 1].all()
    if excluded and not np.isnan(dataset.sales[:, length - 1]).all():
        return Check(LAST_PERIOD, True, f"{day} is excluded, so its sales are not judged.")
    if length <= (EVIDENCE + 1) * dataset.periods.week:
        return Check(LAST_PERIOD, True, f"There are too few periods like {day} to judge it by.")
    holiday = (day.month, day.day) in _YEAR_END or day in dataset.events["day"]
    sizes = {dataset.periods.week} | (set() if holiday else {1})
    tiers = levels(dataset.hierarchy)
    for size in sorted(sizes) if least else ():
        spans = Spans(dataset, length, size, accepted)
        if fault := _out_of_line(spans, tiers, judged, 1 / least) or _multiplied(spans, tiers):
            before = dataset.periods.last_day(length - size)
            return Check(LAST_PERIOD, False, f"{fault} A forecast with --as-of {before} leaves it out.")
    return Check(LAST_PERIOD, True, f"The rows and sales of {day} are in line with the periods like it.")


def _sums(spans: Spans, tiers: list[Level], judged: Array) -> tuple[LevelSums, list[str]]:
    """[unit, span] `rows`, those that `traded`, what they `sold`, and the drivers, whose names are returned.

    A driver is the sum of a flag, or, for a column that is always above 0, of its logarithm.
    """
    dataset, sums = spans.dataset, LevelSums(tiers)
    columns = [each.values for each in dataset.known.values() if not each.categorical]
    drivers = [f"log {number}" for number in range(len(columns))]
    for rows in row_ranges(*dataset.sales.shape):
        sales, counted = spans.of(dataset.sales, rows), judged[rows, None, None]
        has_row = ~np.isnan(sales) & counted
        closed = np.zeros_like(has_row) if dataset.open is None else spans.of(dataset.open, rows) == 0
        closed &= counted
        trading = has_row & ~closed
        if dataset.unknown is not None:
            trading &= ~spans.of(dataset.unknown, rows)
        part = {
            "rows": (has_row | closed).sum(axis=2),
            "traded": trading.sum(axis=2),
            "sold": np.where(trading, sales, 0).sum(axis=2),
        }
        for number, column in enumerate(columns):
            values = spans.of(column, rows)
            part[flag := f"flag {number}"] = (trading & (values > 0)).sum(axis=2)
            if drivers[number] == flag or (trading & (values <= 0)).any():
                drivers[number] = flag
            else:
                part[drivers[number]] = _logarithms(values, trading & ~np.isnan(values))
        sums.add(rows, part)
    return sums, drivers


def _out_of_line(spans: Spans, tiers: list[Level], judged: Array, limit: float) -> str | None:
    dataset, (summed, drivers) = spans.dataset, _sums(spans, tiers, judged)
    for level, sums in summed.levels:
        own, count = PART_LIMIT if level.column else limit, sums["traded"]
        # Rows that come late are a fault; more rows than usual are new series, which another check judges.
        if found := _unusual(spans, level, sums["rows"].astype(float), None, own, -1):
            return f"The last period looks half loaded: {found} rows."
        if level.column and spans.size < dataset.periods.week:
            continue  # One day of one store or group is too noisy.
        per_row = divide(sums["sold"], count)
        lift = _lift(per_row, [divide(sums[driver], count, 0.0) for driver in drivers])
        if level.column:
            # A store's first week after a refit, or one of a day or two, is no ordinary week.
            partial = count < known_median(np.where(count > 0, count, np.nan))[:, None] / 2
            per_row[partial] = np.nan
            per_row[:, 1:][count[:, :-1] == 0] = np.nan
        if level.stores and dataset.open is not None:
            per_row[per_row == 0] = np.nan  # Shut unannounced, which models do not learn from either.
        if found := _unusual(spans, level, per_row / lift, count, own, -1):
            return f"The last period looks half loaded: {found} sales a row."
        if found := _unusual(spans, level, per_row / lift, count, max(own, _LEAST_RISE), 1):
            return f"The last period looks too high: {found} sales a row."
    return None


def _logarithms(values: Array, given: Array) -> Array:
    """[series, span] the sum of a price's logarithm about its series' mean."""
    logs = np.log(np.where(given, values, 1))
    centre = divide(logs.sum(axis=(1, 2)), given.sum(axis=(1, 2)), 0.0)
    return np.asarray(logs.sum(axis=2) - centre[:, None] * given.sum(axis=2))


def _lift(amounts: Array, drivers: list[Array]) -> Array:
    """[unit, span] the factor that the known columns put on `amounts`, learned from all spans but the last.

    Without it, half of a promotion day passes for a whole plain one.
    """
    if not drivers:
        return np.ones_like(amounts)
    values = np.stack(drivers, axis=-1)
    changes = np.diff(np.log(np.where(amounts > 0, amounts, np.nan))[:, :-1])
    switches = np.diff(values[:, :-1], axis=1)[~np.isnan(changes)]
    # Clipped and shrunk, so that one Christmas or a rare flag sets no large effect.
    changes = np.clip(changes[~np.isnan(changes)], -np.log(PART_LIMIT), np.log(PART_LIMIT))
    effects = np.linalg.solve(switches.T @ switches + np.eye(len(drivers)), switches.T @ changes)
    return np.asarray(np.exp(values @ effects))


def _unusual(
    spans: Spans, level: Level, amounts: Array, rows: Array | None, limit: float, way: int
) -> str | None:
    """In words, the unit whose last amount is too high (`way` is 1) or too low (-1) for its noise and season.

    `rows` is given where the [unit, span] `amounts` are means a row.
    """
    parts = row_ranges(len(amounts), 4 * _LIKE * amounts.shape[1])
    usual = np.concatenate([_usual(amounts[units], way) for units in parts])
    shares = divide(amounts, np.where(usual > 0, usual, np.nan))
    beyond = fill(way * np.log(np.maximum(shares, 0.01)))
    floor = 0.01 * np.abs(fill(known_median(usual)))[:, None] + 1e-9
    steps = np.abs(np.diff(np.log(np.maximum(amounts[:, :-1], floor))))
    noise = _DEVIATIONS * fill(known_median(steps))[:, None]
    if way > 0 or level.column:
        # Promotions and seasonal lines move seldom, but far.
        rank = np.maximum((~np.isnan(steps)).sum(axis=1, keepdims=True) - 1, 0) * _WIDE_STEP
        noise = np.fmax(noise, 1.5 * np.take_along_axis(np.sort(steps), rank.astype(int), axis=1))
    weight = 1 if rows is None else rows
    change = fill(amounts - usual) * weight
    far = (beyond > np.log(limit)) & level.matters(change, fill(usual) * weight)
    far &= beyond > noise
    if way < 0 and level.column and rows is not None:
        # Slow stores have empty weeks, and lines sell out or are delisted.
        amount = fill(usual) * rows
        far &= (noise < np.log(2)) if level.stores else amount > _LARGE_GROUP * amount.sum(axis=0)
    precedents, unseen = spans.precedents
    # A holiday that was split over two weeks then may fall in one now.
    excused = 1.5 * beyond[:, precedents].max(axis=1, initial=0)
    if unseen:
        # Shoppers stock up on the days around a holiday, and for it some lines sell as they never have.
        peaks = way > 0 and (
            spans.size < spans.dataset.periods.week or bool(level.column and not level.stores)
        )
        excused = np.maximum(excused, np.log(_HOLIDAY_PEAK if peaks else _HOLIDAY_LIMIT))
    if way > 0 and level.column:
        highest = np.fmax.reduce(amounts[:, :-1], axis=1)
        far[:, -1] &= amounts[:, -1] > highest * (_STORE_RECORD if level.stores else _GROUP_RECORD)
    # The more units, the further the furthest of them goes by chance, so the level's own record counts too.
    record = np.where(far, beyond, 0)[:, :-1].max(axis=0)
    own = np.quantile(beyond[:, :-1], 1 - _RARE, axis=1, method="lower")
    excused = np.maximum(np.maximum(excused, own), np.quantile(record, 1 - _RARE, method="lower"))
    faulty = far[:, -1] & (beyond[:, -1] > excused + np.log(_MARGIN))
    if not faulty.any():
        return None
    unit, name = named(level, faulty, change[:, -1])
    return f"for {spans.title}, {name} has {shares[unit, -1]:,.0%} of the usual"


def _usual(amounts: Array, way: int) -> Array:
    """The second lowest or highest of the spans before each, so that an ordinary one after a peak is not low."""
    before = np.pad(amounts[:, :-1], ((0, 0), (_LIKE, 0)), constant_values=np.nan)
    like = way * -np.sort(-way * sliding_window_view(before, _LIKE, axis=1), axis=2)
    count = (~np.isnan(like)).sum(axis=2, keepdims=True)
    return np.where(count >= EVIDENCE, np.take_along_axis(like, count // 5, axis=2), np.nan)[..., 0]


def _multiples(spans: Spans, places: int) -> Array | None:
    """[3, factor, series] of the last span: its figures that are no multiple, the log chance of none, its size.

    None if a figure has more decimals than `places`.
    """
    matrix = spans.dataset.sales
    found = np.empty((3, len(_FACTORS), len(matrix)))
    for rows in row_ranges(*matrix.shape):
        sales = fill(spans.of(matrix, rows, _LIKE + 1)) * 10**places
        if not np.allclose(sales, digits := sales.round(), 0, 1e-3):
            return None
        found[2, :, rows] = np.abs(digits[:, -1]).sum(axis=1)
        sold = (selling := digits != 0).sum(axis=2)
        for number, factor in enumerate(_FACTORS):
            multiples = (selling & ((digits / factor).round() * factor == digits)).sum(axis=2)
            # By each series' own past, since some sell in packs.
            odds = (multiples[:, :-1].sum(axis=1) + 1) / (sold[:, :-1].sum(axis=1) + 1)
            found[0, number, rows] = sold[:, -1] - multiples[:, -1]
            found[1, number, rows] = sold[:, -1] * np.log(np.maximum(odds, 1 / factor))
    return found


def _multiplied(spans: Spans, tiers: list[Level]) -> str | None:
    """Lines sent twice leave every figure even, which shows however noisy the sales are."""
    found = next((each for places in range(4) if (each := _multiples(spans, places)) is not None), None)
    if found is None:
        return None
    for factor, others, surprise, amounts in zip(_FACTORS, *found, strict=True):
        for level in tiers:
            chance = level.sums(surprise)
            faulty = (level.sums(others) == 0) & (chance < np.log(_CHANCE))
            if level.column and not level.stores:  # One small line of thousands may be on offer in twos.
                faulty &= level.matters(size := level.sums(amounts), size)
            if faulty.any():
                return (
                    f"The last period looks sent twice, or in another unit: for {spans.title}, every figure "
                    f"of {named(level, faulty, chance)[1]} is a multiple of {factor}."
                )
    return None
