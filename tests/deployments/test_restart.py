import asyncio
from datetime import timedelta
from uuid import UUID

from prefect.settings import PREFECT_API_URL, temporary_settings

from storecast.deployments.serving import crash_overdue
from tests.chain import Chain
from tests.processes import alive, until
from tests.server import NEVER, serving


def test_a_killed_serve_leaves_no_process_and_its_restart_crashes_the_run_and_keeps_pauses(tmp_path):
    endless = NEVER + "[models.random_forest]\ntrees = 100000\n[run]\nworkers = 1"
    chain = Chain.at(tmp_path / "shop", settings=endless, models=["random_forest"])
    with serving(tmp_path, chain.config) as (process, api):
        weekly = api.deployment("shop-weekly")
        schedule = f"deployments/{weekly['id']}/schedules/{weekly['schedules'][0]['id']}"
        api.request("PATCH", schedule, {"active": False}).raise_for_status()
        api.post(f"deployments/{weekly['id']}/pause_deployment")
        run = api.start("shop-backfill")
        until(lambda: list(chain.out.glob("work/staging/*/*")))
        family = process.children(recursive=True)
        process.kill()
        until(lambda: not alive(family))
    chain.configure(NEVER)
    with serving(tmp_path, chain.config) as (process, api):
        assert api.ended(run)["type"] == "CRASHED"
        weekly = api.deployment("shop-weekly")
        assert (weekly["paused"], [each["active"] for each in weekly["schedules"]]) == (True, [False])
        assert api.ended(api.start("shop-backfill"))["type"] == "COMPLETED"
        assert not list(chain.out.glob("work/staging/*"))

        # A run whose machine is lost stays Running, until its deadline has passed.
        lost = api.start("shop-manual", {"type": "RUNNING"})
        for deadline, state in ((timedelta(hours=1), "RUNNING"), (timedelta(), "CRASHED")):
            with temporary_settings({PREFECT_API_URL: api.url}):
                asyncio.run(crash_overdue({UUID(lost["deployment_id"]): deadline}, "Lost."))
            assert api.get(f"flow_runs/{lost['id']}")["state_type"] == state

        chain.configure(endless, ["random_forest"])
        api.start("shop-backfill")
        until(lambda: list(chain.out.glob("work/staging/*/*")))
        family = process.children(recursive=True)
        process.terminate()
        assert until(lambda: process.poll() is not None)
        assert process.returncode == 0
        until(lambda: not alive(family))
    assert "Logging error" not in (tmp_path / "serve.log").read_text()
