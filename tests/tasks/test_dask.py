"""A real scheduler, two worker processes and a local S3 server."""

from contextlib import ExitStack

import boto3
import pytest
from polars.testing import assert_frame_equal

from storecast.deployments.server import any_server
from storecast.errors import InputError
from tests.chain import Chain
from tests.processes import STORECAST, environment, finish, free_port, listening, started, until
from tests.server import migrated

MODELS = ["random_forest", "linear"]
# The chain is two shards, so that every step is done by a worker.
FOREST = "[report]\nenabled = false\n[models.random_forest]\ntrees = 100\n[run]\nshard_size = 300\n"


@pytest.fixture(scope="module")
def on_threads(tmp_path_factory):
    chain = Chain.at(
        tmp_path_factory.mktemp("threads"), settings=f'{FOREST}runner = "threads"', models=MODELS
    )
    chain.run("backtest")
    assert chain.manifest("backtest")["shards"] == 2
    return chain.table("backtest/forecasts")


@pytest.mark.parametrize("runner", ["processes", "dask"])
def test_processes_and_a_local_cluster_give_the_forecasts_of_threads(tmp_path, on_threads, runner):
    chain = Chain.at(tmp_path, settings=f'{FOREST}runner = "{runner}"\nworkers = 2', models=MODELS)
    done = finish("backtest", chain.config, "--no-prefect")
    assert done.returncode == 0, done.stderr
    assert_frame_equal(chain.table("backtest/forecasts"), on_threads, check_exact=True)


def test_a_flow_on_a_cluster_with_its_files_on_s3_loses_nothing_when_a_worker_is_killed(tmp_path, on_threads):
    s3_port, port = free_port(), free_port()
    endpoint, scheduler = f"http://127.0.0.1:{s3_port}", f"tcp://127.0.0.1:{port}"
    aws = {"AWS_ACCESS_KEY_ID": "fake", "AWS_SECRET_ACCESS_KEY": "fake", "AWS_DEFAULT_REGION": "us-east-1"}
    home = migrated(tmp_path / "home")
    env = environment(home, AWS_ENDPOINT_URL=endpoint, AWS_EC2_METADATA_DISABLED="true", **aws)
    run = f'runner = "dask"\nscheduler = "{scheduler}"\nwork = "s3://chain/work"'
    chain = Chain.at(tmp_path / "chain", settings=FOREST + run, models=MODELS)
    chain.config.write_text(chain.config.read_text().replace("sales.csv", "s3://chain/sales.csv"))
    s3 = boto3.client(
        "s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id="fake", aws_secret_access_key="fake"
    )

    def stored(folder):
        return s3.list_objects_v2(Bucket="chain", Prefix=f"work/{folder}/").get("Contents", [])

    with ExitStack() as stack:

        def start(name, *command):
            return stack.enter_context(started(command, tmp_path / f"{name}.log", env=env, cwd=tmp_path))

        local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        start("s3", "moto_server", "--host", "127.0.0.1", "--port", s3_port)
        start("scheduler", "dask", "scheduler", "--port", port, *local)
        workers = [
            start(name, "dask", "worker", scheduler, "--nthreads", 1, "--no-nanny", *local) for name in "ab"
        ]
        until(
            lambda: (
                listening(s3_port) and all("Registered" in (tmp_path / f"{n}.log").read_text() for n in "ab")
            )
        )
        s3.create_bucket(Bucket="chain")
        s3.upload_file(str(chain.folder / "sales.csv"), "chain", "sales.csv")
        flow = start("flow", *STORECAST, "backtest", chain.config)
        until(
            lambda: flow.poll() is not None or "Finished in state" in (tmp_path / "a.log").read_text(), 0.01
        )
        workers[0].kill()
        before = len(stored("fits"))
        until(lambda: flow.poll() is not None)
        assert flow.returncode == 0
        assert before < chain.manifest("backtest")["jobs"]["fitted"] <= len(stored("fits"))
        assert stored("staging") == []
        assert finish("backtest", chain.config, "--no-prefect", env=env).stdout.count("(0 jobs fitted") == 1
    assert_frame_equal(chain.table("backtest/forecasts"), on_threads, check_exact=True)


def test_a_remote_cluster_is_refused_an_embedded_server_that_it_could_not_reach():
    with pytest.raises(InputError, match="PREFECT_API_URL"), any_server("tcp://cluster.example:8786"):
        pass
