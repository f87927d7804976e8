"""Markdown for Prefect artifacts, which render both HTML and Markdown, and so need users' text escaped."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from storecast.report.formats import BLANK, amount

# Markup, and what turns text into a link. A stop before a digit and an underscore inside a word do nothing.
_ACTIVE = re.compile(r"[\\`*{}\[\]<>#!|~&@:$^\"']|\.(?!\d|\s|$)|(?<=www)\.|(?<![^\W_])_|_(?![^\W_])", re.I)


def escape(text: str) -> str:
    """`text` on one line, with character references in place of anything that could be read as markup."""
    return _ACTIVE.sub(lambda found: f"&#{ord(found[0])};", " ".join(text.splitlines()))


def markdown_rows(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(escape(_text(cell)) for cell in cells) + " |"

    return "\n".join([line(header), "| --- " * len(header) + "|", *map(line, rows)])


def markdown_table(frame: pl.DataFrame) -> str:
    return markdown_rows(frame.columns, frame.iter_rows())


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.4g}" if abs(cell) < 10 else amount(cell)
    return BLANK if cell is None else str(cell)
