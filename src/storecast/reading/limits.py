"""The largest inputs that are read. Each is checked before the memory it guards is taken."""

from storecast.errors import InputError

MAX_ROWS = 1_000_000_000
"""Below 2**31, so that a row's position fits an int32."""
MAX_CELLS = 10_000_000_000
"""Series × periods."""
MAX_BYTES = 8_000_000_000
"""One file, unpacked."""
MAX_SHEET_CELLS = 50_000_000
MAX_YEARS = 100

# Real exports shrink 5 to 30 times. Small files may do as they like.
_MAX_RATIO, _SMALL = 200, 256_000_000
# Past this many cells, series of fewer rows than this are invoices.
_MANY_CELLS, _FEW_ROWS = 500_000_000, 3


def check_size(name: str, unpacked: int, packed: int) -> None:
    if unpacked > min(MAX_BYTES, max(_SMALL, _MAX_RATIO * packed)):
        raise InputError(
            f"{name}: holds about {unpacked / 1e9:.1f} GB unpacked. The limit for one file is "
            f"{MAX_BYTES / 1e9:.0f} GB, and {_MAX_RATIO} times its packed size. Split it into several files."
        )


def check_rows(name: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(
            f"{name}: has {rows:,} rows or more, and the limit is {MAX_ROWS:,}. "
            "Leave out the oldest years, or export sums by day in place of invoice lines."
        )


def check_cells(name: str, series: int, periods: int) -> None:
    if series * periods > MAX_CELLS:
        raise InputError(
            f"{name}: {series:,} series × {periods:,} periods is over the limit of {MAX_CELLS:,}. Check that no "
            'key is an invoice or row number; or set sum_to = "weekly", or leave out the oldest years.'
        )


def check_history(name: str, series: int, periods: int, rows: int) -> None:
    if series * periods > _MANY_CELLS and rows < _FEW_ROWS * series:
        raise InputError(
            f"{name}: {series:,} series × {periods:,} periods is over the limit of {_MANY_CELLS:,} for series with "
            f"fewer than {_FEW_ROWS} rows each. Check that no key is an invoice or row number."
        )
