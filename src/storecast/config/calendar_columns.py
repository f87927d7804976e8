"""Dates that no one column of a file holds."""

import datetime
from typing import Self

from pydantic import model_validator

from storecast.config.section import Section


class DateParts(Section):
    """The columns that together give the date."""

    year: str
    month: str | None = None
    week: str | None = None
    day: str | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if bool(self.month) == bool(self.week) or (self.week and self.day):
            raise ValueError(
                "name the columns of year and week, of year and month, or of year, month and day"
            )
        return self


class PeriodOne(Section):
    """The date of the period that is numbered 1, under the unit that the numbers count."""

    day: datetime.date | None = None
    week: datetime.date | None = None
    month: datetime.date | None = None

    @model_validator(mode="after")
    def _one_unit(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("give one of day, week and month, such as { week = 2024-01-07 }")
        return self
