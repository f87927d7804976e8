"""The body that every flow shares: read, map the fits, publish, show."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx
from prefect import Flow, flow, get_client, get_run_logger
from prefect.client.schemas import FlowRun, State
from prefect.exceptions import TerminationSignal
from prefect.logging.handlers import APILogHandler
from prefect.runtime import deployment, flow_run
from prefect.states import Completed, Failed
from prefect.utilities.annotations import quote

from storecast.flows.liveness import close_dead_runs, close_tasks, mark_alive
from storecast.flows.outage import await_server, reason
from storecast.lifetime import deadline, follow_parent
from storecast.runs.gate.check import GateError
from storecast.runs.spec import Run, RunSpec
from storecast.runs.steps import Publication, compute, fit_cache
from storecast.tasks.artifacts import outcome, show_refusal, show_task
from storecast.tasks.fit import task_map
from storecast.tasks.messages import TOLD, hide_told_tracebacks, in_form_words
from storecast.tasks.steps import publish_task, read_task

log = logging.getLogger(__name__)

SERVE_PID = "STORECAST_SERVE_PID"
"""Set by `serve`, so that the processes of its runs know to end with it."""


def close_its_tasks(flow: Flow[..., Any], flow_run: FlowRun, state: State[Any]) -> None:
    """A hook, which the worker or `serve` calls when a run's process dies."""
    close_tasks(flow_run)


def carry_out(asked: Callable[[], RunSpec]) -> State[Any]:
    """Within a flow run, make the spec and run it. The state holds the folder of its files, or the error."""
    if os.environ.get(SERVE_PID) == str(parent := os.getppid()):
        follow_parent(parent)

    def body() -> State[Any]:
        spec = asked()
        schedule = spec.config.schedule
        retries = schedule.retries if spec.scheduled else 0
        reading = read_task.with_options(retries=retries, retry_delay_seconds=60 * schedule.retry_minutes)
        with watched(spec):
            publication = _publish(_result(reading, spec, retries))
        return _show(spec, publication)

    try:
        return _told(body)
    except TerminationSignal:
        # A fit that ends while Python shuts down cannot be reported, and Prefect would log tracebacks of that.
        logging.disable()
        raise


def run_as_flow(run: Run) -> Publication:
    """A flow run for a `run` whose inputs are read already, so that bad input never waits for Prefect."""
    publications = []

    def body() -> State[Any]:
        with watched(run.spec):
            publications.append(_publish(run))
        return _show(run.spec, publications[0])

    name = f"{run.spec.config.schedule.chain} {run.spec.kind} as of {run.as_of}"

    @flow(name=run.spec.kind, flow_run_name=name, persist_result=False)
    def prepared() -> State[Any]:
        return _told(body)

    try:
        prepared()
    except httpx.HTTPError as error:
        if not publications:
            raise
        log.warning("The run is saved, but the Prefect server did not record its end: %s.", reason(error))
    return publications[0]


def _told(body: Callable[[], State[Any]]) -> State[Any]:
    """A failure that a sentence explains ends the run with that sentence."""
    hide_told_tracebacks()
    try:
        return body()
    except TOLD as error:
        message = in_form_words(str(error))
        get_run_logger().error("%s", message)
        return Failed(message=message, data=error)


def _publish(run: Run) -> Publication:
    with fit_cache(run.spec.config) as cache:
        with task_map(run.spec.config.run) as map_jobs:
            result = compute(run, cache, map_jobs)
        publication: Publication = _result(publish_task, run, result)
    return publication


def _show(spec: RunSpec, publication: Publication) -> State[Any]:
    told = outcome(publication)
    get_run_logger().log(logging.WARNING if publication.manifest.failed_checks else logging.INFO, "%s", told)
    # The run is safe by now, so a failure to show it does not fail the flow.
    show_task(_whole(spec), _whole(publication), return_state=True)
    return Completed(message=told, data=str(publication.path))


def _result(step: Callable[..., Any], *arguments: object) -> Any:
    return step(*map(_whole, arguments), return_state=True).result()


def _whole(value: object) -> Any:
    return quote(value)


@contextmanager
def watched(spec: RunSpec) -> Iterator[None]:
    """Send the library's log and any failed checks to the UI, and fail the run at its deadline.

    The work needs no server. A deployment's run waits for one afterwards, so that its end is recorded.
    """
    mark_alive()
    with suppress(httpx.HTTPError):
        close_dead_runs()
    library, handler = logging.getLogger("storecast"), APILogHandler()
    library.setLevel(logging.INFO)
    library.addHandler(handler)
    settle = await_server if deployment.id else lambda: None
    try:
        with deadline(spec.config.run.deadline_minutes, _fail):
            try:
                yield
            except Exception:
                settle()
                raise
            settle()
    except GateError as error:
        show_refusal(spec, error)
        raise
    finally:
        library.removeHandler(handler)


def _fail(reason: str) -> None:
    log.error(reason)
    with get_client(sync_client=True) as client:
        client.set_flow_run_state(flow_run.id, Failed(message=reason), force=True)
