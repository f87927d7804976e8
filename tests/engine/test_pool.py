import os
import signal
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from storecast.config.service import RunConfig
from storecast.engine.cache import write_arrays
from storecast.engine.jobs import Fit, Job
from storecast.engine.pool import Pool
from storecast.engine.staging import pack
from storecast.errors import RunError
from storecast.models.base import Learner, Prediction
from tests.synthetic import make_dataset, make_panel


class Witness(Learner):
    """Tells where it ran. Its process dies once for each file in `lives`."""

    holds_gil: ClassVar[bool] = True
    lives: Path

    def predict(self, panel, wanted):
        if life := next(self.lives.iterdir(), None):
            life.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        threads = max(library["num_threads"] for library in threadpool_info())
        return Prediction(np.zeros(wanted.sum()), {"witness": (os.getpid(), threads)})


def witnessed(folder, cost=0.1, deaths=0, **settings):
    """The process and the native threads of one job."""
    (folder / "lives").mkdir()
    for life in range(deaths):
        (folder / "lives" / str(life)).touch()
    job = Job("the job", Witness(lives=folder / "lives"), str(folder / "panel"), str(folder / "fit"), cost)
    write_arrays(job.panel, pack(make_panel(make_dataset())))
    with Pool(RunConfig(**{"workers": 2, **settings})) as pool:
        pool.map([job])
    return Fit.read(job.fit).importance["witness"]


@pytest.mark.parametrize(
    ("cost", "settings", "here"),
    [(0.1, {}, True), (60, {}, False), (60, {"workers": 1}, True), (60, {"runner": "threads"}, True)],
)
def test_a_fit_gets_one_native_thread_and_a_process_only_if_that_pays(tmp_path, cost, settings, here):
    process, threads = witnessed(tmp_path, cost, **settings)
    assert (process == os.getpid(), threads) == (here, 1)


def test_the_callers_thread_limits_are_restored(tmp_path):
    with threadpool_limits(2):
        before = threadpool_info()
        witnessed(tmp_path)
        assert threadpool_info() == before


def test_the_job_of_a_killed_worker_is_run_again(tmp_path):
    assert witnessed(tmp_path, deaths=1, runner="processes")[0] != os.getpid()


def test_a_job_that_keeps_killing_its_worker_fails_the_run(tmp_path):
    with pytest.raises(RunError, match="the job: its worker process died 3 times"):
        witnessed(tmp_path, deaths=3, runner="processes")
