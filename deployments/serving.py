"""Serving deployments until stopped, and closing the books on runs that died unseen."""

import asyncio
import logging
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from subprocess import Popen
from uuid import UUID

import httpx
from prefect import get_client
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.states import Crashed
from prefect.utilities.services import ServiceErrorThresholdExceeded

from storecast.errors import RunError
from storecast.flows.run import SERVE_PID

log = logging.getLogger(__name__)

Served = Sequence[tuple[RunnerDeployment, float]]
"""Each deployment with its deadline in minutes."""

_PATROL_SECONDS = 10
_GRACE = timedelta(minutes=2)  # A live run ends itself at its deadline, with a better message.


def serve(served: Served, server: "Popen[bytes] | None") -> None:
    """Until a signal stops it. `server` is this process's own, if any."""
    os.environ[SERVE_PID] = str(os.getpid())
    with suppress(asyncio.CancelledError):
        asyncio.run(_serve(served, server))


async def crash_overdue(deadlines: Mapping[UUID, timedelta], reason: str) -> None:
    """Mark as Crashed the runs of these deployments that have been under way for longer than that."""
    under_way = FlowRunFilter.model_validate({"state": {"type": {"any_": ["PENDING", "RUNNING"]}}})
    ours = DeploymentFilter.model_validate({"id": {"any_": list(deadlines)}})
    async with get_client() as client:
        for run in await client.read_flow_runs(flow_run_filter=under_way, deployment_filter=ours):
            assert run.state and run.deployment_id
            if datetime.now(UTC) - run.state.timestamp > deadlines[run.deployment_id]:
                await client.set_flow_run_state(run.id, Crashed(message=reason))


async def _serve(served: Served, server: "Popen[bytes] | None") -> None:
    while True:
        try:
            await _poll(served, server)
        except* (ServiceErrorThresholdExceeded, httpx.HTTPError):
            log.warning("The Prefect server does not answer. Trying again in %d s.", _PATROL_SECONDS)
        await asyncio.sleep(_PATROL_SECONDS)


async def _poll(served: Served, server: "Popen[bytes] | None") -> None:
    # Runs are limited here and not by the server, so a slot cannot outlive the process that held it.
    runner = Runner(name="storecast", pause_on_shutdown=False)
    deadlines = {}
    for deployment, minutes in served:
        identity = await runner.aadd_deployment(await _keeping_pauses(deployment))
        deadlines[identity] = timedelta(minutes=minutes) + _GRACE
        log.info("Serving %s", deployment.full_name)
    if server:
        await crash_overdue(
            dict.fromkeys(deadlines, timedelta()), "It ended with the last `storecast serve`."
        )
    main, polling = asyncio.current_task(), asyncio.create_task(runner.start())
    assert main
    await asyncio.sleep(0)
    # In place of the handler that the runner has just set, which would leave this loop running.
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, main.cancel)
    try:
        await _patrol(polling, deadlines, server)
    except asyncio.CancelledError:
        if runner.started:
            await runner.astop()
            await asyncio.wait([polling], timeout=_PATROL_SECONDS)
        raise


async def _patrol(
    polling: "asyncio.Task[None]", deadlines: Mapping[UUID, timedelta], server: "Popen[bytes] | None"
) -> None:
    while not (await asyncio.wait([polling], timeout=_PATROL_SECONDS))[0]:
        if server and server.poll() is not None:
            raise RunError("The Prefect server has stopped. Start `storecast serve` again.")
        with suppress(httpx.HTTPError):
            await crash_overdue(deadlines, "It passed its deadline without a word, so it is taken as lost.")
    await polling


async def _keeping_pauses(deployment: RunnerDeployment) -> RunnerDeployment:
    """Registering a deployment again would undo a pause that was made in the UI."""
    async with get_client() as client:
        try:
            before = await client.read_deployment_by_name(deployment.full_name)
        except ObjectNotFound:
            return deployment
    deployment.paused = before.paused
    for schedule in deployment.schedules or ():
        schedule.active = not before.schedules or any(each.active for each in before.schedules)
    return deployment
