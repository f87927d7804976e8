import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import storecast.tasks  # noqa: F401  It turns telemetry off before any test loads Prefect.
from tests.databases import KINDS, Warehouse, postgres_server

# No test may reach the user's own Prefect server or database.
_PREFECT_HOME = tempfile.TemporaryDirectory()
os.environ["PREFECT_HOME"] = _PREFECT_HOME.name
os.environ.pop("PREFECT_API_URL", None)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The tests that start servers go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.parent.name not in ("deployments", "flows", "tasks"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets. Tests that need it skip without it, except under .ci/run."""
    folder = Path(os.environ.get("STORECAST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("STORECAST_NO_SKIPS") else pytest.skip
        stop(f"no real data in {folder}; set STORECAST_DATA")
    return folder.resolve()


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture(params=KINDS)
def warehouse(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "postgresql":
        return Warehouse.on(request.getfixturevalue("postgres"))
    file = tmp_path / f"erp.{request.param}"
    return Warehouse(request.param, f"{request.param}:///{file}", str(file))
