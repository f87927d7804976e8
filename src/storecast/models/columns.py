"""Options that name known columns."""

from collections.abc import Iterable

from storecast.config.section import Names
from storecast.data.dataset import Column
from storecast.data.panel import Panel
from storecast.errors import InputError

KnownNames = Names
GroupingNames = Names
KnownName = str


def pick(panel: Panel, names: Iterable[str]) -> dict[str, Column]:
    """The named known columns. One with no date is constant within a series, and is passed over."""
    for name in names:
        if name not in panel.known and name not in panel.static:
            raise InputError(f"A model's options name {name!r}. Add it to [data] known.")
    return {name: panel.known[name] for name in names if name in panel.known}
