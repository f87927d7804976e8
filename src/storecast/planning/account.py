"""What each row of a planner's file matched and will do, in sentences for `storecast check`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from storecast.numerics.arrays import Array
from storecast.planning.scope import Scope


@dataclass(frozen=True)
class Account:
    scope: Scope
    past: Array
    """[row] bool: it has no effect any more."""
    effect: Callable[[int], str]

    def lines(self) -> Iterator[str]:
        sheet = self.scope.sheet
        yield f"{sheet.table.short_name}: {counted(len(sheet), 'row')}, {self.past.sum():,} of them in the past"
        for row in np.flatnonzero(~self.past).tolist():
            yield sheet.show(row)
            yield f"  matches {self.scope.counts[row]:,} series: {self.effect(row)}"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"
