"""The server that one command starts for itself."""

import socket
import sqlite3
from contextlib import closing

import pytest

from tests.chain import Chain
from tests.processes import environment, finish


def test_it_leaves_the_users_prefect_alone_and_goes_past_their_proxy(tmp_path):
    theirs = tmp_path / ".prefect"
    theirs.mkdir()
    (theirs / "prefect.db").write_bytes(b"")
    (theirs / "profiles.toml").write_text(
        f'active = "own"\n[profiles.own]\nPREFECT_API_DATABASE_CONNECTION_URL = "sqlite+aiosqlite:///{theirs}/b.db"'
    )
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        env = environment(
            "", HOME=str(tmp_path), HTTP_PROXY=address, HTTPS_PROXY=address, NO_PROXY="intranet"
        )
        del env["PREFECT_HOME"]
        done = finish("forecast", Chain.at(tmp_path / "north").config, env=env)
        assert done.returncode == 0, done.stderr
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    assert {file.name: file.stat().st_size for file in theirs.glob("*.db*")} == {"prefect.db": 0}
    with closing(sqlite3.connect(tmp_path / ".storecast/prefect.db")) as own:
        assert own.execute("select name from flow_run").fetchall() == [("north forecast as of 2024-06-30",)]
        tasks = dict(own.execute("select substr(name, 1, 4), state_type from task_run"))
    assert tasks == dict.fromkeys(["line", "naiv", "publ", "show"], "COMPLETED")
