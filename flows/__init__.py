"""Prefect flows: plan, map, publish."""

import storecast.tasks  # noqa: F401  It turns telemetry off before Prefect loads.
