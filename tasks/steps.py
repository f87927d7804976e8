"""The steps around the fits, as tasks. Pass them `quote`d arguments, or Prefect walks through the data."""

from prefect import task
from prefect.runtime import task_run

from storecast.runs.compute import RunTables
from storecast.runs.gate.check import GateError
from storecast.runs.spec import Run, RunSpec, read
from storecast.runs.steps import Publication, publish


@task(name="read and check", persist_result=False)
def read_task(spec: RunSpec, retries: int) -> Run:
    """Data that fails a check is read again. The last try goes on, so that the refused run is saved."""
    run = read(spec)
    if task_run.run_count <= retries and run.refused(run.checks):
        raise GateError(run.checks)
    return run


@task(name="publish", persist_result=False)
def publish_task(run: Run, result: RunTables) -> Publication:
    return publish(run, result)
