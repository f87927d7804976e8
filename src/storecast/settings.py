"""A config checked whole: its tables, and the options of every model in them."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from storecast.config.file import Changes, Config, read_tables, validate_tables
from storecast.errors import InputError
from storecast.models.own.loading import names_code
from storecast.models.registry import build_model


def load_config(path: str | Path, changes: Changes | None = None) -> Config:
    tables = read_tables(path := Path(path), changes)
    try:
        config = parse_config(tables, path.absolute().parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return config.model_copy(update={"schedule": config.schedule.named_after(path)})


def parse_config(tables: Mapping[str, Any], folder: Path | None = None) -> Config:
    config = validate_tables(tables, folder)
    for options in config.models.values():
        if isinstance(weights := options.get("weights"), str):
            options["weights"] = str(Path(folder or "", Path(weights).expanduser()).absolute())
        # Last, so that a file beside the config shadows no library. Workers inherit the path.
        if folder and names_code(options.get("type", "")) and str(folder) not in sys.path:
            sys.path.append(str(folder))
    for name in (*config.models, *config.forecast.models):
        build_model(config, name)
    return config
