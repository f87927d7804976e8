import subprocess
import sys

import pytest

from tests.chain import Chain
from tests.processes import environment, finish, free_port


def test_bad_data_exits_2_before_prefect_loads_and_leaves_earlier_outputs(tmp_path):
    chain = Chain.at(tmp_path)
    chain.run("forecast")
    before = {file: file.stat().st_mtime_ns for file in chain.out.rglob("*")}
    (tmp_path / "sales.csv").write_text("store,dept,week\n001,food,2024-06-30\n")
    command = [sys.executable, "-X", "importtime", "-m", "storecast", "forecast", chain.config]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "sales.csv" in done.stderr
    assert " prefect\n" not in done.stderr
    assert "Traceback" not in done.stderr
    assert {file: file.stat().st_mtime_ns for file in chain.out.rglob("*")} == before


def test_a_server_that_does_not_answer_is_named_in_a_sentence(tmp_path):
    url = f"http://127.0.0.1:{free_port()}/api"
    done = finish(
        "forecast", Chain.at(tmp_path).config, env=environment(tmp_path / "home", PREFECT_API_URL=url)
    )
    assert done.returncode == 1
    assert f"The Prefect server at {url} cannot be used" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("command", [["forecast"], ["tune", "random_forest", "--grid", "seed=1"]])
def test_a_run_past_its_deadline_is_stopped_in_the_middle_of_a_fit(tmp_path, command):
    endless = "[models.random_forest]\ntrees = 100000\n[run]\ndeadline_minutes = 0.01"
    done = finish(
        command[0], Chain.at(tmp_path, None, endless, ["random_forest"]).config, *command[1:], "--no-prefect"
    )
    assert done.returncode == 1
    assert "deadline of 0.01 minutes" in done.stderr
