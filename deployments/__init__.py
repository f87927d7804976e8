"""The weekly, manual and backfill deployments, and the server that hosts them."""

import storecast.tasks  # noqa: F401  It turns telemetry off before Prefect loads.
