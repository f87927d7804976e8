"""How far a batch of jobs has come and how long it has to go: log lines, and a bar on a terminal."""

import logging
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from contextvars import copy_context
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from storecast.engine.jobs import Work

log = logging.getLogger(__name__)

_LONG = 600  # Seconds to go past which a line is a warning, which shows even where logging is not set up.
_FIRST_PAUSE, _LAST_PAUSE = 3.0, 60.0


class Progress:
    """A context manager that logs an estimate at once, then ever less often.

    The estimate starts from the jobs' own costs, and is corrected for each kind of model as its jobs finish.
    """

    def __init__(self, jobs: Sequence[Work], workers: int) -> None:
        self._count, self._workers, self._finished = len(jobs), workers, 0
        self._planned: dict[str, float] = defaultdict(float)
        self._done: dict[str, tuple[float, float]] = {}
        for job in jobs:
            self._planned[job.kind] += job.cost
        self._doing = jobs[0].doing if jobs else ""
        self._start = time.monotonic()
        self._over = threading.Event()
        console, columns = (
            Console(stderr=True),
            (self._doing, BarColumn(), MofNCompleteColumn(), "{task.description}"),
        )
        drawn = sys.stderr.isatty() and console.is_interactive and log.isEnabledFor(logging.INFO)
        self._bar = Bar(*columns, TimeElapsedColumn(), console=console, transient=True, disable=not drawn)
        self._task = self._bar.add_task("", total=self._count)

    def __enter__(self) -> Self:
        if self._count:
            self._tell(f"{self._doing} {self._count} jobs, {self._workers} at a time")
            self._bar.start()
            # The context tells Prefect's log handler which run the lines belong to.
            threading.Thread(target=copy_context().run, args=(self._tick,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._bar.live.stop()

    def finish(self, job: Work, seconds: float) -> None:
        cost, spent = self._done.get(job.kind, (0.0, 0.0))
        self._done[job.kind] = (cost + job.cost, spent + seconds)
        self._finished += 1
        self._bar.update(self._task, advance=1, description=self._to_go())

    def remaining(self) -> dict[str, float]:
        """Seconds to go, by kind of model."""
        left = {}
        for kind, planned in self._planned.items():
            cost, spent = self._done.get(kind, (0.0, 0.0))
            # One second of prior keeps a first tiny job, which also pays for imports, from setting the pace.
            left[kind] = max(0.0, planned - cost) * (spent + 1) / (cost + 1) / self._workers
        return left

    def _to_go(self) -> str:
        return f"about {_duration(max(sum(self.remaining().values()), 1))} to go"

    def _tick(self) -> None:
        pause = _FIRST_PAUSE
        while not self._over.wait(pause):
            spent = _duration(time.monotonic() - self._start)
            self._tell(f"{self._finished} of {self._count} jobs done in {spent}")
            pause = min(pause * 1.5, _LAST_PAUSE)

    def _tell(self, done: str) -> None:
        """A line that the bar stands in for is marked `drawn`, so that a terminal can leave it out."""
        left, line = self.remaining(), f"{done}: {self._to_go()}"
        extra = {"drawn": self._bar.live.is_started}
        if sum(left.values()) > _LONG:
            log.warning("%s, most of it for %s.", line, max(left, key=left.__getitem__), extra=extra)
        else:
            log.info("%s.", line, extra=extra)


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
