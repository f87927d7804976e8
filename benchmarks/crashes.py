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


def kill_after(backfill: Backfill, fits: int, seconds: float) -> bool:
    """False if the run was over by then. Counting fits spreads the kills over the run however busy the machine."""
    with backfill.running() as process:
        until(lambda: backfill.fitted() >= fits, 0.01)
        time.sleep(seconds)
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
    while kills:
        if kills % 4:
            fits, seconds = rng.randint(1, backfill.jobs), rng.uniform(0, 0.1)
        else:  # During start-up, which the first time also creates Prefect's database.
            fits, seconds = 0, rng.uniform(0, 10)
        if kill_after(backfill, fits, seconds):
            kills -= 1
            yield f"SIGKILL after {fits} fits and {seconds:.2f} s"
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
