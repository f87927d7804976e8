"""What all parts of the config share."""

from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def _beside_config(location: str, info: ValidationInfo) -> str:
    folder = (info.context or {}).get("folder")
    if folder is None or "://" in location:
        return location
    return str(Path(folder, Path(location).expanduser()))


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f'{name!r} is not a time zone; use a name such as "Europe/Berlin"') from None
    return name


Zone = Annotated[str, AfterValidator(_known_zone)]

Location = Annotated[str, AfterValidator(_beside_config)]
"""A path, relative to the config file, or an address such as s3://bucket/key."""

Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
"""A list of names; a single one needs no brackets."""
