"""Break a backfill in every way we can. Each trial fails unless readers only ever saw a whole output, no process
was left, and the rerun fitted just what was missing and gave the unbroken result.

python -m benchmarks.crashes [KILLS]
"""

import random
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import print_table
from tests.crashes import Backfill, fill_the_disk, interrupt, kill_a_worker
from tests.processes import alive, free_port, until
from tests.server import serving


def timeline(backfill: Backfill) -> tuple[float, float]:
    """Seconds to the first fit and to the end, of an unbroken run through Prefect."""
    with backfill.running() as process:
        start = time.monotonic()
        until(backfill.fitted, 0.01)
        first = time.monotonic() - start
        process.wait()
        return first, time.monotonic() - start


def kill_at(backfill: Backfill, moment: float, first_fit: float) -> bool:
    """False if the run was over by then. Moments past `first_fit` count from this run's own first fit."""
    with backfill.running() as process:
        if moment > first_fit:
            until(backfill.fitted, 0.01)
        time.sleep(moment - first_fit if moment > first_fit else moment)
        backfill.stop(process, signal.SIGKILL)
        return bool(process.wait() == -signal.SIGKILL)


def kill_while_publishing(backfill: Backfill) -> None:
    with backfill.running() as process:
        until(lambda: any(backfill.chain.out.glob(".draft/run/*")), 0.001)
        backfill.stop(process, signal.SIGKILL)


def restart_the_server(backfill: Backfill) -> None:
    port = free_port()
    with (
        serving(backfill.folder, "--server-only", port=port) as (server, api),
        backfill.running(PREFECT_API_URL=api.url) as process,
    ):
        until(backfill.fitted, 0.01)
        family = [server, *server.children(), *process.children()]
        server.kill()
        until(lambda: not api.healthy())
        with serving(backfill.folder, "--server-only", port=port):
            until(lambda: process.poll() is not None and not alive(family))
    assert "Traceback" not in backfill.log.read_text(), backfill.log.read_text()


def trials(backfill: Backfill, kills: int) -> Iterator[str]:
    """Runs each trial, then yields its name."""
    rng = random.Random(0)
    timeline(backfill)  # The first also creates Prefect's database.
    first_fit, end = timeline(backfill)
    while kills:
        # Start-up is most of the time and little of the risk, so it gets one kill in four.
        moment = rng.uniform(0, first_fit) if kills % 4 == 0 else rng.uniform(first_fit, end)
        if kill_at(backfill, moment, first_fit):
            kills -= 1
            yield f"SIGKILL at {moment / end:.0%} of the run"
    kill_while_publishing(backfill)
    yield "SIGKILL while publishing"
    kill_a_worker(backfill)
    yield "a worker killed"
    for name, options in (("with", ()), ("without", ("--no-prefect",))):
        yield f"Ctrl-C {name} Prefect, over in {interrupt(backfill, signal.SIGINT, *options):.1f} s"
    for name, fits in (("staging", 0), ("publishing", 1)):
        fill_the_disk(backfill, 4000, fits)
        yield f"a full disk while {name}"
    restart_the_server(backfill)
    yield "the server killed and restarted"


def rows(kills: int) -> Iterator[tuple[str, int, int]]:
    with tempfile.TemporaryDirectory() as folder:
        backfill = Backfill(Path(folder))
        for name in trials(backfill, kills):
            yield name, backfill.jobs, backfill.recover()


if __name__ == "__main__":
    print_table(("trial", "jobs", "left for the rerun"), rows(int(sys.argv[1]) if sys.argv[1:] else 20))
