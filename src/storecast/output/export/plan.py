"""The planner's workbook: a sheet a level of the rollups, with the periods across, beside last year."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from storecast.config.presentation import WHOLE, WHOLE_FROM
from storecast.errors import InputError
from storecast.numerics.arrays import divide
from storecast.output.export.spreadsheet import XLSX_ROWS
from storecast.planning.budget.grid import Grid, grids, rounded

_MEASURES = {
    "forecast": "Forecast",
    "last_year": "Last year",
    "revenue": "Revenue",
    "last_year_revenue": "Revenue last year",
}
_COMPARED = {"last_year": "forecast", "last_year_revenue": "revenue"}
_MEASURE_ROW, _PERIOD_ROW, _DATES_ROW, _FIRST_ROW = 3, 4, 5, 6
_NAME_LENGTH = 31


def write_plan(rollups: pl.DataFrame, unit: str, path: Path) -> int:
    """Returns the number of groups."""
    from xlsxwriter import Workbook

    levels = grids(rollups)
    if (longest := max(len(grid) for grid in levels)) + _FIRST_ROW > XLSX_ROWS:
        raise InputError(f"A level has {longest:,} groups, too many for a sheet. Export rollups as .csv.")
    decimals = 0 if np.abs(levels[0].values["forecast"]).max() >= WHOLE_FROM else 2
    first = rollups.row(0, named=True)
    title = f"Plan in {unit}, as of {first['as_of']} (model {first['model']})"
    with Workbook(path) as book:
        styles = _styles(book, decimals)
        for name, grid in zip(_sheet_names(levels), rounded(levels, list(_MEASURES), decimals), strict=True):
            _Sheet(book.add_worksheet(name), styles, grid).write(title)
    return sum(len(grid) for grid in levels)


def _sheet_names(levels: list[Grid]) -> Iterator[str]:
    taken = {"history"}  # Excel keeps that name for itself.
    for number, grid in enumerate(levels, 1):
        name = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", " ", ", ".join(grid.labels.columns) or "Chain")[
            :_NAME_LENGTH
        ]
        while name.casefold() in taken:
            name = f"{number} {name}"[:_NAME_LENGTH]
        taken.add(name.casefold())
        yield name


def _styles(book: Any, decimals: int) -> dict[str, Any]:
    amount = {"num_format": "#,##0.00" if decimals else "#,##0"}
    change, shaded = {"num_format": "+0.0%;-0.0%;0.0%", "align": "right"}, {"bg_color": "#eef2f6"}
    looks = {
        "title": {"bold": True, "font_size": 14},
        "note": {"font_color": "#566170"},
        "measure": {"bold": True, "font_color": "white", "bg_color": "#0067a3", "left": 1},
        "band": {"bg_color": "#0067a3"},
        "heading": {"bold": True} | shaded,
        "period": {"bold": True, "align": "right", "text_wrap": True} | shaded,
        "dates": {"align": "right", "font_size": 8, "font_color": "#566170", "bottom": 1} | shaded,
        "text": {"num_format": "@"},
        "amount": amount,
        "change": change,
        "row total": amount | {"bold": True},
        "total": amount | {"bold": True, "top": 1},
        "total change": change | {"bold": True, "top": 1},
    }
    return {name: book.add_format(look) for name, look in looks.items()}


@dataclass(frozen=True)
class _Sheet:
    """Totals are formulas, which follow an edit. Each holds its value too, for viewers that do not calculate."""

    sheet: Any
    styles: dict[str, Any]
    grid: Grid

    def write(self, title: str) -> None:
        sheet, grid = self.sheet, self.grid
        note = "Last year is 52 weeks earlier, or 12 months for monthly sales."
        if grid.periods["partial"].any():
            note += " A period marked (part) holds only the dates under its name."
        self._text(0, 0, title, "title")
        self._text(1, 0, note, "note")
        labels = grid.labels if grid.labels.width else pl.DataFrame({"": [WHOLE]})
        for column, names in enumerate(labels):
            self._heading(column, "", names.name, "", 0, "heading")
            sheet.set_column(column, column, min(40, 3 + max(10, *map(len, [names.name, *names]))))
            for row, name in enumerate(names, _FIRST_ROW):
                self._text(row, column, name, "text")
            if grid.labels.width:
                self._text(_FIRST_ROW + len(grid), column, "" if column else "Total", "total")
        column, totals = labels.width, {}
        for measure in _MEASURES:
            if measure in grid.values and not np.isnan(grid.values[measure]).all():
                totals[measure] = column = self._block(column, measure)
                column += 1
                if measure in _COMPARED and not np.isnan(grid.values[measure]).any():
                    self._change(column, measure, totals)
                    column += 1
        sheet.freeze_panes(_FIRST_ROW, labels.width)
        sheet.set_landscape()
        sheet.fit_to_pages(-(-column // 20), 0)
        sheet.repeat_rows(_MEASURE_ROW, _DATES_ROW)

    def _text(self, row: int, column: int, text: str, style: str) -> None:
        if text:
            self.sheet.write_string(row, column, text, self.styles[style])
        else:
            self.sheet.write_blank(row, column, None, self.styles[style])

    def _heading(
        self, column: int, measure: str, name: str, dates: str, width: int, style: str = "period"
    ) -> None:
        self._text(_MEASURE_ROW, column, measure, "measure" if measure else "band")
        self._text(_PERIOD_ROW, column, name, style)
        self._text(_DATES_ROW, column, dates, "dates")
        self.sheet.set_column(column, column, width)

    def _block(self, start: int, measure: str) -> int:
        """A column a period, and their total, whose column is returned."""
        from xlsxwriter.utility import xl_range

        values, sheet = self.grid.values[measure], self.sheet
        end, last = start + values.shape[1], _FIRST_ROW + len(values) - 1
        width = max(15, len(f"{np.nansum(np.abs(values)):,.2f}"))
        for column, (name, dates) in enumerate(self.grid.headings, start):
            self._heading(column, _MEASURES[measure] if column == start else "", name, dates, width)
        self._heading(end, "", "Total", "", width)
        # A total of the periods that are known would pass for that of all.
        across = values.sum(axis=1)
        for row, (own, total) in enumerate(zip(values.tolist(), across.tolist(), strict=True), _FIRST_ROW):
            for column, value in enumerate(own, start):
                if not np.isnan(value):
                    sheet.write_number(row, column, value, self.styles["amount"])
            if not np.isnan(total):
                formula = f"=SUM({xl_range(row, start, row, end - 1)})"
                sheet.write_formula(row, end, formula, self.styles["row total"], total)
        if self.grid.labels.width:
            for column, total in enumerate([*values.sum(axis=0), across.sum()], start):
                self._text(last + 1, column, "", "total")
                if not np.isnan(total):
                    formula = f"=SUM({xl_range(_FIRST_ROW, column, last, column)})"
                    sheet.write_formula(last + 1, column, formula, self.styles["total"], float(total))
        return int(end)

    def _change(self, column: int, measure: str, totals: dict[str, int]) -> None:
        from xlsxwriter.utility import xl_rowcol_to_cell

        self._heading(column, "", "Change", "on last year", 11)
        now, then = (self.grid.values[name].sum(axis=1) for name in (_COMPARED[measure], measure))
        if self.grid.labels.width:
            now, then = np.append(now, now.sum()), np.append(then, then.sum())
        for at, change in enumerate(np.where(then > 0, divide(now, then) - 1, np.nan).tolist()):
            row, style = _FIRST_ROW + at, self.styles["change" if at < len(self.grid) else "total change"]
            new, old = (xl_rowcol_to_cell(row, totals[name]) for name in (_COMPARED[measure], measure))
            formula = f'=IF({old}>0,{new}/{old}-1,"–")'
            self.sheet.write_formula(row, column, formula, style, "–" if np.isnan(change) else change)
