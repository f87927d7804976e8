"""One Prefect task for each job, on this machine's cores or on Dask."""

import errno
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from prefect import Task, task
from prefect.client.schemas import State, TaskRun
from prefect.futures import as_completed
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from storecast.config.service import RunConfig
from storecast.engine.jobs import Map, Work
from storecast.engine.pool import Pool, fit
from storecast.engine.progress import Progress

_LASTING = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS}


def may_pass(_: Task[..., Any], __: TaskRun, state: State[Any]) -> bool:
    """A fit is repeatable, so only a lost connection or a flaky mount is worth another try."""
    error = state.result(raise_on_failure=False)
    if isinstance(error, FileNotFoundError | PermissionError):
        return False
    return isinstance(error, OSError) and error.errno not in _LASTING


@task(
    name="fit",
    task_run_name="{name}",
    persist_result=False,
    retries=2,
    retry_delay_seconds=[2, 20],
    retry_condition_fn=may_pass,
)
def fit_task(name: str, work: Callable[[], float]) -> float:
    return work()


@contextmanager
def task_map(config: RunConfig) -> Iterator[Map]:
    """The `map` that a flow hands to the library."""
    with Pool(config) as pool, _runner(pool) as runner:

        def map_jobs(jobs: Sequence[Work]) -> None:
            if not jobs:
                return
            pool.expect(jobs)
            work = [partial(fit if pool.dask else pool.run, job) for job in jobs]
            with Progress(jobs, pool.workers) as progress:
                futures = runner.map(fit_task, {"name": [job.name for job in jobs], "work": work})  # type: ignore[arg-type]
                by_task = {future.task_run_id: job for future, job in zip(futures, jobs, strict=True)}
                for future in as_completed(futures):
                    progress.finish(by_task[future.task_run_id], future.result())

        yield map_jobs


def _runner(pool: Pool) -> TaskRunner[Any]:
    if not pool.dask:
        return _Threads(max_workers=pool.workers)
    from prefect_dask.task_runners import DaskTaskRunner

    return DaskTaskRunner(address=pool.dask.scheduler.address)


class _Threads(ThreadPoolTaskRunner[Any]):
    def __exit__(self, *failure: Any) -> None:
        # Closing waits for running tasks, which Ctrl-C must not do.
        threading.Thread(target=super().__exit__, args=failure, daemon=True).start()
