"""The Dask cluster that `[run]` asks for."""

from collections.abc import Iterator
from contextlib import contextmanager

from storecast.config.service import ONE_NATIVE_THREAD


@contextmanager
def scheduler_address(given: str | None, workers: int) -> Iterator[str]:
    """The address `given`, or that of a new cluster of `workers` processes on this machine's loopback."""
    if given:
        yield given
        return
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        # Dask's default is an equal share each, which a pooled model's one large job would exceed.
        memory_limit=None,
        env=ONE_NATIVE_THREAD,
    ) as cluster:
        yield cluster.scheduler_address
