from datetime import timedelta
from uuid import UUID

from prefect.settings import PREFECT_API_URL, temporary_settings

from storecast.deployments.catalogue import Chain as Served
from storecast.deployments.catalogue import register
from storecast.deployments.serving import crash_overdue
from storecast.settings import load_config
from tests.chain import Chain
from tests.processes import alive, until
from tests.server import ENDLESS, NEVER, serving

ADDED = "30 0 29 2 *"


def schedules(api, name):
    return {each["schedule"]["cron"]: each["active"] for each in api.deployment(name)["schedules"]}


def test_a_killed_serve_leaves_no_process_and_its_restart_crashes_the_run_and_keeps_the_uis_changes(tmp_path):
    chain = Chain.at(tmp_path / "shop", settings=NEVER + ENDLESS, models=["random_forest"])
    dropped = Chain.at(tmp_path / "dropped", settings=NEVER)
    with serving(tmp_path, dropped.config, chain.config) as (process, api):
        weekly = api.deployment("shop-weekly")
        schedule = f"deployments/{weekly['id']}/schedules"
        api.request(
            "PATCH", f"{schedule}/{weekly['schedules'][0]['id']}", {"active": False}
        ).raise_for_status()
        for name in ("shop-weekly", "shop-backfill"):
            api.post(f"deployments/{api.deployment(name)['id']}/schedules", [{"schedule": {"cron": ADDED}}])
        api.post(f"deployments/{weekly['id']}/pause_deployment")
        run = api.start("shop-backfill")
        until(lambda: any("forest" in task["name"] for task in api.tasks(run, "RUNNING")), 0.5)
        family = process.children(recursive=True)
        process.kill()
        until(lambda: not alive(family))
    chain.configure(NEVER)
    with serving(tmp_path, chain.config) as (process, api), temporary_settings({PREFECT_API_URL: api.url}):
        assert api.ended(run)["type"] == "CRASHED"
        assert api.deployment("shop-weekly")["paused"]
        assert schedules(api, "shop-weekly") == {"0 0 29 2 *": False, ADDED: True}
        assert schedules(api, "shop-backfill") == {ADDED: True}
        assert api.ended(api.start("shop-backfill"))["type"] == "COMPLETED"
        until(lambda: not api.tasks(run, "RUNNING"), 0.5)
        assert not list(chain.out.glob("work/staging/*"))

        until(lambda: api.deployment("dropped-weekly")["paused"], 0.5)
        until(lambda: not api.runs("dropped-weekly"), 0.5)
        assert not api.deployment("shop-manual")["paused"]
        _the_configs_schedule_changes_only_with_the_config(api, dropped)

        # A run whose machine is lost stays Running, until its deadline has passed.
        lost = api.start("shop-manual", {"type": "RUNNING"})
        for deadline, state in ((timedelta(hours=1), "RUNNING"), (timedelta(), "CRASHED")):
            crash_overdue({UUID(lost["deployment_id"]): deadline}, "Lost.")
            assert api.get(f"flow_runs/{lost['id']}")["state_type"] == state

        chain.configure(NEVER + ENDLESS, ["random_forest"])
        run = api.start("shop-backfill")
        until(lambda: list(chain.out.glob("work/staging/*/*")))
        family = process.children(recursive=True)
        process.terminate()
        assert until(lambda: process.poll() is not None)
        assert process.returncode == 0
        until(lambda: not alive(family))
    assert "Logging error" not in (tmp_path / "serve.log").read_text()


def _the_configs_schedule_changes_only_with_the_config(api, chain):
    def again(cron):
        chain.configure(f'[schedule]\ncron = "{cron}"')
        register([Served(chain.config, load_config(chain.config))])
        return schedules(api, "dropped-weekly")

    assert again("1 0 29 2 *") == {"1 0 29 2 *": True}
    weekly = api.deployment("dropped-weekly")
    assert not weekly["paused"]
    own = f"deployments/{weekly['id']}/schedules"
    api.request("DELETE", f"{own}/{weekly['schedules'][0]['id']}").raise_for_status()
    api.post(own, [{"schedule": {"cron": ADDED}, "active": False}])
    assert again("1 0 29 2 *") == {ADDED: False}
    assert again("2 0 29 2 *") == {ADDED: False, "2 0 29 2 *": True}

    # As an earlier release left it: one schedule, with no slug.
    earlier = {"version": "0a1b2c", "schedules": [{"schedule": {"cron": ADDED}, "active": False}]}
    api.request("PATCH", f"deployments/{weekly['id']}", earlier).raise_for_status()
    assert again("3 0 29 2 *") == {"3 0 29 2 *": False}
