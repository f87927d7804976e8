"""Numbers as people and spreadsheets write them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import polars as pl

from storecast.numerics.arrays import Array
from storecast.reading.labels import Labels
from storecast.reading.table import Table

_LARGEST = 1e38  # Known columns are float32.
_WHOLE = (pl.Int8, pl.Int16, pl.Int32, pl.Int64)
_BLANKS = ["", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "<na>", "\\n"]
_FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "on", "open", "wahr", "ja", "vrai", "oui"], 1.0),
    **dict.fromkeys(["false", "f", "no", "n", "off", "closed", "falsch", "nein", "faux", "non"], 0.0),
}
_CURRENCY = (
    r"(?:r|us|ca?|au?|nz|hk)?\p{Sc}|(?:kr|s?fr|rs)\.?|zł|kč"
    r"|euros?|eur|usd|gbp|chf|cad|aud|sek|nok|dkk|pln|czk|inr|jpy"
)
_NO_CENTS = r"(\d)(?:[.,]--?|/-)$"  # 12.- in Switzerland, 12,- in Germany and 12/- in India are not negative.
_EITHER = r"^-?[1-9]\d{0,2}\.\d{3}$"


class Cell(IntEnum):
    NUMBER = 0
    BLANK = 1
    DASH = 2
    """Accountants' zero, and everyone else's "no figure"."""
    WORD = 3
    AMBIGUOUS = 4


@dataclass(frozen=True)
class Numbers:
    values: Array
    """[row] floats, NaN where the cell is no number."""
    cells: Array | None = None
    """[row] `Cell`; None if every NaN is a blank."""
    words: int = 0
    """How many different words the column holds."""
    figures: int | None = None
    """How many different numbers, where that has been counted."""

    def has_at_most(self, figures: int) -> bool:
        count = self.figures
        return (len(np.unique(self.values[~np.isnan(self.values)])) if count is None else count) <= figures

    def are(self, cell: Cell) -> Array:
        if self.cells is None:
            return np.isnan(self.values) if cell == Cell.BLANK else np.zeros(len(self.values), bool)
        return np.asarray(self.cells == cell)

    def faults(self, table: Table, column: str, fix: str = "") -> list[str]:
        """Messages about the cells that cannot be read."""
        complaints = {
            Cell.WORD: ("is not a number", f"Correct the value, or leave it blank if it is unknown{fix}."),
            Cell.AMBIGUOUS: (
                "could have a decimal mark or a thousands mark",
                'Name the decimal mark in the config: decimal = "." or decimal = ",".',
            ),
        }
        found = {cell: self.are(cell) for cell in complaints if self.cells is not None}
        return [
            table.fault(column, complaints[c][0], rows, complaints[c][1])
            for c, rows in found.items()
            if rows.any()
        ]


def read_numbers(table: Table, name: str, *, flags: bool = False) -> Numbers:
    """With `flags`, words such as TRUE and no are 1 and 0, and the values are float32."""
    column, precision = table.frame[name], pl.Float32 if flags else pl.Float64
    coded = column.dtype.is_temporal() or isinstance(column.dtype, pl.Categorical | pl.Enum)
    if not coded and (plain := _plain(column, precision, table.form.decimal)) is not None:
        return Numbers(plain)
    labels = table.labels(name)
    if (plain := _plain(labels.names.replace("", None), precision, table.form.decimal)) is not None:
        return Numbers(labels.rows(plain))
    # Where fields end at commas, or cells are typed, a point is a decimal point unless the values speak against it.
    trust_point = all(part.separator == "," for part in table.parts)
    values, cells = _parse(labels, table.form.decimal, trust_point, flags)
    words, figures = int((cells == Cell.WORD).sum()), values.drop_nulls().n_unique()
    clean = (cells <= Cell.BLANK).all()
    return Numbers(labels.rows(values.cast(precision)), None if clean else labels.rows(cells), words, figures)


def read_target(table: Table, name: str) -> Numbers:
    """Like `read_numbers`, but a clean column of whole numbers is handed on as it is stored, without a copy."""
    column = table.frame[name]
    return (
        Numbers(column.to_numpy())
        if column.dtype in _WHOLE and not column.has_nulls()
        else read_numbers(table, name)
    )


def blank_cells(table: Table, name: str) -> Array:
    """[row] bool: empty, or a word or dash that stands for no value."""
    written = table.labels(name)
    return written.rows(written.names.str.to_lowercase().is_in([*_BLANKS, "-"]))


def holds_words(columns: Sequence[Numbers]) -> bool:
    """Whether a column is text, such as 0, a, b, rather than numbers with a stray word, which is a fault."""
    words = max(column.words for column in columns)
    return bool(words) and all(column.has_at_most(words) for column in columns)


def _plain(column: pl.Series, precision: type[pl.DataType], decimal: str | None) -> Array | None:
    """The values of a clean column; None if any needs a closer look."""
    if column.dtype in _WHOLE and not column.has_nulls():
        return column.to_numpy().astype(np.float32 if precision == pl.Float32 else np.float64)
    numbers = column.cast(precision, strict=False)
    bounds = (numbers.min(), numbers.max())
    if numbers.null_count() > column.null_count() or any(
        abs(b) > _LARGEST for b in bounds if isinstance(b, float)
    ):
        return None
    if column.dtype == pl.String:
        pointed = column.filter(column.str.contains(".", literal=True)).head(1000)
        if len(pointed) and (decimal == "," or pointed.str.contains(_EITHER).all()):
            return None
    return numbers.to_numpy()


def _parse(labels: Labels, decimal: str | None, trust_point: bool, flags: bool) -> tuple[pl.Series, Array]:
    """[name] values and kinds of cell."""
    text = pl.col("text")
    bare = text.str.replace_all(_CURRENCY, "").str.replace_all("[−–—]", "-").str.strip_chars()
    signed = bare.str.replace(_NO_CENTS, "${1}").str.replace(r"^\((.*)\)$|^(.*\d) ?-$", "-${1}${2}")
    signed = signed.str.replace(r"^([+-]) +", "${1}")
    digits = signed.str.strip_suffix("%").str.strip_chars()
    written = labels.names.str.normalize("NFKC").str.to_lowercase().str.strip_prefix("'")
    read = pl.DataFrame({"text": written}).with_columns(digits=digits, dash=bare == "-")
    read = read.with_columns(point=_spelled(".", ","), comma=_spelled(",", "."))
    point, comma = pl.col("point"), pl.col("comma")
    either = (point != comma).fill_null(False)
    value = {".": point, ",": comma}.get(decimal or "")
    if value is None:
        settled = {".": point, ",": comma}.get(_decimal_mark(read, trust_point) or "", pl.lit(None))
        value = pl.when(either).then(settled).otherwise(pl.coalesce(point, comma))
    value = pl.when(text.str.ends_with("%")).then(value / 100).otherwise(value)
    value = pl.when(value.abs() <= _LARGEST).then(value)
    if flags:
        value = pl.coalesce(value, text.replace_strict(_FLAGS, default=None))
    cell = (
        pl.when(value.is_not_null())
        .then(Cell.NUMBER.value)
        .when(text.is_in(_BLANKS))
        .then(Cell.BLANK.value)
        .when("dash")
        .then(Cell.DASH.value)
        .otherwise(pl.when(either).then(Cell.AMBIGUOUS.value).otherwise(Cell.WORD.value))
    )
    parsed = read.select(value=value, cell=cell.cast(pl.Int8))
    return parsed["value"], parsed["cell"].to_numpy()


def _spelled(decimal: str, thousands: str) -> pl.Expr:
    """The value if `decimal` is the decimal mark; null if the text is then no number."""
    mark = f"[{thousands} '’]"
    whole = rf"\d*|[1-9]\d{{0,2}}({mark}\d{{3}})+|[1-9]\d?({mark}\d\d)+{mark}\d{{3}}"
    digits = pl.col("digits")
    number = (
        digits.str.replace_all(mark, "")
        .str.replace(decimal, ".", literal=True)
        .cast(pl.Float64, strict=False)
    )
    return pl.when(digits.str.contains(rf"^[+-]?({whole})([{decimal}]\d*)?(e[+-]?\d+)?$")).then(number)


def _decimal_mark(read: pl.DataFrame, trust_point: bool) -> str | None:
    """The mark that the column's unambiguous values agree on."""
    only_point = (read["point"].is_not_null() & read["comma"].is_null()).any()
    only_comma = (read["comma"].is_not_null() & read["point"].is_null()).any()
    if only_point or only_comma:
        return None if only_point and only_comma else "." if only_point else ","
    if read["text"].str.contains(r"^[-(]?([£₹]|rs\b)").any():
        return "."  # Pounds and rupees are never written with a decimal comma.
    digits = read.filter(pl.col("point").is_not_null())["digits"]
    pointed = digits.str.contains(".", literal=True)
    # Nothing writes decimals as both 987 and 1.250.
    grouped = not pointed.all() and digits.filter(pointed).str.ends_with("0").any()
    return "." if trust_point and not grouped and not digits.str.contains(",", literal=True).any() else None
