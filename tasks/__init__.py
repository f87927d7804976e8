"""Prefect tasks: thin wrappers around the library.

Every package that imports Prefect imports this one first, since Prefect reads its settings as it loads.
"""

import atexit
import gc
import os
from pathlib import Path

from storecast.passwords import VAULTS
from storecast.tasks.blocks import read_block

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
}

os.environ.update(NO_TELEMETRY | {name: os.environ[name] for name in NO_TELEMETRY if name in os.environ})

VAULTS["block"] = read_block

# Python's last collection of Prefect's objects takes up to a second, and frees only what the exit frees anyway.
atexit.register(gc.freeze)


def own_home() -> Path:
    """Where storecast's server keeps its database. In ~/.prefect it would migrate that of the user's Prefect."""
    return Path(os.environ.get("PREFECT_HOME") or "~/.storecast").expanduser().absolute()
