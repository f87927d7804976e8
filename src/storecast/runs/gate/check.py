"""What a check comes to, and the error of a run that fails one."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from storecast.errors import RunError

EVIDENCE = 4
"""The fewest earlier periods that anything is judged by."""


class Check(NamedTuple):
    check: str
    passed: bool
    detail: str


def checks_table(checks: Sequence[Check]) -> pl.DataFrame:
    return pl.DataFrame(checks, {"check": pl.String, "passed": pl.Boolean, "detail": pl.String}, orient="row")


class GateError(RunError):
    def __init__(self, checks: Sequence[Check], saved: Path | None = None) -> None:
        """`saved` is the refused run's report, or its folder."""
        super().__init__(checks, saved)
        self.checks, self.saved = checks, saved

    def __str__(self) -> str:
        reasons = " ".join(check.detail for check in self.checks if not check.passed)
        return (
            f"Nothing was published. {reasons} Mend the data and run again; "
            "if it is right, run by hand with override (--override)."
            + (f" The refused run is saved: {self.saved}" if self.saved else "")
        )
