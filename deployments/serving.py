"""Serving deployments until stopped, and closing the books on runs that died unseen."""

import asyncio
import logging
import os
import signal
from collections.abc import Mapping, Sequence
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

from storecast.errors import RunError
from storecast.flows.run import SERVE_PID

log = logging.getLogger(__name__)

_PATROL_SECONDS = 10
_GRACE = timedelta(minutes=2)  # A live run ends itself at its deadline, with a better message.


def serve(served: Sequence[tuple[RunnerDeployment, float]], server: "Popen[bytes] | None") -> None:
    """`served` pairs each deployment with its deadline in minutes; `server` is this process's own, if any."""
    os.environ[SERVE_PID] = str(os.getpid())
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


async def _serve(served: Sequence[tuple[RunnerDeployment, float]], server: "Popen[bytes] | None") -> None:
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
    polling = asyncio.create_task(runner.start())
    await asyncio.sleep(0)
    # The runner has just put in a handler that would wait for its runs to finish.
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    while not (await asyncio.wait([polling], timeout=_PATROL_SECONDS))[0]:
        if server and server.poll() is not None:
            raise RunError("The Prefect server has stopped. Start `storecast serve` again.")
        try:
            await crash_overdue(
                deadlines, "It passed its deadline without a word, so its machine is taken as lost."
            )
        except httpx.HTTPError as error:
            log.warning("The Prefect server does not answer: %s", error)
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
