"""Ways to break a backfill, and what must hold afterwards. benchmarks/crashes.py runs many more of them."""

import json
import resource
import shutil
import signal
import threading
import time
from contextlib import contextmanager, suppress

import polars as pl
import psutil

from tests.chain import LAST, WEEK, Chain
from tests.processes import STORECAST, alive, environment, started, until
from tests.server import migrated

# With seasonal naive, since its fits are stored in any case, and the manifest counts them only if it is listed.
MODELS = ["random_forest", "seasonal_naive"]
RANGE = ("--from", LAST - 6 * WEEK, "--to", LAST - WEEK)


class Backfill:
    """An output folder that holds an earlier backtest, and a backfill that is to replace it."""

    def __init__(self, folder):
        self.folder = folder
        self.env = environment(migrated(folder / "prefect"))
        self.chain = Chain.at(folder / "chain")
        self._complete("--models", "naive")
        self._earlier, self._kept = self._read(), len(self.chain.fits())
        shutil.copytree(self.chain.out, folder / "start", symlinks=True)
        self.jobs = self._complete(*RANGE)
        self._expected = self._read()

    @contextmanager
    def running(self, *options, **settings):
        """The backfill's process. While it runs and after, every read must find one whole backtest."""
        shutil.rmtree(self.chain.out)
        shutil.copytree(self.folder / "start", self.chain.out, symlinks=True)
        self._configure("processes")
        command = [*STORECAST, "backtest", self.chain.config, *RANGE, *options]
        self.log = self.folder / "backfill.log"
        self.log.write_text("")
        with self._reading(), started(command, self.log, env=self.env | settings) as process:
            yield process

    def fitted(self):
        return len(self.chain.fits()) - self._kept

    def stop(self, process, sent):
        """Send the signal, and wait until no process of the run is left. Returns the seconds that took."""
        family = [process]
        with suppress(psutil.NoSuchProcess):
            process.suspend()  # So that it starts no child between the count and the signal.
            family += process.children(recursive=True)
            process.send_signal(sent)
            process.resume()
        start = time.monotonic()
        until(lambda: not alive(family))
        return time.monotonic() - start

    def recover(self):
        """Rerun, which must fit just what is missing and give the result of an unbroken run."""
        missing = self.jobs - self.fitted()
        assert self._complete(*RANGE) == missing
        assert _same(self._read(), self._expected)
        left = [*self.chain.out.glob("work/staging/*"), *self.chain.out.rglob("*.partial")]
        assert left == []
        return missing

    def _configure(self, runner):
        settings = f'[models.random_forest]\ntrees = 40\n[run]\nrunner = "{runner}"\nworkers = 2'
        self.chain.configure(settings, MODELS)

    def _complete(self, *options):
        self._configure("threads")
        self.chain.run("backtest", *options)
        return self.chain.manifest("backtest")["jobs"]["fitted"]

    def _read(self):
        run = (self.chain.out / "backtest").resolve()
        assert json.loads((run / "manifest.json").read_text())["kind"] == "backtest"
        assert (run / "report.html").read_text().rstrip().endswith("</html>")
        return [pl.read_parquet(run / f"{name}.parquet") for name in ("forecasts", "scores")]

    @contextmanager
    def _reading(self):
        over, faults = threading.Event(), []

        def look():
            found = self._read()
            assert _same(found, self._earlier) or _same(found, self._expected)

        def keep_looking():
            try:
                while not over.wait(0.05):
                    look()
            except Exception as fault:
                faults.append(fault)

        reader = threading.Thread(target=keep_looking)
        reader.start()
        try:
            yield
        finally:
            over.set()
            reader.join()
        assert faults == []
        look()


def _same(tables, others):
    return all(table.equals(other) for table, other in zip(tables, others, strict=True))


def interrupt(backfill, sent, *options):
    """Signal the run once it is fitting."""
    with backfill.running(*options) as process:
        until(backfill.fitted, 0.01)
        seconds = backfill.stop(process, sent)
    assert sent == signal.SIGKILL or "Traceback" not in backfill.log.read_text()
    return seconds


def kill_a_worker(backfill, *options):
    with backfill.running(*options) as process:
        until(backfill.fitted, 0.01)
        next(child for child in process.children() if "LokyProcess" in " ".join(child.cmdline())).kill()
        until(lambda: process.poll() is not None)
    assert process.returncode == 0


def fill_the_disk(backfill, room, after_fits):
    """From then on no file may grow past `room` bytes, which fails a write as a full disk does."""
    with backfill.running("--no-prefect") as process:
        until(lambda: backfill.fitted() >= after_fits, 0.01)
        process.rlimit(resource.RLIMIT_FSIZE, (room, room))
        until(lambda: process.poll() is not None)
    log = backfill.log.read_text()
    assert (process.returncode, "File too large" in log, "Traceback" in log) == (1, True, False), log
