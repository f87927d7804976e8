"""docker-compose.yml, with its commands run as processes on loopback, since tests have no Docker engine."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from tests.processes import environment, free_port, program, started, until
from tests.server import Api

ROOT = Path(__file__).parents[2]
PASSWORDS = {"STORECAST_PASSWORD": "for the test", "POSTGRES_PASSWORD": "p@ss/w:rd#"}


def compose_config(variables):
    command = [
        program("docker-compose"),
        "--env-file",
        os.devnull,
        "--profile",
        "dask",
        "config",
        "--format",
        "json",
    ]
    env = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    done = compose_config(PASSWORDS)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("missing", PASSWORDS)
def test_no_password_is_built_in(missing):
    done = compose_config(PASSWORDS | {missing: ""})
    assert done.returncode != 0
    assert missing in done.stderr


def test_only_the_ui_is_published_and_only_on_loopback(services):
    ports = [(name, port["host_ip"]) for name, each in services.items() for port in each.get("ports", ())]
    assert ports == [("server", "127.0.0.1")]
    assert [name for name, each in services.items() if "profiles" in each] == [
        "dask-scheduler",
        "dask-worker",
    ]


def test_the_server_reads_the_folder_that_the_runs_write_and_cannot_change_it(services):
    (read,), (written,) = (services[name]["volumes"] for name in ("server", "storecast"))
    assert read == written | {"read_only": True}


def test_the_image_copies_files_that_exist_and_does_not_run_as_root():
    lines = [line.split() for line in (ROOT / "Dockerfile").read_text().splitlines() if line]
    copied = {source for line in lines if line[0] == "COPY" for source in line[1:-1]}
    assert all((ROOT / source).exists() for source in copied)
    assert {f"!{source}" for source in copied} <= set((ROOT / ".dockerignore").read_text().split())
    assert [line[1] for line in lines if line[0] == "USER"] == ["storecast"]


@contextmanager
def postgres(settings, port, log):
    # Postgres refuses to run as root, and another user cannot enter pytest's folders.
    user = "postgres" if os.geteuid() == 0 else None
    name, password = settings["POSTGRES_USER"], settings["POSTGRES_PASSWORD"]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(password)
        create = [program("initdb"), "-D", "data", "-U", name, "--pwfile", "password", "-A", "scram-sha-256"]
        subprocess.run([*create, "-E", "UTF8", "--no-sync"], cwd=folder, user=user, check=True)
        command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", folder]
        with started(command, log, cwd=folder, user=user):

            def sql(query, database=settings["POSTGRES_DB"]):
                client = [program("psql"), "-h", "127.0.0.1", "-p", port, "-U", name, "-Atc", query, database]
                return subprocess.run(
                    client, env={"PGPASSWORD": password}, capture_output=True, text=True
                ).stdout

            until(lambda: sql(f"create database {settings['POSTGRES_DB']}", "postgres"))
            yield sql


def test_the_services_run_the_demo_against_postgres_and_dask_and_outlive_a_server_restart(services, tmp_path):
    ports = {usual: str(free_port()) for usual in ("5432", "4200", "8080", "8786")}
    hosts = dict.fromkeys(("0.0.0.0", "//server", "//dask-scheduler"), "127.0.0.1")
    data = tmp_path / "data"
    data.mkdir()

    def local(text):
        if text == "postgres":
            return "127.0.0.1"
        for usual, here in hosts.items():
            text = text.replace(usual, f"//{here}" if usual.startswith("//") else here)
        return next((text.replace(usual, here) for usual, here in ports.items() if usual in text), text)

    def env(name):
        given = services[name].get("environment", {})
        return environment(tmp_path / name, **{key: local(value) for key, value in given.items()})

    def healthy(name):
        check = [*map(local, services[name].get("healthcheck", {"test": ["CMD", "true"]})["test"][1:])]
        return subprocess.run(check, env=env(name), capture_output=True).returncode == 0

    def up(name):
        command = [*map(local, services[name]["command"])]
        assert not any("0.0.0.0" in word for word in command)
        process = stack.enter_context(started(command, tmp_path / f"{name}.log", env=env(name), cwd=data))
        until(lambda: process.poll() is not None or healthy(name), 1)
        assert process.poll() is None
        return process

    with ExitStack() as stack:
        sql = stack.enter_context(
            postgres(services["postgres"]["environment"], ports["5432"], tmp_path / "pg.log")
        )
        assert healthy("postgres")
        server, *_ = map(up, ("server", "storecast", "dask-scheduler", "dask-worker"))
        assert (data / "out/latest/forecasts.parquet").exists()
        assert Api(ports["4200"]).request("POST", "flows/count", {}).status_code == 401
        server.kill()
        until(lambda: not healthy("server"))
        up("server")
        config = data / "storecast.toml"
        dask = local('[run]\nrunner = "dask"\nscheduler = "tcp://dask-scheduler:8786"\n')
        config.write_text(re.sub("models = .*", 'models = ["median"]', config.read_text()) + dask)
        api = Api(ports["4200"], ("admin", PASSWORDS["STORECAST_PASSWORD"]))
        run = api.start("data-weekly")
        assert api.ended(run)["type"] == "COMPLETED"
        report = re.search(r"\[Report]\((.*?)\)", api.artifacts(run)["data-forecast"])[1]
        assert api.client.get(api.address + report).text == (data / "out/latest/report.html").read_text()
        assert json.loads((data / "out/latest/manifest.json").read_text())["scheduled"]
        assert int(sql("select count(*) from flow_run where state_type = 'COMPLETED'")) >= 1
        assert "median as of" in (tmp_path / "dask-worker.log").read_text()
