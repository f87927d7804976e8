"""Against one real `storecast serve`."""

from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import polars as pl
import psutil
import pytest
from polars.testing import assert_frame_equal

import storecast
from tests.browser import chromium
from tests.chain import LAST, WEEK, Chain, weekly_sales
from tests.processes import environment, finish, until
from tests.server import NEVER, serving

# A zone in which today is not UTC's today, and will not be for an hour.
ZONE = "Pacific/Kiritimati" if 10 <= datetime.now(UTC).hour < 23 else "Etc/GMT+12"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    chains = {
        "clock": Chain.at(
            folder / "clock", weekly_sales(date.today() + WEEK), NEVER + f'timezone = "{ZONE}"'
        ),
        "late": Chain.at(folder / "late", settings=NEVER + 'timezone = "Asia/Tokyo"'),
        **{
            name: Chain.at(folder / name, settings=NEVER)
            for name in ("form", "same", "stale", "half", "slow")
        },
    }
    with serving(folder, *(chain.config for chain in chains.values())) as (process, api):
        api.deployment("slow-backfill")
        yield SimpleNamespace(process=process, api=api, folder=folder, **chains)


def scheduled_at(time):
    return {"type": "SCHEDULED", "state_details": {"scheduled_time": time}}


def test_a_config_gets_three_deployments_whose_fields_are_typed_and_described(served):
    weekly, manual, backfill = (
        served.api.deployment(f"late-{use}") for use in ("weekly", "manual", "backfill")
    )
    (schedule,) = weekly["schedules"]
    assert (schedule["schedule"]["cron"], schedule["schedule"]["timezone"]) == ("0 0 29 2 *", "Asia/Tokyo")
    forms = [each["parameter_openapi_schema"]["properties"] for each in (manual, backfill)]
    assert {"as_of", "models", "horizon", "stores"} <= set(forms[0])
    assert {"first", "last", "step"} <= set(forms[1])
    assert all(field["description"] for form in forms for field in form.values())
    assert {"type": "string", "format": "date"} in forms[0]["as_of"]["anyOf"]
    assert "svd_linear" in forms[1]["models"]["items"]["enum"]


def test_the_server_listens_on_loopback_and_refuses_other_origins(served):
    family = [served.process, *served.process.children()]
    listening = [each for member in family for each in _connections(member) if each.status == "LISTEN"]
    assert {each.laddr.ip for each in listening} == {"127.0.0.1"}

    def status(**headers):
        return served.api.request("POST", "flows/count", {}, headers=headers).status_code

    assert status(origin=served.api.address) == 200
    assert status(origin="http://other.example") == status(origin="null") == 403
    assert status(host="other.example", origin="http://other.example") == 403
    assert served.api.get("admin/settings")["server"]["analytics_enabled"] is False


def _connections(process):
    try:
        return process.net_connections()
    except psutil.NoSuchProcess:
        return []


def test_a_scheduled_run_fires_and_is_dated_by_the_business_zone(served):
    api, soon = served.api, datetime.now(ZoneInfo(ZONE)) + timedelta(seconds=20)
    # The server's own scheduler makes the run. A sixth field, the second, keeps the wait short.
    cron = {"cron": f"* * * * * {soon.second}", "timezone": ZONE}
    deployment = api.deployment("clock-weekly")["id"]
    api.post(f"deployments/{deployment}/schedules", [{"schedule": cron}])
    api.request("PATCH", f"deployments/{deployment}", {"description": "Soon."}).raise_for_status()
    run = until(lambda: [run for run in api.runs("clock-weekly") if run["state_type"] != "SCHEDULED"], 0.5)[0]
    api.post(f"deployments/{deployment}/pause_deployment")
    assert run["auto_scheduled"]
    assert api.ended(run)["type"] == "COMPLETED"
    local = datetime.fromisoformat(run["expected_start_time"]).astimezone(ZoneInfo(ZONE))
    assert served.clock.manifest()["as_of"] == str(local.date() - timedelta(1))


def test_a_late_run_keeps_the_date_of_its_scheduled_time(served):
    # Monday 06:00 in Tokyo is still Sunday in UTC.
    run = served.api.start("late-weekly", scheduled_at("2024-06-23T21:00:00Z"))
    assert served.api.ended(run)["type"] == "COMPLETED"
    assert served.late.table()["as_of"].unique().to_list() == [date(2024, 6, 23)]
    assert served.late.table()["week"].min() == LAST


def test_a_scheduled_run_on_stale_data_retries_then_fails_with_the_reason_and_leaves_latest(served):
    served.stale.configure(NEVER + "retries = 1\nretry_minutes = 0.01")
    served.stale.run("forecast")
    run = served.api.start("stale-weekly")
    state = served.api.ended(run)
    assert state["type"] == "FAILED"
    assert f"The data is stale. Sales reach {LAST}" in state["message"]
    assert "stale" in served.api.artifacts(run)["checks"]
    assert until(lambda: [task for task in served.api.of_run("task_runs", run) if task["run_count"] == 2])
    assert served.stale.runs() == [served.stale.target()]


def test_a_scheduled_run_on_half_a_week_retries_then_fails_and_saves_the_refused_run(served):
    served.half.configure(NEVER + "retries = 1\nretry_minutes = 0.01", ["naive"])
    served.half.deliver(weekly_sales().filter((pl.col("week") < LAST) | (pl.col("dept") == "food")))
    run = served.api.start("half-weekly", scheduled_at("2024-07-01T06:00:00Z"))
    state = served.api.ended(run)
    (refused,) = served.half.runs()
    assert state["type"] == "FAILED"
    assert f"{refused}/report.html" in state["message"]
    assert "half loaded" in served.api.artifacts(run)["checks"]
    assert until(lambda: [task for task in served.api.of_run("task_runs", run) if task["run_count"] == 2])
    assert not (served.half.out / "latest").exists()


def test_a_run_past_its_deadline_fails_and_the_next_one_gets_its_turn(served):
    endless = "[models.random_forest]\ntrees = 100000\n[run]\ndeadline_minutes = 0.02\nworkers = 1"
    served.slow.configure(endless, ["random_forest"])
    runs = [served.api.start("slow-backfill") for _ in range(2)]  # As many as there are slots.
    for state in map(served.api.ended, runs):
        assert (state["type"], "deadline" in state["message"]) == ("FAILED", True)
    served.slow.configure()
    run = served.api.start("slow-backfill", first=str(LAST - 4 * WEEK), step=2)
    assert served.api.ended(run)["type"] == "COMPLETED"
    assert served.slow.table("backtest/scores")["as_of"].n_unique() == 2
    artifacts = served.api.artifacts(run)
    assert "linear" in artifacts["leaderboard"]
    assert artifacts["backtest-chart"].startswith("data:image/svg")
    assert until(
        lambda: [task for task in served.api.of_run("task_runs", run) if "linear as of" in task["name"]]
    )


def test_the_api_the_command_and_a_deployment_give_the_same_forecast(served, tmp_path):
    run = served.api.start("same-manual")
    chain = Chain.at(tmp_path)
    done = finish(
        "forecast", chain.config, env=environment(tmp_path / "home", PREFECT_API_URL=served.api.url)
    )
    assert done.returncode == 0, done.stderr
    assert served.api.ended(run)["type"] == "COMPLETED"
    for forecasts in (chain.table(), served.same.table()):
        assert_frame_equal(forecasts, storecast.forecast(chain.config), check_exact=True)


def test_a_run_from_the_form_completes_and_shows_its_artifacts(served):
    api, as_of = served.api, str(LAST - 2 * WEEK)
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 1600})
        page.set_default_timeout(120_000)
        page.goto(f"{api.address}/v2/deployments/deployment/{api.deployment('form-manual')['id']}/run")
        page.get_by_role("tab", name="date").click()
        page.get_by_role("button", name="Pick a date").click()
        page.get_by_placeholder("yyyy-MM-dd").fill(as_of)
        page.keyboard.press("Enter")
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Select models").click()
        page.get_by_role("option", name="svd_linear").click()
        page.keyboard.press("Escape")
        page.get_by_role("button", name="Add item").click()
        page.get_by_role("tabpanel", name="Form").get_by_role("textbox").last.fill("002")
        page.get_by_role("button", name="Submit").click()
        (run,) = until(lambda: api.runs("form-manual"))
        assert api.ended(run)["type"] == "COMPLETED"

        def open_artifact(name):
            page.goto(f"{api.address}/v2/runs/flow-run/{run['id']}")
            page.get_by_role("tab", name="Artifacts").click()
            page.get_by_role("heading", name=name, exact=True).click()

        open_artifact("checks")
        page.get_by_role("cell", name="last period loaded").wait_for()
        open_artifact("forecast-chart")
        until(lambda: page.get_by_role("img", name="artifact-image").evaluate("image => image.naturalWidth"))
    forecasts = served.form.table(f"runs/{served.form.runs()[0]}/forecasts")
    assert set(forecasts.select("store", "model", "as_of").rows()) == {("002", "svd_linear", LAST - 2 * WEEK)}
    assert not (served.form.out / "latest").exists()
