"""A planner's file: a short list, typed by hand, whose rows name series by their keys and attributes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Self

import numpy as np
import polars as pl

from storecast.config.data import DataConfig
from storecast.errors import InputError
from storecast.numerics.arrays import Array
from storecast.panel.dataset import Dataset
from storecast.panel.lifecycle import ALWAYS
from storecast.planning.percent_cells import percent_cells
from storecast.reading.findings import quoted, some
from storecast.reading.header import Wanted, folded
from storecast.reading.reader import Reader
from storecast.reading.table import Part, Table
from storecast.reading.text.dates import NO_DAY, read_dates
from storecast.reading.text.numbers import Cell, Numbers, read_numbers

_REMARK = re.compile(
    r"^#|note|comment|remark|desc|name|title|label|campaign|reason|^who$|owner|^(promo\w*)?id$"
)
_LARGEST_BARE_SHARE = 2
_MONTH = r"^(\p{L}{3,}\W*\d{2,4}|\d{4}\W+(\d\d?|\p{L}{3,})|\d\d?\W\d{4})$"


@dataclass(frozen=True)
class PlanSheet:
    """The rows that hold data. Arrays have an entry a row, and a bad cell raises InputError."""

    table: Table
    columns: tuple[str, ...]
    """The columns that name series."""
    date_order: str | None = None
    _texts: dict[str, pl.Series] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.table)

    def keep(self, rows: Array) -> Self:
        return replace(self, table=self.table.keep(rows))

    def text(self, column: str) -> pl.Series:
        """Null where it is blank, or the file lacks the column."""
        if column not in self.table.frame.columns or not len(self):
            return pl.Series(column, [None] * len(self), pl.String)
        if column not in self._texts:
            labels = self.table.labels(column)
            self._texts[column] = labels.names.gather(labels.codes).replace("", None).alias(column)
        return self._texts[column]

    def given(self, column: str) -> Array:
        return self.text(column).is_not_null().to_numpy()

    def numbers(self, column: str, *, flags: bool = False) -> Array:
        """NaN where blank. With `flags`, yes and no are 1 and 0."""
        if not self.given(column).any():
            return np.full(len(self), np.nan)
        read = self._numbers(column, flags)
        # A broken formula is no blank: it would silently drop the planner's figure.
        broken = self.text(column).str.starts_with("#").fill_null(False).to_numpy()
        self.refuse(
            broken | read.are(Cell.WORD), f"{column} is not a number", "Correct it, or leave it blank."
        )
        fix = "Write it without a thousands mark, or set [data] decimal."
        self.refuse(read.are(Cell.AMBIGUOUS), f"{column} could have a decimal mark or a thousands mark", fix)
        return read.values.astype(np.float64)

    def amounts(self, column: str) -> Array:
        """Like `numbers`, for a column in which a percentage would be a mistake."""
        self.refuse(self._percent(column), f"{column} is a percentage", "Give a plain number.")
        return self.numbers(column)

    def shares(self, column: str) -> Array:
        """20% or 0.2. A bare 20 is refused."""
        values = self.numbers(column)
        bare = ~self._percent(column) & (np.abs(values) >= _LARGEST_BARE_SHARE)
        if bare.any() and self._is_workbook:
            shown, rows = percent_cells(self.table.location), np.flatnonzero(bare)
            cells = zip(self.table.numbers(rows).tolist(), values[rows].tolist(), strict=True)
            bare[rows] = [(row, round(value, 6)) not in shown for row, value in cells]
        self.refuse(
            bare, f"{column} is not a share", "Write 20% or 0.2 for a fifth, and 200% for twice as much."
        )
        return values

    def days(self) -> tuple[Array, Array]:
        """`start` and `end` in days since 1970, both included; `ALWAYS` where they are blank."""
        texts = pl.concat([self.text("start").alias("day"), self.text("end").alias("day")])
        given = texts.is_not_null().to_numpy()
        days = np.repeat(np.array(ALWAYS), len(self))
        if given.any():
            days[given] = self._days(texts, given, 1)
            ends = given & (np.arange(len(days)) >= len(self))
            days[ends] = self._days(texts, given, 7)[ends[given]]
            months = ends & (days != NO_DAY) & texts.str.contains(_MONTH).fill_null(False).to_numpy()
            months &= days == days.astype("M8[D]").astype("M8[M]").astype("M8[D]").astype(int)
            days[months] = (days[months].astype("M8[D]").astype("M8[M]") + 1).astype("M8[D]").astype(int) - 1
        first, last = days.reshape(2, -1)
        for name, own in (("start", first), ("end", last)):
            self.refuse(own == NO_DAY, f"{name} is not a date", "Write it as 2024-03-31.")
        first, last = np.clip([first, last], *ALWAYS)
        self.refuse(last < first, "end is before start", "Correct the dates.")
        return first, last

    def show(self, row: int) -> str:
        """A row's number and what it holds."""
        cells = ((name, self.text(name)[int(row)]) for name in self.table.frame.columns)
        held = [
            f"{name} {quoted(cell.removesuffix(' 00:00:00'))}" for name, cell in cells if cell is not None
        ]
        return f"{self.table.place(int(row))} ({', '.join(held)})"

    def refuse(self, rows: Array, what: str, fix: str) -> None:
        """Raise InputError if the mask `rows` marks any."""
        if len(found := np.flatnonzero(rows)):
            shown = some([self.show(row) for row in found[:3]], len(found))
            raise InputError(f"{self.table.name}: {what} in {shown}. {fix}")

    @property
    def _is_workbook(self) -> bool:
        return any("(sheet " in part.name for part in self.table.parts)

    def _percent(self, column: str) -> Array:
        return self.text(column).str.ends_with("%").fill_null(False).to_numpy()

    def _numbers(self, column: str, flags: bool) -> Numbers:
        """The config's decimal mark is that of the sales, so here it only settles a doubt."""
        plain = replace(self.table, form=self.table.form.model_copy(update={"decimal": None}))
        if not self._is_workbook:
            stated = read_numbers(self.table, column, flags=flags)
            if not stated.are(Cell.WORD).any():
                return stated
        return read_numbers(plain, column, flags=flags)

    def _days(self, texts: pl.Series, given: Array, week_day: int) -> Array:
        """A few dates show no rhythm, so only the sales or the config can tell 03/04 from 04/03."""
        written, form = texts.drop_nulls(), self.table.form
        if form.date_format and NO_DAY not in (stated := read_dates(written, form, None, week_day).days):
            return stated
        form = form.model_copy(update={"date_format": None})
        orders = [self.date_order] if self.date_order else ["day first", "month first"]
        one, *others = (read_dates(written, form, order, week_day).days for order in orders)
        doubt = np.zeros(len(texts), bool)
        doubt[given] = one != others[0] if others else False
        self.refuse(
            doubt[: len(self)] | doubt[len(self) :],
            "a date could be day first or month first",
            "Write it as 2024-03-31, or save the file as a workbook.",
        )
        return one


def read_sheet(
    reader: Reader,
    location: str,
    config: DataConfig,
    dataset: Dataset,
    own: Sequence[str],
    text: Sequence[str] = (),
) -> PlanSheet:
    """`own` are the file's columns beside the scope, each optional; `text` are those of them that hold words."""
    scope = tuple(name for name in dataset.hierarchy.table.columns if name not in own)
    form = config.model_copy(update={"sheet": None})
    wanted = Wanted((), (*scope, *own), (*scope, *text), rename=config.rename)
    if (table := reader.read(location, form, wanted)) is None:
        raise reader.findings.error()
    sheet = PlanSheet(table, tuple(name for name in scope if name in table.frame.columns), dataset.date_order)
    sheet = sheet.keep(np.any([sheet.given(name) for name in table.frame.columns], axis=0))
    _check_header(sheet, wanted, dataset.hierarchy.key_names)
    return sheet


def empty_sheet(config: DataConfig) -> PlanSheet:
    return PlanSheet(Table("", config, pl.DataFrame(), (Part("", 0, 1, 0, ",", ()),)), ())


def _check_header(sheet: PlanSheet, wanted: Wanted, keys: Sequence[str]) -> None:
    """A missing column means all, so one that is misspelt, or is no attribute, would widen every row."""
    missing = {folded(name): name for name in wanted.optional if name not in sheet.table.frame.columns}
    exact = all(sheet.given(key).all() for key in keys)
    for part in sheet.table.parts:
        used = {at for places in wanted.positions(part.header).values() for at in places}
        for name in (name for at, name in enumerate(part.header) if at not in used and folded(name)):
            key = folded(name)
            close = get_close_matches(key, missing, 1, 0.75) or [each for each in missing if each in key]
            if not key.startswith("#") and (close or not (exact or _REMARK.search(key))):
                hint = f"Did you mean {quoted(missing[close[0]])}? " if close else ""
                raise InputError(
                    f"{part.name}: the column {quoted(name)} is not known. {hint}The file may have "
                    f"{', '.join(wanted.optional)}. To choose series by another column, add it to [data] "
                    "attributes. To keep a column of remarks, start its name with #."
                )
