"""The body that every flow shares: read, map the fits, publish, show."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prefect import flow, get_client
from prefect.exceptions import TerminationSignal
from prefect.logging.handlers import APILogHandler
from prefect.runtime import flow_run
from prefect.states import Failed
from prefect.utilities.annotations import quote

from storecast.lifetime import deadline, follow_parent
from storecast.runs.gate.check import GateError, checks_table
from storecast.runs.spec import Run, RunSpec
from storecast.runs.steps import Publication, compute
from storecast.tasks.artifacts import show_checks, show_task
from storecast.tasks.fit import task_map
from storecast.tasks.steps import publish_task, read_task

log = logging.getLogger(__name__)

SERVE_PID = "STORECAST_SERVE_PID"
"""Set by `serve`, so that the processes of its runs know to end with it."""


def carry_out(spec: RunSpec) -> str:
    """Run `spec` within a flow run, and return the folder of its files."""
    if os.environ.get(SERVE_PID) == str(parent := os.getppid()):
        follow_parent(parent)
    schedule = spec.config.schedule
    retries = schedule.retries if spec.scheduled else 0
    reading = read_task.with_options(retries=retries, retry_delay_seconds=60 * schedule.retry_minutes)
    try:
        with watched(spec):
            return str(_finish(reading(_whole(spec), retries)).path)
    except TerminationSignal:
        # A fit that ends while Python shuts down cannot be reported, and Prefect would log tracebacks of that.
        logging.disable()
        raise


def run_as_flow(run: Run) -> Publication:
    """A flow run for a `run` whose inputs are read already, so that bad input never waits for Prefect."""
    publications = []

    @flow(name=run.spec.kind, flow_run_name=f"{run.spec.kind} as of {run.as_of}", persist_result=False)
    def prepared() -> None:
        with watched(run.spec):
            publications.append(_finish(run))

    prepared()
    return publications[0]


def _finish(run: Run) -> Publication:
    with task_map(run.spec.config.run) as map_jobs:
        result = compute(run, map_jobs)
    publication = publish_task(_whole(run), _whole(result))
    # The run is safe by now, so a failure to show it does not fail the flow.
    show_task(_whole(publication), return_state=True)
    return publication


def _whole(value: object) -> Any:
    return quote(value)


@contextmanager
def watched(spec: RunSpec) -> Iterator[None]:
    """Send the library's log and any failed checks to the UI, and fail the run at its deadline."""
    library, handler = logging.getLogger("storecast"), APILogHandler()
    library.setLevel(logging.INFO)
    library.addHandler(handler)
    try:
        with deadline(spec.config.run.deadline_minutes, _fail):
            yield
    except GateError as error:
        show_checks(checks_table(error.checks))
        raise
    finally:
        library.removeHandler(handler)


def _fail(reason: str) -> None:
    log.error(reason)
    with get_client(sync_client=True) as client:
        client.set_flow_run_state(flow_run.id, Failed(message=reason), force=True)
