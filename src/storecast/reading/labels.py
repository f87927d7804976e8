"""Text columns as their distinct values and a code a row, so that each value is looked at once."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array
from storecast.numerics.grouped import looked_up, stretches, tally

_TIDY = (
    pl.first()
    .str.normalize("NFC")
    .str.replace_all("[\u00a0\u202f]", " ")
    .str.replace_all("^[\\s\0\ufeff\u200b]+|[\\s\0\ufeff\u200b]+$", "")
)


@dataclass(frozen=True)
class Labels:
    names: pl.Series
    """Sorted and distinct. A blank is ""."""
    ranks: Array
    """int32: the position in `names` of each value as the file spells it."""
    spellings: Array
    """[row] positions in `ranks`."""

    @property
    def codes(self) -> Array:
        """[row] int32 positions in `names`."""
        return self.rows(np.arange(len(self.names), dtype=np.int32))

    def rows(self, chosen: pl.Series | Array) -> Array:
        """[row] the entry of `chosen`, which has one for each name."""
        return looked_up(np.asarray(chosen)[self.ranks], self.spellings)

    def used(self) -> Array:
        """[name] bool: a row has it."""
        return np.asarray(
            np.bincount(self.ranks, tally(self.spellings, len(self.ranks)), len(self.names)) > 0
        )

    def name_at(self, row: int) -> str:
        return str(self.names[int(self.ranks[self.spellings[row]])])

    def keep(self, mask: Array) -> "Labels":
        return Labels(self.names, self.ranks, self.spellings[mask])


def as_text(column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    """An id stored as the float or decimal 7.0 is the id 7."""
    text = column.cast(pl.String)
    if isinstance(kind, pl.Decimal) and kind.scale:
        return text.str.strip_chars_end("0").str.strip_suffix(".")
    return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0") if kind.is_float() else text


def read_labels(column: pl.Series) -> Labels:
    """Values as written, but for what cannot be seen: outer spaces, the kind of space, how an accent is stored."""
    kind = column.dtype
    if not isinstance(kind, pl.Enum) and (
        not isinstance(kind, pl.Categorical) or kind.categories.is_global()
    ):
        kind = pl.Categorical(pl.Categories.random())
        coded = as_text(pl.first(), column.dtype).cast(kind)
        pieces = (column[rows].to_frame().select(coded) for rows in stretches(max(1, len(column))))
        column = pl.concat(pieces).to_series()
    written = kind.categories if isinstance(kind, pl.Enum) else kind.categories.to_series()
    written, codes = written.extend_constant(None, 1).fill_null(""), column.to_physical()
    spellings = (codes.fill_null(len(written) - 1) if codes.has_nulls() else codes).to_numpy()
    used = np.zeros(len(written), bool)
    for rows in stretches(len(spellings)):
        used[spellings[rows].astype(np.intp)] = True
    used[-1] |= column.is_empty()
    tidy = written.filter(used).to_frame().select(_TIDY).to_series()
    ranks = np.zeros(len(written), np.int32)
    ranks[used] = tidy.rank("dense").to_numpy() - 1
    return Labels(tidy.unique().sort(), ranks, spellings)
