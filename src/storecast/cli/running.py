"""Carrying out orders from the command line."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from storecast.cli.printing import print_runs

if TYPE_CHECKING:
    from storecast.config import Config
    from storecast.runs.spec import RunSpec


@contextmanager
def running(stopped: int = 1) -> Iterator[None]:
    """Set this process up for fitting: progress on stderr, one native thread, and on Ctrl-C a prompt exit `stopped`."""
    from storecast.config.service import ONE_NATIVE_THREAD

    os.environ.update(ONE_NATIVE_THREAD)
    library, handler = logging.getLogger("storecast"), logging.StreamHandler()
    handler.addFilter(lambda record: not getattr(record, "drawn", False))
    library.setLevel(logging.INFO)
    library.addHandler(handler)
    library.propagate = False
    terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        click.echo("Stopped. Finished fits are kept, so the next run goes on from here.", err=True)
        sys.stdout.flush()
        os._exit(stopped)  # A normal exit would wait for the threads that are in the middle of a fit.
    finally:
        signal.signal(signal.SIGTERM, terminate)
        library.removeHandler(handler)
        library.propagate = True


@contextmanager
def started_prefect(config: "Config") -> Iterator[None]:
    # A failure is told once, in a sentence; Prefect would add a traceback for each task and flow.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    click.echo("Starting Prefect.", err=True)
    from storecast.deployments.server import any_server

    with any_server(config.run.scheduler):
        yield


def execute(*specs: "RunSpec", no_prefect: bool) -> None:
    """All inputs are read before Prefect starts, so that bad input does not wait for it."""
    from storecast.runs.spec import read
    from storecast.runs.steps import run_plainly

    runs = [read(spec) for spec in specs]
    if no_prefect:
        outcomes = [run_plainly(run) for run in runs]
    else:
        with started_prefect(specs[0].config):
            from storecast.flows.run import run_as_flow

            outcomes = [run_as_flow(run) for run in runs]
    print_runs(outcomes)
