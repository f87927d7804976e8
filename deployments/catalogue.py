"""The three deployments of a config, and keeping a server's record of them in step."""

import logging
import os
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate, DeploymentUpdate
from prefect.client.schemas.filters import DeploymentFilter
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ObjectNotFound
from prefect.utilities.callables import parameter_schema

from storecast.config import Config
from storecast.config.service import ONE_NATIVE_THREAD, REPORTS_URL
from storecast.errors import InputError
from storecast.flows.backtest import backtest_flow
from storecast.flows.forecast import forecast_flow, scheduled_flow
from storecast.flows.form import offered_models
from storecast.tasks import NO_TELEMETRY

log = logging.getLogger(__name__)

FLOWS: Mapping[str, Flow[..., Any]] = {
    "weekly": scheduled_flow,
    "manual": forecast_flow,
    "backfill": backtest_flow,
}
OWNER = "serve@"
"""How the tag starts that says which `serve` runs a deployment, on a server that several may share."""
_RETIRED = "not-served"
_SLUG, _VERSION = "config", "cron "


class Chain(NamedTuple):
    path: Path
    config: Config

    @property
    def name(self) -> str:
        return self.config.schedule.chain

    @property
    def schedule(self) -> CronSchedule:
        settings = self.config.schedule
        try:
            return CronSchedule(cron=settings.cron, timezone=settings.timezone)
        except ValueError:
            raise InputError(
                f"{self.path}: [schedule] cron = {settings.cron!r} in {settings.timezone} is not a schedule. "
                'Give minute, hour, day, month and weekday, such as "0 6 * * 1" for Mondays at 06:00.'
            ) from None


def check(chains: Sequence[Chain]) -> None:
    """Raise InputError for what cannot be registered."""
    for chain in chains:
        _ = chain.schedule
    for one, other in combinations(chains, 2):
        both = f"{one.path} and {other.path}"
        if one.config.output.folder.resolve() == other.config.output.folder.resolve():
            raise InputError(f"{both} would publish over each other. Give each its own [output] path.")
        if one.name == other.name:
            raise InputError(f"{both} would both be served as {one.name!r}. Give one a [schedule] name.")


def register(chains: Sequence[Chain], owner: str | None = None, pool: str | None = None) -> dict[UUID, Chain]:
    """Create or update the deployments. Pauses, schedules and tags that were set in the UI stay."""
    with get_client(sync_client=True) as client:
        return {_register(client, chain, use, owner, pool): chain for chain in chains for use in FLOWS}


def deploy(chains: Sequence[Chain], pool: str) -> None:
    with get_client(sync_client=True) as client:
        try:
            client.read_work_pool(pool)
        except ObjectNotFound:
            known = ", ".join(each.name for each in client.read_work_pools())
            raise InputError(
                f"The server has no work pool {pool!r}. {f'Use one of {known}, or create' if known else 'Create'} "
                "it with `prefect work-pool create`."
            ) from None
    register(chains, pool=pool)


def _register(client: SyncPrefectClient, chain: Chain, use: str, owner: str | None, pool: str | None) -> UUID:
    flow, name, weekly = FLOWS[use], f"{chain.name}-{use}", use == "weekly"
    fields: dict[str, Any] = {
        # The version holds the config's schedule as last seen, to tell a change there from one in the UI.
        "version": f"{_VERSION}{chain.schedule.cron} {chain.schedule.timezone}" if weekly else None,
        "description": (flow.description or "").partition("\n")[0],
        "entrypoint": f"{flow.fn.__module__}.{flow.fn.__name__}",
        "parameters": {"config": str(chain.path)},
        "parameter_openapi_schema": _form(chain, flow),
        "enforce_parameter_schema": True,
        "tags": ["storecast", use, *([owner] if owner else [])],
        "work_pool_name": pool,
        "job_variables": _job_variables({}) if pool else {},
    }
    log.info("%s %s/%s", "Deploying" if pool else "Serving", flow.name, name)
    try:
        before = client.read_deployment_by_name(f"{flow.name}/{name}")
    except ObjectNotFound:
        schedules = [_new(chain.schedule)] if weekly else []
        return client.create_deployment(client.create_flow(flow), name, schedules=schedules, **fields)
    if weekly and fields["version"] != before.version:
        _set_schedule(client, before, chain.schedule)
    fields["tags"] += [
        tag for tag in before.tags if tag not in (*fields["tags"], _RETIRED) and not tag.startswith(OWNER)
    ]
    fields["work_queue_name"] = None
    if pool and pool == before.work_pool_name:
        fields |= {
            "work_queue_name": before.work_queue_name,
            "job_variables": _job_variables(before.job_variables),
        }
    paused = before.paused and _RETIRED not in before.tags
    client.update_deployment(before.id, DeploymentUpdate(paused=paused, **fields))
    return before.id


def _new(schedule: CronSchedule) -> DeploymentScheduleCreate:
    return DeploymentScheduleCreate(schedule=schedule, active=True, slug=_SLUG)


def _set_schedule(client: SyncPrefectClient, deployment: DeploymentResponse, schedule: CronSchedule) -> None:
    own = [each for each in deployment.schedules if each.slug == _SLUG]
    if not (own or (deployment.version or "").startswith(_VERSION)):
        # Registered by a release that gave its schedule no slug.
        own = sorted(deployment.schedules, key=lambda each: str(each.created))
    if own:
        client.update_deployment_schedule(deployment.id, own[0].id, schedule=schedule, slug=_SLUG)
    else:
        client.create_deployment_schedules(deployment.id, [_new(schedule)])


def _form(chain: Chain, flow: Flow[..., Any]) -> Any:
    """The form shows an enum as a list to choose from."""
    schema = parameter_schema(flow).model_dump_for_openapi()
    fields = schema["properties"]
    fields["config"]["enum"] = [str(chain.path)]
    if "models" in fields:
        fields["models"]["items"]["enum"] = offered_models(chain.config)
    return schema


def _job_variables(before: Mapping[str, Any]) -> dict[str, Any]:
    """A worker loads Prefect before storecast can set any of these."""
    reports = {REPORTS_URL: os.environ[REPORTS_URL]} if REPORTS_URL in os.environ else {}
    return {**before, "env": NO_TELEMETRY | ONE_NATIVE_THREAD | (before.get("env") or {}) | reports}


def retire(served: Collection[UUID], owner: str | None, since: datetime) -> None:
    """Pause the deployments that `owner` has served and no one has asked for runs of `since`."""
    ours = DeploymentFilter.model_validate({"tags": {"all_": ["storecast"]}})
    with get_client(sync_client=True) as client:
        for each in client.read_deployments(deployment_filter=ours):
            its = next((tag for tag in each.tags if tag.startswith(OWNER)), None)
            in_use = each.id in served or each.work_pool_name or (each.last_polled or since) > since
            if its == owner and not (in_use or each.paused):
                client.update_deployment(each.id, DeploymentUpdate(tags=[*each.tags, _RETIRED]))
                client.pause_deployment(each.id)
                log.warning("Paused %s, which is no longer served.", each.name)
