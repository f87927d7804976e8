"""Which series each row belongs to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array
from storecast.numerics.grouped import stretches
from storecast.panel.hierarchy import positions
from storecast.reading.findings import Findings, quoted, some
from storecast.reading.rows import Rows

_DIRECT = 20_000_000
PLAIN_ID = pl.all().str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s|^0+|\.0*$", "")
"""Without what people and spreadsheets change in an id."""


@dataclass(frozen=True)
class Series:
    keys: pl.DataFrame
    """The distinct keys of a table, sorted."""
    codes: Array
    """[row] int32 positions in `keys`."""

    def among(self, keys: pl.DataFrame) -> Array:
        """[row] positions in `keys`; -1 for a series that is not there."""
        return np.asarray(positions(self.keys, keys)[self.codes])


def series_of(rows: Rows) -> Series:
    keys = pl.DataFrame()
    codes: Array = np.zeros(len(rows), np.int32)
    for name, labels in rows.keys.items():
        count = len(labels.names)
        possible = max(1, keys.height) * count
        if possible <= _DIRECT:
            used = np.zeros(possible, bool)
            for span in stretches(len(codes)):
                codes[span] = wider = codes[span] * np.intp(count) + labels.ranks.take(labels.spellings[span])
                used[wider] = True
            present, ranks = np.flatnonzero(used), np.cumsum(used, dtype=np.int32) - 1
            for span in stretches(0 if used.all() else len(codes)):
                codes[span] = ranks.take(codes[span])
        else:
            present, codes = np.unique(codes.astype(np.int64) * count + labels.codes, return_inverse=True)
        earlier = keys[present // count].get_columns() if keys.width else []
        keys = pl.DataFrame([*earlier, labels.names.gather(present % count).alias(name)])
    return Series(keys, codes.astype(np.int32, copy=False))


def describe(columns: Sequence[str], values: Sequence[object]) -> str:
    return ", ".join(f"{name} {quoted(value)}" for name, value in zip(columns, values, strict=True))


def check_lookalikes(
    keys: pl.DataFrame, present: Callable[[Array], Array], refuse: bool, name: str, findings: Findings
) -> None:
    """Ids such as 007 and 7, or Dairy and DAIRY. They are never merged: 85123A and 85123a can be two products.

    If no two of them ever have a row in the same period, they are most likely one id typed in two ways.
    `present` gives the [series, period] mask of some series' rows.
    """
    if not any(ids.unique().to_frame().select(PLAIN_ID).is_duplicated().any() for ids in keys):
        return
    numbered = (
        keys.select(PLAIN_ID).with_row_index("\0").group_by(keys.columns, maintain_order=True).agg("\0")
    )
    twins = numbered.filter(pl.col("\0").list.len() > 1)["\0"].to_list()
    if not twins:
        return
    pairs = [
        " and ".join(f"({describe(keys.columns, keys.row(row))})" for row in rows[:2]) for rows in twins[:2]
    ]
    what = f"differ only in case, spaces, leading zeros or a final point: {some(pairs, len(twins))}"
    if refuse and not any((present(np.array(rows)).sum(axis=0) > 1).any() for rows in twins):
        findings.problems.append(
            f"{name}: ids that never share a date {what}. Write them alike, or set "
            'similar_ids = "separate" if they are different series.'
        )
    else:
        findings.notes.append(f"These are separate series, although their ids {what}.")


def check_rounded(rows: Rows, findings: Findings) -> None:
    """Excel saves a barcode in a CSV as 4.00638E+12, and a sum would then merge the products that round alike."""
    for name, labels in rows.keys.items():
        rounded = labels.names.str.contains(r"^\d[.,]\d{1,5}E\+1\d$")
        if rounded.any() and (mask := labels.rows(rounded)).any():
            example = quoted(labels.name_at(int(mask.argmax())))
            findings.problems.append(
                f"{rows.table.name}: column {quoted(name)} has ids that a spreadsheet has rounded, such as {example} "
                f"in {rows.table.show(mask)}. Export it again with that column formatted as text."
            )
