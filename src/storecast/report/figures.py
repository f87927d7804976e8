"""What a page is made of: charts, tables and headline figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from storecast.numerics.arrays import Array
from storecast.report.markdown import markdown_rows
from storecast.report.packing import listed

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PINK, SKY, RED = "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
INK, GREY = "#222222", "#929292"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED)
ROLES = {
    "observed": INK,
    "imputed": ORANGE,
    "forecast": BLUE,
    "previous": PINK,
    "last_year": GREY,
    "cleaned": GREEN,
    "statistical": RED,
}


@dataclass(frozen=True)
class Line:
    name: str
    values: Array
    colour: str = BLUE
    dashed: bool = False
    up_to: Array | None = None
    """Makes the line the lower edge of a band."""


@dataclass(frozen=True)
class Figure:
    """Each line has a value, or NaN, for each label."""

    title: str
    labels: Sequence[str]
    lines: Sequence[Line]
    unit: str
    across: str = ""
    """What the labels are."""
    kind: Literal["line", "columns", "rows"] = "line"
    shares: bool = False
    """Whether the values are fractions, to be shown in percent."""
    from_zero: bool = True
    breaks: Sequence[int] = ()
    """Positions at which the lines start afresh."""

    @property
    def spec(self) -> dict[str, Any]:
        """What `draw` in static/charts.js takes."""
        lines = [
            vars(line)
            | {"values": listed(line.values), "up_to": None if line.up_to is None else listed(line.up_to)}
            for line in self.lines
        ]
        return vars(self) | {"labels": list(self.labels), "lines": lines}


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    """How many leading columns are words; the others are figures."""
    views: Sequence[int] = ()
    """The view that each row is about, if any."""
    links: Sequence[str] = ()
    """The address that each row leads to, if any."""
    ranked: bool = False
    """Whether the rows come in the order of their first column, which the alphabet would not give."""
    left_out: int = 0

    @property
    def markdown(self) -> str:
        return markdown_rows(self.header, self.rows)


def table_of(columns: Sequence[tuple[str, Sequence[str]]], **options: Any) -> Table:
    return Table(
        [title for title, _ in columns], list(zip(*(cells for _, cells in columns), strict=True)), **options
    )


@dataclass(frozen=True)
class Tile:
    name: str
    value: str
    note: str = ""
