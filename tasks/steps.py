"""The steps around the fits, as tasks. Pass them `quote`d arguments, or Prefect walks through the data."""

from typing import Any

from prefect import get_run_logger, task
from prefect.client.schemas import State
from prefect.runtime import task_run
from prefect.states import Failed

from storecast.runs.compute import RunTables
from storecast.runs.gate.check import GateError
from storecast.runs.spec import Run, RunSpec, read
from storecast.runs.steps import Publication, publish
from storecast.tasks.messages import TOLD, in_form_words


@task(name="read and check", persist_result=False)
def read_task(spec: RunSpec, retries: int) -> Run | State[Any]:
    """Data that fails a check is read again. The last try goes on, so that the refused run is saved."""
    again = task_run.run_count <= retries
    try:
        run = read(spec)
        if again and run.refused(run.checks):
            raise GateError(run.checks)
    except TOLD as error:
        if not again:
            return _failed(error)
        get_run_logger().warning("%s", in_form_words(str(error)))
        return Failed(message="The data is not ready.")  # With no error, which Prefect would log whole.
    return run


@task(name="publish", persist_result=False)
def publish_task(run: Run, result: RunTables) -> Publication | State[Any]:
    try:
        return publish(run, result)
    except TOLD as error:
        return _failed(error)


def _failed(error: Exception) -> State[Any]:
    """The flow gives the reason, so the task need not."""
    return Failed(
        data=error, message="A check failed." if isinstance(error, GateError) else "It cannot go on."
    )
