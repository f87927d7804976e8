"""The groupings that a run is summed by."""

from difflib import get_close_matches

from storecast.config import Config
from storecast.errors import InputError
from storecast.panel.hierarchy import Hierarchy

Level = tuple[str, ...]

BLANK = "(blank)"
"""Stands for an attribute that a series lacks, since null means summed over."""
_OWN_COLUMNS = ("period", "partial", "revenue", "last_year", "last_year_revenue")


def levels_of(config: Config, hierarchy: Hierarchy) -> list[Level]:
    """The chain first, and each grouping once."""
    held = hierarchy.table.columns
    if (by := config.totals.by) is None:
        names = (hierarchy.outer, hierarchy.group, *config.data.attributes)
        by = tuple((name,) for name in names if name and name in held and name not in _OWN_COLUMNS)
    distinct: dict[frozenset[str], Level] = {frozenset(): ()}
    for level in by:
        for name in level:
            if name not in held:
                close = get_close_matches(name, held, 1)
                raise InputError(
                    f"[totals] by: {name!r} is no key or attribute. "
                    + (f"Did you mean {close[0]!r}?" if close else "Add it to [data] attributes.")
                )
            if name in _OWN_COLUMNS:
                raise InputError(
                    f"[totals] by: rollups have a column {name!r}. Change it with [data] rename."
                )
        distinct.setdefault(frozenset(level), tuple(dict.fromkeys(level)))
    return list(distinct.values())


def level_name(level: Level) -> str:
    return ", ".join(level) or "chain"
