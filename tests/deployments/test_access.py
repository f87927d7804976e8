"""Refusals, which all come before anything listens."""

import subprocess
import sys

import pytest

from storecast.deployments.access import require_password
from storecast.deployments.catalogue import Chain as Served
from storecast.deployments.catalogue import check
from storecast.errors import InputError
from storecast.settings import load_config
from tests.chain import Chain
from tests.processes import environment


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
@pytest.mark.parametrize("auth", [None, "", "admin", "admin:"])
def test_any_address_but_loopback_needs_a_password(host, auth):
    with pytest.raises(InputError, match="needs a password"):
        require_password(host, auth)
    require_password(host, "admin:secret")
    require_password("127.0.0.1", None)


@pytest.mark.parametrize("only", [[], ["--server-only"], ["--reports-only"]])
def test_serve_refuses_another_address_before_it_listens(tmp_path, monkeypatch, only):
    monkeypatch.setattr(
        "storecast.deployments.server._listen", lambda *_: pytest.fail("it went on to listen")
    )
    assert "needs a password" in Chain.at(tmp_path).run("serve", "--host", "0.0.0.0", *only, status=2)


def test_configs_that_share_an_output_folder_or_a_name_are_refused(tmp_path):
    def served(name, settings):
        chain = Chain.at(tmp_path / name, settings=settings)
        return Served(chain.config, load_config(chain.config))

    with pytest.raises(InputError, match="publish over each other"):
        check([served("a", ""), served("b", '[output]\npath = "../a/out"')])
    with pytest.raises(InputError, match="both be served as 'a'"):
        check([served("a", ""), served("b", '[schedule]\nname = "a"')])
    with pytest.raises(InputError, match="cron = 'mondays'"):
        check([served("a", '[schedule]\ncron = "mondays"')])


@pytest.mark.parametrize("package", ["tasks", "flows", "deployments"])
def test_each_package_turns_telemetry_off_before_prefect_loads(tmp_path, package):
    script = (
        f"import os, sys, storecast.{package}; assert 'prefect' not in sys.modules;"
        "print(os.environ['DO_NOT_TRACK'], os.environ['PREFECT_SERVER_ANALYTICS_ENABLED'])"
    )
    bare = {name: value for name, value in environment(tmp_path).items() if name != "DO_NOT_TRACK"}
    assert subprocess.check_output([sys.executable, "-c", script], env=bare, text=True) == "1 false\n"
