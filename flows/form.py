"""What a form may ask for. The UI can skip the server's validation, so a run checks the fields again."""

from collections.abc import Sequence
from typing import Annotated

from prefect import get_client
from prefect.runtime import deployment
from pydantic import Field

from storecast.config import Config
from storecast.config.forecast import MAX_HORIZON
from storecast.errors import InputError
from storecast.models.registry import MODELS
from storecast.settings import load_config

Horizon = Annotated[int, Field(ge=1, le=MAX_HORIZON)]


def offered_models(config: Config) -> list[str]:
    return list(dict.fromkeys([*config.models, *config.forecast.models, *MODELS]))


def form_config(path: str, models: Sequence[str] = (), horizon: int | None = None) -> Config:
    """The deployment's config with the form's changes. A form picks among names, and so never names code."""
    if deployment.id:
        with get_client(sync_client=True) as client:
            schema = client.read_deployment(deployment.id).parameter_openapi_schema or {}
        if path not in (own := schema.get("properties", {}).get("config", {}).get("enum", [path])):
            raise InputError(f"config: this deployment runs {own[0]} and no other.")
    return load_config(path, {"forecast": {"models": models or None, "horizon": horizon}})
