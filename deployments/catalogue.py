"""The three deployments of a config."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from prefect import Flow
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.types.entrypoint import EntrypointType

from storecast.config import Config
from storecast.errors import InputError
from storecast.flows.backtest import backtest_flow
from storecast.flows.forecast import forecast_flow, scheduled_flow
from storecast.models.registry import MODELS


class Chain(NamedTuple):
    path: Path
    config: Config

    @property
    def name(self) -> str:
        # `init` and `demo` call every config storecast.toml, and then only the folder tells them apart.
        stem = self.path.parent.name if self.path.stem == "storecast" else self.path.stem
        return self.config.schedule.name or "".join("_" if c in "%&<>" else c for c in stem) or "storecast"


def check_apart(chains: Sequence[Chain]) -> None:
    for one, other in combinations(chains, 2):
        both = f"{one.path} and {other.path}"
        if one.config.output.folder.resolve() == other.config.output.folder.resolve():
            raise InputError(f"{both} would publish over each other. Give each its own [output] path.")
        if one.name == other.name:
            raise InputError(f"{both} would both be served as {one.name!r}. Give one a [schedule] name.")


def deployments(chain: Chain) -> list[RunnerDeployment]:
    settings = chain.config.schedule
    try:
        weekly = CronSchedule(cron=settings.cron, timezone=settings.timezone)
    except ValueError:
        raise InputError(
            f"{chain.path}: [schedule] cron = {settings.cron!r} in {settings.timezone} is not a schedule. "
            'Give minute, hour, day, month and weekday, such as "0 6 * * 1" for Mondays at 06:00.'
        ) from None
    return [
        _deployment(chain, scheduled_flow, "weekly", schedules=[weekly]),
        _deployment(chain, forecast_flow, "manual"),
        _deployment(chain, backtest_flow, "backfill"),
    ]


def _deployment(chain: Chain, flow: Flow[..., Any], use: str, **options: Any) -> RunnerDeployment:
    deployment = RunnerDeployment.from_flow(
        flow,
        name=f"{chain.name}-{use}",
        description=(flow.description or "").partition("\n")[0],
        parameters={"config": str(chain.path)},
        tags=["storecast", use],
        entrypoint_type=EntrypointType.MODULE_PATH,
        **options,
    )
    fields = deployment._parameter_openapi_schema.properties
    # The form shows an enum as a list to choose from.
    fields["config"]["enum"] = [str(chain.path)]
    if "models" in fields:
        fields["models"]["items"]["enum"] = list(dict.fromkeys([*chain.config.models, *MODELS]))
    return deployment
