"""Against a Prefect server that runs apart, and goes away."""

import time
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import httpx
import pytest
from filelock import FileLock
from prefect.workers.process import ProcessWorker

from tests.chain import Chain
from tests.processes import STORECAST, environment, finish, free_port, started, until
from tests.server import ENDLESS, NEVER, serving

AUTH = "admin:for-the-test"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("external"), free_port()
    with ExitStack() as stack:

        def start(auth=AUTH):
            hosted = serving(folder, "--server-only", port=port, PREFECT_SERVER_API_AUTH_STRING=auth)
            return stack.enter_context(hosted)[1]

        api = start()
        # With no retries, three seconds away do what four minutes would.
        client = {
            "PREFECT_API_URL": api.url,
            "PREFECT_API_AUTH_STRING": AUTH,
            "PREFECT_CLIENT_MAX_RETRIES": "0",
        }
        yield SimpleNamespace(
            api=api, start=start, stop=stack.close, env=environment(folder / "client", **client)
        )


def process_of(run, parent):
    (process,) = [
        each for each in parent.children(True) if each.environ().get("PREFECT__FLOW_RUN_ID") == run["id"]
    ][-1:]
    return process


def test_a_process_worker_runs_what_is_deployed_to_its_pool(server, tmp_path):
    api, chain = server.api, Chain.at(tmp_path / "pooled", settings=NEVER)
    env = server.env | {"STORECAST_REPORTS_URL": "http://127.0.0.1:4210/reports"}
    template = ProcessWorker.get_default_base_job_template()
    api.post("work_pools/", {"name": "shops", "type": "process", "base_job_template": template})
    mistyped = finish("deploy", chain.config, "--pool", "shop", env=env)
    assert (mistyped.returncode, "no work pool 'shop'. Use one of shops" in mistyped.stderr) == (2, True)
    for _ in range(2):
        done = finish("deploy", chain.config, "--pool", "shops", env=env)
        assert done.returncode == 0, done.stderr
    weekly = api.deployment("pooled-weekly")
    assert (weekly["work_pool_name"], len(weekly["schedules"])) == ("shops", 1)
    command = ["prefect", "worker", "start", "--pool", "shops", "--install-policy", "never"]
    quick = {"PREFECT_WORKER_QUERY_SECONDS": "1"}
    with started(command, tmp_path / "worker.log", env=server.env | quick, cwd=tmp_path) as worker:
        run = api.start("pooled-manual", horizon=2)
        assert api.ended(run)["type"] == "COMPLETED"
        assert chain.table()["week"].n_unique() == 2
        assert (
            "(http://127.0.0.1:4210/reports/pooled/latest/report.html)"
            in api.artifacts(run)["pooled-forecast"]
        )

        chain.configure(ENDLESS, ["random_forest"])
        run = api.start("pooled-manual")
        until(lambda: any("forest" in task["name"] for task in api.tasks(run, "RUNNING")), 0.5)
        process_of(run, worker).kill()
        assert api.ended(run)["type"] == "CRASHED"
        until(lambda: not api.tasks(run, "RUNNING"), 0.5)


def test_runs_outlast_the_server_and_serve_ends_only_when_it_is_refused(server, tmp_path):
    api, log, (health_port, port) = server.api, tmp_path / "serve.log", (free_port(), free_port())
    lasting = Chain.at(tmp_path / "lasting", settings=NEVER)
    doomed = Chain.at(tmp_path / "doomed", settings=NEVER + ENDLESS, models=["random_forest"])
    env = server.env | {
        "PREFECT_RUNNER_SERVER_ENABLE": "true",
        "PREFECT_RUNNER_SERVER_HOST": "127.0.0.1",
        "PREFECT_RUNNER_SERVER_PORT": str(health_port),
        "PREFECT_RUNNER_SERVER_MISSED_POLLS_TOLERANCE": "4",
    }

    def health():
        with suppress(httpx.TransportError):
            return api.client.get(f"http://127.0.0.1:{health_port}/health").status_code

    lasting.out.mkdir()
    with started([*STORECAST, "serve", lasting.config, doomed.config, "--port", port], log, env=env) as serve:
        with FileLock(lasting.out / ".lock"):  # The run cannot publish until the server is long gone.
            runs = [api.start("lasting-manual"), api.start("doomed-manual")]
            until(lambda: lasting.fits() and api.tasks(runs[1], "RUNNING") and health() == 200, 0.5)
            server.stop()
            until(lambda: health() == 503, 0.5)
            time.sleep(2)
            process_of(runs[1], serve).kill()
        until((lasting.out / "latest").exists)
        address = f"http://127.0.0.1:{port}/reports/lasting/latest/report.html"
        assert [api.client.get(address, **auth).status_code for auth in ({}, {"auth": None})] == [200, 401]

        server.start()
        assert [api.ended(run)["type"] for run in runs] == ["COMPLETED", "CRASHED"]
        assert address in api.artifacts(runs[0])["lasting-forecast"]
        assert "is published" in api.log(runs[0])
        until(lambda: health() == 200 and not api.tasks(runs[1], "RUNNING"), 0.5)
        # What the documented alert listens for.
        alert = {
            "event": {"name": ["prefect.flow-run.Crashed"]},
            "related": {"id": ["prefect.tag.storecast"]},
        }
        until(lambda: runs[1]["id"] in str(api.post("events/filter", {"filter": alert})["events"]), 0.5)

        server.stop()
        server.start("admin:another")
        until(lambda: serve.poll() is not None)
    assert serve.returncode == 1
    assert f"Error: The Prefect server at {api.url} cannot be used: 401 Unauthorized" in log.read_text()
    assert AUTH.partition(":")[2] not in log.read_text()
