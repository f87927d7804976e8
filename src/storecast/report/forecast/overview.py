"""A forecast and its history for every view, from one pass over the parts of the chain."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array, divide, fill
from storecast.numerics.packed import row_ranges
from storecast.planning.drivers import OVERRIDES
from storecast.report import formats
from storecast.report.forecast.part import AHEAD, VISIBLE_SHARE, Cells, Figures, Part
from storecast.report.forecast.risks import Lookahead, Risk, risks
from storecast.report.forecast.scene import Scene, driver_rank
from storecast.report.forecast.survey import Survey
from storecast.report.views import CHAIN

_CELLS_A_LEAD = 16
"""A period of the horizon, with its rows in the long tables, takes as much room as this many of the history."""


@dataclass(frozen=True)
class Comparison:
    """[view]: the forecast and another figure, each summed over the cells that both have; else NaN."""

    forecast: Array
    other: Array

    @property
    def change(self) -> Array:
        return np.asarray(self.forecast - self.other)

    @property
    def growth(self) -> Array:
        return divide(self.change, np.abs(self.other))


@dataclass(frozen=True)
class Overview(Scene):
    """It holds a few numbers for each series and the matrices of the totals. `lines` fetches those of series."""

    judged: bool = True
    """Whether to look for risks."""

    @property
    def risks(self) -> list[Risk]:
        return self._pass[2]

    @property
    def size(self) -> Array:
        """[view] the larger of its forecast and its usual sales over a horizon."""
        return self._figures.size

    @property
    def summed(self) -> tuple[Array, Array, Array]:
        """[view] the forecast over the whole horizon, and its range's ends. Only series have a range."""
        return self._figures.forecast, self._figures.low, self._figures.high

    @property
    def against_previous(self) -> Comparison:
        return Comparison(self._figures.now_of_previous, self._figures.previous)

    @property
    def against_last_year(self) -> Comparison:
        return Comparison(self._figures.now_of_last_year, self._figures.last_year)

    @property
    def growth_in_all(self) -> float:
        """The chain's forecast against its sales on last year's dates, whichever series those came from."""
        now, then = self.totals_ahead[0, CHAIN], self.last_year(self._survey.lines["observed"][CHAIN])
        both = ~np.isnan(then + now)
        return float(Comparison(now[both].sum(), then[both].sum()).growth)

    @cached_property
    def fallbacks(self) -> pl.Series:
        """[series] why it fell back; null if it did not."""
        return pl.concat(self._survey.fallbacks)

    @cached_property
    def totals_ahead(self) -> Array:
        """[3, total view, horizon]: the forecast, and the low and high ends of its range."""
        ahead = np.full((len(AHEAD), self.views.totals, self.horizon), np.nan)
        if self.has("totals"):
            table = self._totals()
            periods = self.periods.containing(table[self.dataset.date_name].to_numpy())
            cells = Cells(table, self.views.find(table), periods, self.views.totals)
            ahead = cells.ranged(self.with_range("totals"), self.history, self.horizon)
        ahead[0] = self._survey.lines["forecast"][:]
        return ahead

    @property
    def marks(self) -> list[str]:
        """The names of the bits of the line "marks"."""
        return [mark.name for _, mark in sorted(self._survey.marks.items())]

    @property
    def drivers(self) -> list[str]:
        """The names of the lines "driver 0" and so on."""
        return sorted(self._survey.drivers, key=driver_rank)

    @cached_property
    def notes(self) -> list[str]:
        """The sentences that the line "notes" numbers from 1."""
        return [f"{label}: {reason}" for label, own in self._survey.reasons.items() for reason in sorted(own)]

    @property
    def part_size(self) -> int:
        """The number of views whose `lines` can be held at once."""
        return len(self.views) if len(self._spans) == 1 else self._spans[0].stop

    def lines(self, views: Array) -> dict[str, Array]:
        """[view, period] by name: all that their charts draw."""
        own = views >= self.views.totals
        sides = [(~own, self._total_lines(views[~own]))]
        if own.any():
            series = views[own] - self.views.totals
            part = self._only_part or Part(self, np.sort(series))
            sides.append((own, self._series_lines(part, np.searchsorted(part.series, series))))
        lines: dict[str, Array] = {}
        for places, side in sides:
            for name, line in side.items():
                if name not in lines:
                    lines[name] = np.full((len(views), line.shape[1]), _blank(line), line.dtype)
                lines[name][places] = line
        none = 0 * np.abs(lines["forecast"])
        drivers = {name: fill(lines.pop(f" {name}"), none) for name in self.drivers}
        lines |= {f"driver {n}": np.round(values, 2) for n, values in enumerate(drivers.values())}
        if (change := drivers.get(OVERRIDES)) is not None:
            changed = fill(change).any(axis=1, keepdims=True)
            lines["statistical"] = np.where(changed, lines["forecast"] - change, np.nan)
        return lines

    def parts(self) -> Iterator[Part]:
        if self._only_part:
            yield self._only_part
            return
        for span in self._spans:
            if len(series := np.arange(*np.searchsorted(self.rows, [span.start, span.stop]))):
                yield Part(self, series, np.arange(span.start, span.stop))

    @cached_property
    def _spans(self) -> list[slice]:
        return row_ranges(len(self.dataset.keys), self.dataset.length + _CELLS_A_LEAD * self.horizon)

    @cached_property
    def _only_part(self) -> Part | None:
        """That of a small chain, which is kept, so that nothing is read twice."""
        if len(self._spans) > 1:
            return None
        return Part(self, np.arange(len(self.rows)), np.arange(len(self.dataset.keys)))

    @cached_property
    def _pass(self) -> tuple[Survey, Figures, list[Risk]]:
        survey, figures, findings = Survey(self), [], []
        for part in self.parts():
            survey.add(part)
            figures.append(part.figures)
            if self.judged:
                findings.append(Lookahead(part).findings())
        found = Figures(*(self.views.with_sums(np.concatenate(each)) for each in zip(*figures, strict=True)))
        del figures
        found.low[: self.views.totals] = found.high[: self.views.totals] = np.nan
        return survey, found, risks(self, findings) if self.judged else []

    @property
    def _survey(self) -> Survey:
        return self._pass[0]

    @property
    def _figures(self) -> Figures:
        return self._pass[1]

    def _total_lines(self, totals: Array) -> dict[str, Array]:
        survey = self._survey
        sums = {name: line[totals] for name, line in survey.lines.items()}
        lines = {"observed": sums["observed"], **dict(zip(AHEAD, self.totals_ahead[:, totals], strict=True))}
        if "previous" in sums:
            # Only where the forecast published before covered nearly all that this one does.
            covered = sums["uncovered"] <= VISIBLE_SHARE * np.abs(sums["forecast"])
            lines["previous"] = np.where(covered, sums["previous"], np.nan)
        if (added := sums.get("imputed")) is not None:
            whole = added + fill(sums["observed"])
            lines["imputed"] = np.where(np.abs(added) >= VISIBLE_SHARE * np.abs(whole), whole, np.nan)
        marks = (
            divide(mark.flags[totals], self.size[totals, None], 0.0) >= mark.share
            for _, mark in sorted(survey.marks.items())
        )
        lines["marks"] = self._bits(len(totals), marks)
        return lines | {f" {name}": line[totals] for name, line in survey.drivers.items()}

    def _series_lines(self, part: Part, places: Array) -> dict[str, Array]:
        lines = {
            "observed": part.observed,
            **dict(zip(AHEAD, part.ahead, strict=True)),
            "previous": part.previous,
        }
        if part.imputed is not None:
            lines["imputed"] = part.imputed
        marks = (part.marks[place].flags for place in sorted(self._survey.marks))
        lines["marks"] = self._bits(len(part.series), marks)
        lines |= {f" {name}": line for name, line in part.drivers.items()}
        if part.cleaned is not None:
            lines["cleaned"] = part.cleaned.spread("value", width=self.history)[0].astype(np.float32)
        lines["notes"] = np.zeros_like(lines["marks"])
        for label, cells in part.notes.items():
            numbers = (f"{label}: " + cells.table["reason"].cast(pl.String)).cast(pl.Enum(self.notes))
            lines["notes"][cells.rows, cells.periods] = numbers.to_physical().cast(pl.UInt16).to_numpy() + 1
        return {name: line[places] for name, line in lines.items()}

    def _bits(self, count: int, marks: Iterator[Array]) -> Array:
        bits = np.zeros((count, len(self.dates)), np.uint16)
        for bit, flags in enumerate(marks):
            bits |= flags * np.uint16(1 << bit)
        return bits

    def _totals(self) -> pl.DataFrame:
        """The totals table with the keys as columns, null where they are summed over."""
        keys = self.views.keys.columns
        totals = self.run.scan("totals").filter(pl.col("level").is_in(["chain", *keys]), model=self.model)
        key = (
            pl.when(pl.col("level") != "chain").then(pl.col("key").fill_null(formats.BLANK)).otherwise("key")
        )
        named = (pl.when(pl.col("level") == name).then(key).alias(name) for name in keys)
        return totals.with_columns(named).collect()


def _blank(line: Array) -> float:
    return np.nan if line.dtype.kind == "f" else 0
