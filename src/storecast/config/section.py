"""What all parts of the config share."""

import re
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from storecast.config.address import DATABASE, Query


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, hide_input_in_errors=True)


def _beside_config(location: str, info: ValidationInfo) -> str:
    folder = (info.context or {}).get("folder")
    if re.search(r"(?is)://[^/]*:.*@|://.*password=", location):
        raise ValueError("must hold no password; give credentials in the environment")
    if folder is None or "://" in location:
        return location
    return str(Path(folder, Path(location).expanduser()))


def _file_or_query(given: object, as_text: ValidatorFunctionWrapHandler, info: ValidationInfo) -> str:
    if isinstance(given, Query):
        return given
    if isinstance(given, dict):
        return Query.of(given, (info.context or {}).get("folder"), info.field_name)
    if DATABASE.match(location := as_text(given)):
        raise ValueError('name a database as { url = "...", table = "..." }, or with query in place of table')
    return _beside_config(location, info)


def _shown(location: str) -> object:
    return location.settings() if isinstance(location, Query) else location


def listed(value: object) -> object:
    """A single name needs no brackets."""
    return [value] if isinstance(value, str) else value


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f'{name!r} is not a time zone; use a name such as "Europe/Berlin"') from None
    return name


Zone = Annotated[str, AfterValidator(_known_zone)]

Folder = Annotated[str, AfterValidator(_beside_config)]
"""A path, relative to the config file, or an address such as s3://bucket/key."""

Location = Annotated[str, WrapValidator(_file_or_query), PlainSerializer(_shown, when_used="json")]
"""What `Reader` reads: such a path or address, or a `Query`."""

Names = Annotated[tuple[str, ...], BeforeValidator(listed)]
