"""A `storecast serve` on loopback, and its API."""

import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import httpx
from filelock import FileLock

from tests.processes import STORECAST, environment, free_port, started, until

NEVER = '[schedule]\ncron = "0 0 29 2 *"\n'
"""A schedule that will not fire during a test."""
ENDLESS = "[models.random_forest]\ntrees = 100000\n[run]\nworkers = 1\n"
"""Settings with which `random_forest` outlasts a test."""


def migrated(home):
    """`home`, with an empty Prefect database if it has none. Making one takes many seconds, so this is a copy."""
    kept = Path(__file__).parents[1] / f".pytest_cache/prefect-{version('prefect')}.db"
    with FileLock(f"{kept}.lock"), tempfile.TemporaryDirectory(dir=kept.parent) as draft:
        if not kept.exists():
            command = ["prefect", "server", "database", "upgrade", "--yes"]
            subprocess.run(command, env=environment(draft), check=True, capture_output=True)
            Path(draft, "prefect.db").rename(kept)
    if not (home / "prefect.db").exists():
        home.mkdir(exist_ok=True)
        shutil.copy(kept, home / "prefect.db")
    return home


class Api:
    def __init__(self, port, auth=None):
        self.address = f"http://127.0.0.1:{port}"
        self.url = f"{self.address}/api"
        # No connection is kept, since the server may be restarted.
        limits = httpx.Limits(max_keepalive_connections=0)
        self.client = httpx.Client(auth=auth, timeout=120, limits=limits, trust_env=False)

    def request(self, method, path, body=None, **options):
        return self.client.request(method, f"{self.url}/{path}", json=body, **options)

    def get(self, path):
        return self.request("GET", path).raise_for_status().json()

    def post(self, path, body=None):
        response = self.request("POST", path, body or {}).raise_for_status()
        return response.json() if response.content else None

    def healthy(self):
        with suppress(httpx.TransportError):
            return self.request("GET", "health").is_success

    def deployment(self, name):
        def found():
            return self.healthy() and [
                each for each in self.post("deployments/filter") if each["name"] == name
            ]

        return until(found, 0.5)[0]

    def start(self, name, state=None, **parameters):
        body = {"parameters": parameters} | ({"state": state} if state else {})
        return self.post(f"deployments/{self.deployment(name)['id']}/create_flow_run", body)

    def runs(self, name):
        wanted = {"deployments": {"name": {"any_": [name]}}, "sort": "EXPECTED_START_TIME_ASC"}
        return self.post("flow_runs/filter", wanted)

    def ended(self, run):
        """The final state of `run`."""

        def final():
            state = self.get(f"flow_runs/{run['id']}")["state"]
            return state["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") and state

        return until(final, 0.5)

    def of_run(self, kind, run):
        return self.post(f"{kind}/filter", {"flow_runs": {"id": {"any_": [run["id"]]}}})

    def log(self, run):
        """The whole log of a `run` that has ended."""

        def whole():
            wanted = {"logs": {"flow_run_id": {"any_": [run["id"]]}}, "sort": "TIMESTAMP_DESC"}
            lines = self.post("logs/filter", wanted)
            ends = [
                line for line in lines if "Finished in state" in line["message"] and not line["task_run_id"]
            ]
            return ends and "\n".join(line["message"] for line in reversed(lines))

        return until(whole, 0.5)

    def tasks(self, run, *states):
        return [task for task in self.of_run("task_runs", run) if task["state_type"] in states]

    def artifacts(self, run):
        return {each["key"]: each["data"] for each in self.of_run("artifacts", run)}


@contextmanager
def serving(folder, *arguments, port=None, **settings):
    """The process and its API. Prefect's home is in `folder`, so a second call there is a restart."""
    port = port or free_port()
    command = [*STORECAST, "serve", *arguments, "--port", port]
    env = environment(migrated(folder / "prefect"), **settings)
    with started(command, folder / "serve.log", env=env) as process:
        auth = settings.get("PREFECT_SERVER_API_AUTH_STRING")
        api = Api(port, auth and tuple(auth.split(":", 1)))
        until(lambda: process.poll() is not None or api.healthy())
        assert process.poll() is None
        yield process, api
