"""Serving deployments until stopped, whatever becomes of the server meanwhile."""

import asyncio
import logging
import os
import signal
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from contextvars import copy_context
from datetime import UTC, datetime, timedelta
from subprocess import Popen
from typing import Any
from uuid import UUID

import httpx
from prefect import get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.context import AsyncClientContext
from prefect.exceptions import PrefectException
from prefect.runner import Runner
from prefect.settings import get_current_settings
from prefect.states import Crashed

from storecast.deployments.catalogue import Chain, register, retire
from storecast.errors import RunError
from storecast.flows.liveness import any_alive, close_dead_runs, close_tasks
from storecast.flows.outage import is_away, reason
from storecast.flows.run import SERVE_PID

log = logging.getLogger(__name__)

_GRACE = timedelta(minutes=2)  # A live run ends itself at its deadline, with a better message.
_LONGEST_START = timedelta(minutes=5)
_STOP_SECONDS = 45
_POLLS_BEFORE_RETIRING = 4  # In which another `serve` shows that a deployment is its own.


def serve(chains: Sequence[Chain], owner: str | None, server: "Popen[bytes] | None") -> None:
    """Until a signal stops it. `server` is this process's own, if any."""
    os.environ[SERVE_PID] = str(os.getpid())
    served = register(chains, owner)
    if server:
        crash_overdue(dict.fromkeys(served, timedelta()), "It ended with the last `storecast serve`.")
    threading.Thread(target=copy_context().run, args=(_patrol, chains, owner, served), daemon=True).start()
    with suppress(asyncio.CancelledError):
        asyncio.run(_run(served, server))


def crash_overdue(deadlines: Mapping[UUID, timedelta], message: str) -> None:
    """Mark as Crashed the runs of these deployments that are past their deadline, or have failed to start."""
    under_way = FlowRunFilter.model_validate({"state": {"type": {"any_": ["PENDING", "RUNNING"]}}})
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(flow_run_filter=under_way, deployment_filter=_among(deadlines)):
            assert run.state and run.deployment_id
            allowed = deadlines[run.deployment_id]
            if run.state.is_pending():
                allowed = min(allowed, _LONGEST_START)
            if datetime.now(UTC) - run.state.timestamp > allowed:
                client.set_flow_run_state(run.id, Crashed(message=message))
                close_tasks(run)


def _among(deployments: Mapping[UUID, object]) -> DeploymentFilter:
    return DeploymentFilter.model_validate({"id": {"any_": list(deployments)}})


def _patrol(chains: Sequence[Chain], owner: str | None, served: dict[UUID, Chain]) -> None:
    started, wait = datetime.now(UTC), _POLLS_BEFORE_RETIRING
    while True:
        time.sleep(get_current_settings().runner.poll_frequency)
        # The runner's polls meet the same faults, and report them.
        with suppress(httpx.HTTPError, PrefectException), get_client(sync_client=True) as client:
            if len(client.read_deployments(deployment_filter=_among(served))) < 3 * len(chains):
                served.update(register(chains, owner))  # The server is back with another database.
            close_dead_runs()
            deadlines = {
                identity: timedelta(minutes=chain.config.run.deadline_minutes) + _GRACE
                for identity, chain in served.items()
            }
            crash_overdue(deadlines, "It is long overdue and has sent no word, so it is taken as lost.")
            if wait == 1:
                retire(served, owner, started)
            wait -= 1


async def _run(served: Mapping[UUID, Chain], server: "Popen[bytes] | None") -> None:
    async with AsyncClientContext() as context:
        refusal = _poll_patiently(context.client, served)
        # Runs are limited here and not by the server, so a slot cannot outlive the process that held it.
        runner = Runner(name="storecast", pause_on_shutdown=False)
        main, polling = asyncio.current_task(), asyncio.create_task(runner.start())
        assert main
        await asyncio.sleep(0)
        # In place of the handler that the runner has just set, which would wait for a server that is away.
        for stop in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(stop, main.cancel)
        try:
            while not (await asyncio.wait([polling], timeout=1))[0]:
                if server and server.poll() is not None:
                    raise RunError("The Prefect server has stopped. Start `storecast serve` again.")
                if refusal.done():
                    refusal.result()
            await polling
        finally:
            if runner.started and not (server and server.poll() is not None):
                await asyncio.wait([asyncio.create_task(runner.astop()), polling], timeout=_STOP_SECONDS)


def _poll_patiently(client: PrefectClient, served: Mapping[UUID, Chain]) -> "asyncio.Future[None]":
    """Make the runner's polls ask for the served deployments, and wait for an answer.

    After three failed polls Prefect's runner ends, and kills its runs. The future fails once the server refuses
    and no run is left to finish.
    """
    ask, refusal = client.get_scheduled_flow_runs_for_deployments, asyncio.get_running_loop().create_future()

    async def due(deployment_ids: list[UUID], **query: Any) -> Any:
        told = None
        while True:
            try:
                runs = await ask(list(served), **query)
            except httpx.HTTPError as error:
                if not (is_away(error) or refusal.done() or any_alive()):
                    refusal.set_exception(error)
                elif told != (told := reason(error)):
                    fault = "does not answer" if is_away(error) else "refuses to answer"
                    log.warning("The Prefect server %s: %s. Runs under way go on.", fault, told)
                await asyncio.sleep(get_current_settings().runner.poll_frequency)
            else:
                if told:
                    log.info("The Prefect server answers again.")
                return runs

    client.get_scheduled_flow_runs_for_deployments = due  # type: ignore[method-assign, assignment]
    return refusal
