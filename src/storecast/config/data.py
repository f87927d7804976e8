"""The `[data]` table: where the sales are, and what their columns mean."""

import datetime
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from storecast.config.calendar_columns import DateParts, PeriodOne
from storecast.config.section import Location, Names, Section, Zone, listed

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

OUTPUT_COLUMN = re.compile(
    r"model|forecast|actual|as_of|fallback|metric|value|level|key|lead|imputed|first_date|last_date"
    r"|count|bias|outside|statistical|reason|driver|q\d[\d._]*"
)
"""The names that output tables use beside the keys, the group and the date."""
SELECTOR = re.compile(r"\*|\^.*\$")
"""Names that polars would take for a pattern of columns."""


class FileFormat(Section):
    """What a file's own text cannot always settle."""

    encoding: str = "utf-8"
    date_format: str | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    timezone: Zone | None = None

    @field_validator("encoding")
    @classmethod
    def _is_codec(cls, name: str) -> str:
        try:
            "a".encode(name)
        except (LookupError, UnicodeError):
            raise ValueError(
                f"{name!r} is not an encoding; use one such as utf-8, cp1252 or utf-16"
            ) from None
        return name

    @field_validator("date_format")
    @classmethod
    def _has_year(cls, pattern: str | None) -> str | None:
        if pattern is not None and not re.search(r"%[YyG]", pattern):
            raise ValueError(f'{pattern!r} has no year; write it like "%d/%m/%Y" or "%m/%d/%y"')
        return pattern


class Dating(FileFormat):
    """Where the files of a config have their dates."""

    date: str
    date_parts: DateParts | None = None
    period_one: PeriodOne | None = None


class Since(Section):
    """The columns that give the day on which a flag turns on."""

    date: str | None = None
    year: str | None = None
    month: str | None = None
    week: str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for name in (self.date, self.year, self.month, self.week) if name)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if len(self.columns) != (1 if self.date else 2) or not (self.date or self.year):
            raise ValueError("name the columns as date, as month and year, or as week and year")
        return self


class TableConfig(FileFormat):
    path: Location
    on: Names | None = Field(None, min_length=1)
    absent: Literal["zero", "unknown"] = "unknown"
    since: dict[str, Since] = Field(default_factory=dict)


class Exclusion(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    first: datetime.date
    last: datetime.date
    where: dict[str, Names] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_pair(cls, given: Any) -> Any:
        if isinstance(given, list | tuple) and len(given) == 2:
            return {"first": given[0], "last": given[1]}
        if not isinstance(given, dict | cls):
            raise ValueError("give a list of ranges, such as [[2020-03-16, 2020-05-10]]")
        return given

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.last < self.first:
            raise ValueError(f"the range [{self.first}, {self.last}] ends before it starts; swap its dates")
        return self


class DataConfig(Dating):
    sales: Location
    keys: Names
    target: str
    series_columns: Names = ()
    store: str | Literal[False] | None = None
    group: str | None = None
    known: Names = ()
    price: str | None = None
    attributes: Names = ()
    categorical: Names = ()
    future: Location | None = None
    future_rows: Literal["listed", "all"] | None = None
    open: str | None = None
    in_stock: str | None = None
    exclude: tuple[Exclusion, ...] = ()
    absent: Literal["zero", "unknown"] | None = None
    holiday: str | None = None
    country: str | None = None
    region: str | None = None
    events: Location | None = None
    frequency: Literal["daily", "weekly", "monthly"] | None = None
    sum_to: Literal["daily", "weekly", "monthly"] | None = None
    week_label: Literal["end", "start"] = "end"
    week_ends: Annotated[Weekday, BeforeValidator(lambda day: str(day).lower())] = "sunday"
    similar_ids: Literal["refuse", "separate"] = "refuse"
    rename: dict[str, str] = Field(default_factory=dict)
    constants: dict[str, str] = Field(default_factory=dict)
    tables: tuple[TableConfig, ...] = ()

    @property
    def group_column(self) -> str | None:
        return self.group or (self.keys[-1] if len(self.keys) > 1 else None)

    @property
    def described(self) -> tuple[str, ...]:
        """The columns beside keys, date and target, which any of the files may hold."""
        names = (
            *self.known,
            self.open,
            self.in_stock,
            self.holiday,
            self.group,
            self.region,
            *self.attributes,
        )
        made = (*self.keys, *(flag for table in self.tables for flag in table.since))
        return tuple(dict.fromkeys(name for name in names if name and name not in made))

    @property
    def labels(self) -> tuple[str, ...]:
        """The columns that are text even where they hold only digits."""
        traits = (name for name in self.attributes if name not in self.known)
        return tuple(
            name for name in (*self.keys, *self.categorical, self.group, self.region, *traits) if name
        )

    @model_validator(mode="before")
    @classmethod
    def _price_is_known(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(price := given.get("price"), str):
            known = listed(given.get("known", ()))
            if isinstance(known, list | tuple) and price not in known:
                return given | {"known": [*known, price]}
        return given

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        if not self.keys:
            raise ValueError(
                'for a file of one series, set keys = ["series"] and constants = { series = "all" }'
            )
        core = [*self.keys, self.date, self.target]
        for name in core:
            if core.count(name) > 1:
                raise ValueError(f"{name!r} is named twice among keys, date and target; give it one role")
        if self.target in self.described:
            raise ValueError(
                f"the target {self.target!r} is not known in advance; name it only as the target"
            )
        for other in (*self.known, self.open, self.in_stock, self.holiday, *self.described):
            if other in core:
                raise ValueError(f"models already see the keys and the date; give {other!r} no other role")
        if self.price and self.price in (*self.labels, self.open, self.in_stock, self.holiday):
            raise ValueError(f"the price {self.price!r} is an amount; give it no other role")
        if taken := set(self.series_columns) & {*self.keys, self.date, *self.described}:
            raise ValueError(
                f"{taken.pop()!r} is among series_columns, which hold sales; give it no other role"
            )
        if self.date_parts and self.period_one:
            raise ValueError("date_parts and period_one each give the dates; remove one")
        if self.frequency and self.sum_to and self.frequency != self.sum_to:
            raise ValueError("sum_to sets the frequency of the forecast; remove frequency")
        return self

    @model_validator(mode="after")
    def _no_clash_with_outputs(self) -> Self:
        written = (*self.keys, self.date, self.group, *self.attributes)
        for name in (*self.keys, self.date, self.target, *self.described):
            if SELECTOR.fullmatch(name) or (name in written and OUTPUT_COLUMN.fullmatch(name)):
                raise ValueError(
                    f"storecast keeps the column name {name!r} for itself. Add "
                    f'rename = {{ "{name}" = "my_{name}" }} and call it "my_{name}" in the config'
                )
        return self

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        joinable = (*self.keys, self.date)
        for allowed, names, setting in (
            (self.keys, [self.store] if self.store else [], "store"),
            (self.known, self.categorical, "categorical"),
            (joinable, [name for table in self.tables for name in table.on or ()], "a table's `on`"),
            (self.keys, [name for span in self.exclude for name in span.where], "an exclusion's `where`"),
        ):
            if strays := [name for name in names if name not in allowed]:
                raise ValueError(f"{setting} names {strays[0]!r}, but can only use {list(allowed)}")
        return self
