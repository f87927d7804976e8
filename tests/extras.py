"""Extras that `make test` does not install, and `.ci/run` does."""

import os
from importlib.util import find_spec


def has_chronos():
    return bool(os.environ.get("STORECAST_NO_SKIPS") or find_spec("chronos"))
