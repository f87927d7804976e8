"""Finding a table's header among titles and notes, and the config's columns in it."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache
from statistics import median_high

from storecast.errors import InputError
from storecast.reading.findings import quoted, some

HEAD_ROWS = 60


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """A column name without the differences that people do not see."""
    return re.sub(r"[\s_\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Wanted:
    """The columns to take from a file, under the names that the config uses."""

    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    """Those that are text even where a file stores numbers."""
    wide: tuple[str, str] | None = None
    """The date and the target, if the file may have a column for each period in their place."""
    rename: Mapping[str, str] = field(default_factory=dict)
    constants: Mapping[str, str] = field(default_factory=dict)
    across: tuple[str, tuple[str, ...]] | None = None
    """A key, and the columns that hold the target for each of its values."""

    def positions(self, header: Sequence[str]) -> dict[str, list[int]]:
        """Where each wanted column is. An exact name goes before one that differs in case or spaces."""
        renamed = {folded(old): new for old, new in self.rename.items()}
        exact = [renamed.get(folded(name), name.strip()) for name in header]
        loose = [folded(name) for name in exact]
        names, found = (*self.required, *self.optional), {}
        for name in names:
            key = folded(name)
            alike = [at for at, cell in enumerate(loose) if cell == key and exact[at] not in names]
            if places := [at for at, cell in enumerate(exact) if cell == name] or alike:
                found[name] = places
        return found

    def header_row(self, rows: Sequence[Sequence[str]]) -> tuple[int, tuple[int, int]]:
        """The row that names the most wanted columns, else the first full one; and how good a header it is."""
        filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
        if not any(filled):
            return 0, (0, 0)
        usual = median_high(count for count in filled if count)
        names = {folded(name) for name in (*self.required, *self.optional, *self.rename)}
        named = [len(names.intersection(map(folded, row))) for row in rows]
        # pandas leaves its index column, and a pivot table its corner, without a name.
        full = [
            count + (count > 1 and not row[0].strip()) >= usual
            for count, row in zip(filled, rows, strict=True)
        ]
        best = max(range(len(rows)), key=lambda at: (named[at], full[at], -at))
        return best, (named[best], filled[best])


def missing_columns(file: str, names: Sequence[str], header: Sequence[str]) -> InputError:
    present = {folded(cell): cell.strip() for cell in header if cell.strip()}
    close = [present[match] for name in names for match in get_close_matches(folded(name), present, n=1)]
    hint = f"Did you mean {some([quoted(name) for name in close])}? " if close else ""
    return InputError(
        f"{file}: no column {' or '.join(map(quoted, names))}. {hint}The columns are "
        f"{some([quoted(name) for name in present.values()], shown=15)}. Correct the config or the header."
    )
