"""Against one real `storecast serve`."""

from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import polars as pl
import psutil
import pytest
from polars.testing import assert_frame_equal

import storecast
from tests.chain import LAST, WEEK, Chain, weekly_sales
from tests.processes import environment, finish, until
from tests.server import ENDLESS, NEVER, serving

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
        **{name: Chain.at(folder / name, settings=NEVER) for name in ("same", "stale", "half", "slow")},
    }
    with serving(folder, *(chain.config for chain in chains.values())) as (process, api):
        api.deployment("slow-backfill")
        schedule_soon(api, "clock-weekly")
        yield SimpleNamespace(process=process, api=api, folder=folder, **chains)


def schedule_soon(api, name):
    """The server's own scheduler makes the run, while other tests go on. A sixth field is the second."""
    soon, deployment = datetime.now(ZoneInfo(ZONE)) + timedelta(seconds=20), api.deployment(name)["id"]
    cron = {"cron": f"* * * * * {soon.second}", "timezone": ZONE}
    api.post(f"deployments/{deployment}/schedules", [{"schedule": cron}])
    api.request("PATCH", f"deployments/{deployment}", {"description": "Soon."}).raise_for_status()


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
    assert "stale" in served.api.artifacts(run)["stale-checks"]
    assert until(lambda: [task for task in served.api.of_run("task_runs", run) if task["run_count"] == 2])
    assert served.stale.runs() == [served.stale.target()]


def test_a_scheduled_run_fires_and_is_dated_by_the_business_zone(served):
    api = served.api
    run = until(lambda: [run for run in api.runs("clock-weekly") if run["state_type"] != "SCHEDULED"], 0.5)[0]
    api.post(f"deployments/{run['deployment_id']}/pause_deployment")
    assert run["auto_scheduled"]
    assert api.ended(run)["type"] == "COMPLETED"
    local = datetime.fromisoformat(run["expected_start_time"]).astimezone(ZoneInfo(ZONE))
    assert served.clock.manifest()["as_of"] == str(local.date() - timedelta(1))


def test_a_scheduled_run_on_half_a_week_retries_then_fails_and_saves_the_refused_run(served):
    served.half.configure(NEVER + "retries = 1\nretry_minutes = 0.01", ["naive"])
    served.half.deliver(weekly_sales().filter((pl.col("week") < LAST) | (pl.col("dept") == "food")))
    run = served.api.start("half-weekly", scheduled_at("2024-07-01T06:00:00Z"))
    state = served.api.ended(run)
    (refused,) = served.half.runs()
    assert state["type"] == "FAILED"
    assert f"{refused}/report.html" in state["message"]
    checks, log = served.api.artifacts(run)["half-checks"], served.api.log(run)
    assert "half loaded" in checks
    assert f"[Report](/reports/half/{refused}/report.html)" in checks
    assert "Traceback" not in log
    for text in (checks, log, state["message"]):
        assert "with as_of 2024-06-23" in text
        assert "--as-of" not in text
        assert "--override" not in text
    assert until(lambda: [task for task in served.api.of_run("task_runs", run) if task["run_count"] == 2])
    assert not (served.half.out / "latest").exists()

    run = served.api.start("half-manual", override=True)
    assert "as of 2024-06-30 is published. Overridden checks: last period loaded." in served.api.log(run)


def test_a_run_past_its_deadline_fails_and_the_next_one_gets_its_turn(served):
    served.slow.configure(ENDLESS + "deadline_minutes = 0.02", ["random_forest"])
    runs = [served.api.start("slow-backfill") for _ in range(2)]  # As many as there are slots.
    for state in map(served.api.ended, runs):
        assert (state["type"], "deadline" in state["message"]) == ("FAILED", True)
    served.slow.configure()
    run = served.api.start("slow-backfill", first=str(LAST - 4 * WEEK), step=2)
    assert served.api.ended(run)["type"] == "COMPLETED"
    assert served.slow.table("backtest/scores")["as_of"].n_unique() == 2
    summary = served.api.artifacts(run)["slow-backtest"]
    assert "Models&#58; linear, naive. Folds&#58; 2, as of 2024-06-02, 2024-06-16." in summary
    assert "published" not in summary.lower()
    until(lambda: not any(served.api.tasks(each, "RUNNING") for each in runs), 0.5)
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


def test_a_form_can_name_only_the_config_and_the_models_on_offer(served, tmp_path):
    api, deployment = served.api, served.api.deployment("late-manual")

    def submit(enforced, **parameters):
        body = {"parameters": parameters, "enforce_parameter_schema": enforced}
        return api.request("POST", f"deployments/{deployment['id']}/create_flow_run", body)

    code, other = {"models": ["json:loads"]}, {"config": str(Chain.at(tmp_path).config)}
    for parameters in (code, other, {"horizon": 0}, {"horizon": 1101}):
        refusal = submit(True, **parameters)
        assert (refusal.status_code, next(iter(parameters)) in refusal.text) == (409, True)
    runs = [submit(False, **parameters).json() for parameters in (code, other)]
    assert "unknown model 'json:loads'" in api.ended(runs[0])["message"]
    assert api.ended(runs[1])["message"].startswith(f"config: this deployment runs {served.late.config}")
    assert "Traceback" not in api.log(runs[0])
