"""Which flow runs of this machine are alive, and closing the books on those that died unseen.

A run's process locks a file for as long as it lives. That tells the truth while the server is away, and while
a native call holds the process, where a heartbeat would not.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import UUID

from prefect import get_client
from prefect.client.schemas import FlowRun
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.exceptions import ObjectNotFound
from prefect.runtime import flow_run
from prefect.states import Crashed

from storecast.tasks import own_home

# The server records task states in the background: most within seconds, and a long backfill's within minutes.
_MOST_RECORDED, _ALL_RECORDED = timedelta(seconds=10), timedelta(minutes=5)
_FORGOTTEN = timedelta(days=30)


def mark_alive() -> None:
    """Until this process ends. A run that is retried keeps its id, so the name holds its count too."""
    mark = own_home() / "running" / f"{flow_run.id}.{flow_run.run_count}.lock"
    # Without its mark a run is lost later, at its deadline. That is no reason to fail it.
    with suppress(OSError):
        mark.parent.mkdir(parents=True, exist_ok=True)
        draft = mark.with_suffix(".new")
        fcntl.flock(os.open(draft, os.O_CREAT | os.O_WRONLY), fcntl.LOCK_EX)
        draft.rename(mark)


def any_alive() -> bool:
    return any(held for _, held in _marks())


def close_dead_runs() -> None:
    """A run whose process is gone becomes Crashed, and so do the tasks that it left unfinished."""
    for mark in [mark for mark, held in _marks() if not held]:
        identity, count = mark.stem.split(".")
        with suppress(FileNotFoundError), get_client(sync_client=True) as client:
            try:
                run = client.read_flow_run(UUID(identity))
            except ObjectNotFound:  # Deleted, or known to another server.
                if _since(datetime.fromtimestamp(mark.stat().st_mtime, UTC)) > _FORGOTTEN:
                    mark.unlink()
                continue
            if run.state is None or run.run_count != int(count) or run.state.is_completed():
                mark.unlink()
            elif run.state.is_running():
                client.set_flow_run_state(run.id, Crashed(message="Its process ended without a word."))
                close_tasks(run)
            elif run.state.is_final() and (age := _since(run.state.timestamp)) > _MOST_RECORDED:
                close_tasks(run)
                if age > _ALL_RECORDED:
                    mark.unlink()


def close_tasks(run: FlowRun) -> None:
    its = FlowRunFilter.model_validate({"id": {"any_": [run.id]}})
    unfinished = TaskRunFilter.model_validate(
        {"state": {"type": {"any_": ["PENDING", "RUNNING", "SCHEDULED"]}}}
    )
    with get_client(sync_client=True) as client:
        for task in client.read_task_runs(flow_run_filter=its, task_run_filter=unfinished):
            client.set_task_run_state(task.id, Crashed(message="Its flow run ended first."), force=True)


def _marks() -> Iterator[tuple[Path, bool]]:
    """Each mark, and whether a process holds it."""
    for mark in own_home().glob("running/*.lock"):
        try:
            with mark.open() as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            yield mark, True
        except OSError:  # Cleared meanwhile, or another user's.
            continue
        else:
            yield mark, False


def _since(time: datetime) -> timedelta:
    return datetime.now(UTC) - time
