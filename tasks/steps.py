"""The steps around the fits, as tasks. Pass them `quote`d arguments, or Prefect walks through the data."""

from prefect import task

from storecast.pipeline.run import Result
from storecast.runs.order import Order, Run, read
from storecast.runs.steps import Outcome, publish


@task(name="read and check", persist_result=False)
def read_task(order: Order) -> Run:
    run = read(order)
    run.enforce(run.checks)
    return run


@task(name="publish", persist_result=False)
def publish_task(run: Run, result: Result) -> Outcome:
    return publish(run, result)
