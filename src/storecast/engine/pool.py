"""Running jobs on this machine's cores, or on a Dask cluster."""

import os
import signal
import sys
import time
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from functools import lru_cache
from queue import Empty, SimpleQueue
from typing import Any, Self

from threadpoolctl import ThreadpoolController

from storecast.config.service import ONE_NATIVE_THREAD, RunConfig
from storecast.engine.cluster import scheduler_address
from storecast.engine.jobs import Work
from storecast.engine.progress import Progress
from storecast.errors import RunError
from storecast.lifetime import follow_parent
from storecast.numerics.memory import release_memory

_START_UP = 2.0  # Rough seconds for a new process to import a model's libraries.
_ATTEMPTS = 3
_LARGE = 0.5  # Seconds. A shorter job leaves too little behind to be worth giving back.


@lru_cache(maxsize=1)
def _native_pools(modules: int) -> ThreadpoolController:
    """Finding them takes longer than a small job, so it is done again only once more `modules` are loaded."""
    return ThreadpoolController()


def _one_native_thread() -> Any:
    """The limit holds from now on. As a context manager, it is lifted on exit."""
    return _native_pools(len(sys.modules)).limit(limits=1)


def fit(job: Work) -> float:
    """Run `job` here, on one native thread, and return its seconds."""
    start = time.perf_counter()
    # Set for every job: OpenMP's limit is a thread's own, and earlier jobs may have loaded more libraries.
    _one_native_thread()
    job.run()
    if job.cost > _LARGE:
        release_memory()
    return time.perf_counter() - start


class Pool:
    """Threads, and spawned processes for the models that hold the GIL. A context manager."""

    def __init__(self, config: RunConfig) -> None:
        self.workers = config.workers or _cores()
        self._runner, self._scheduler = config.runner, config.scheduler
        self._spawning = False
        self._idle: SimpleQueue[Any] = SimpleQueue()
        self._closing = ExitStack()
        self._closed = False
        self.dask: Any = None
        """A client of the cluster, if the runner is Dask."""

    def __enter__(self) -> Self:
        self._closing.enter_context(_one_native_thread())
        if self._runner == "dask":
            from distributed import Client

            address = self._closing.enter_context(scheduler_address(self._scheduler, self.workers))
            self.dask = self._closing.enter_context(Client(address, set_as_default=False))
            self.workers = sum(self.dask.nthreads().values()) or self.workers
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._closing.close()

    def expect(self, jobs: Sequence[Work]) -> None:
        """Decide whether processes would repay their start-up on `jobs`."""
        serial = sum(job.cost for job in jobs if job.holds_gil)
        self._spawning |= serial * (1 - 1 / self.workers) > _START_UP

    def run(self, job: Work) -> float:
        """Run one job to its end and return its seconds. Up to `workers` threads may call this at once."""
        if self.dask:
            return float(self.dask.submit(fit, job, pure=False).result())
        if self._runner == "processes" or (self._runner == "auto" and self._spawning and job.holds_gil):
            return self._run_apart(job)
        return fit(job)

    def map(self, jobs: Sequence[Work]) -> None:
        self.expect(jobs)
        threads = ThreadPoolExecutor(self.workers)
        try:
            with Progress(jobs, self.workers) as progress:
                running = {threads.submit(self.run, job): job for job in jobs}
                for future in as_completed(running):
                    progress.finish(running[future], future.result())
        finally:
            # A native call cannot be interrupted, so Ctrl-C must not wait for one.
            threads.shutdown(wait=False, cancel_futures=True)

    def _run_apart(self, job: Work) -> float:
        # One executor a process, since a killed worker fails all the jobs of its executor.
        for _ in range(_ATTEMPTS):
            process = self._process()
            try:
                seconds: float = process.submit(fit, job).result()
            except BrokenExecutor:
                continue
            self._idle.put(process)
            return seconds
        raise RunError(
            f"{job.name}: its worker process died {_ATTEMPTS} times. If memory ran out, lower [run] workers."
        )

    def _process(self) -> Any:
        from loky import ProcessPoolExecutor

        if self._closed:
            raise RunError("the run was stopped.")
        try:
            return self._idle.get_nowait()
        except Empty:
            process = ProcessPoolExecutor(
                1, initializer=_become_worker, initargs=(os.getpid(),), env=ONE_NATIVE_THREAD
            )
            self._closing.callback(process.shutdown, kill_workers=True)
            return process


def _become_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    follow_parent(parent)


def _cores() -> int:
    from loky import cpu_count  # It heeds affinity and a container's quota.

    return int(cpu_count())
