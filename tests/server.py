"""A `storecast serve` on loopback, and its API."""

from contextlib import contextmanager, suppress

import httpx

from tests.processes import STORECAST, environment, free_port, started, until

NEVER = '[schedule]\ncron = "0 0 29 2 *"\n'
"""A schedule that will not fire during a test."""


class Api:
    def __init__(self, port, auth=None):
        self.address = f"http://127.0.0.1:{port}"
        self.url = f"{self.address}/api"
        self._auth = auth

    def request(self, method, path, body=None, **options):
        def answer():
            response = httpx.request(
                method, f"{self.url}/{path}", json=body, timeout=120, auth=self._auth, **options
            )
            # On SQLite the server answers 503 while the database is busy, and expects another try.
            return response.status_code != 503 and response

        return until(answer)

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

    def artifacts(self, run):
        return {each["key"]: each["data"] for each in self.of_run("artifacts", run)}


@contextmanager
def serving(folder, *arguments, port=None, **settings):
    """The process and its API. Prefect's home is in `folder`, so a second call there is a restart."""
    port = port or free_port()
    command = [*STORECAST, "serve", *arguments, "--port", port]
    with started(command, folder / "serve.log", env=environment(folder / "prefect", **settings)) as process:
        api = Api(port)
        until(lambda: process.poll() is not None or api.healthy())
        assert process.poll() is None
        yield process, api
