"""One `storecast serve` with a password, as Chromium shows it."""

from types import SimpleNamespace

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.browser import chromium
from tests.chain import LAST, WEEK, Chain, weekly_sales
from tests.processes import until
from tests.server import NEVER, serving

SIGN_IN = {"username": "admin", "password": "for the test"}

MANY = ("naive", "mean", "median", "linear", "svd_linear", "robust_linear")
"""Quick models, whose thousands of tasks keep the database busy until the server is stopped."""


@pytest.fixture(scope="module")
def ui(tmp_path_factory):
    folder, auth = tmp_path_factory.mktemp("ui"), ":".join(SIGN_IN.values())
    north = Chain.at(folder / "Nord (Süd)", settings=NEVER)
    busy = Chain.at(folder / "busy", weekly_sales(weeks=600), NEVER + "[run]\nworkers = 1", MANY)
    with (
        serving(folder, north.config, busy.config, PREFECT_SERVER_API_AUTH_STRING=auth) as (_, api),
        chromium() as browser,
    ):
        api.deployment("busy-backfill")
        context = browser.new_context(http_credentials=SIGN_IN, viewport={"width": 1200, "height": 1600})
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.goto(api.address)
        page.locator("input").fill(auth)
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Logout").wait_for()
        yield SimpleNamespace(api=api, page=page, north=north, busy=busy)


def address(ui, deployment):
    return f"{ui.api.address}/v2/deployments/deployment/{ui.api.deployment(deployment)['id']}"


def close_popup(page):
    """Once it has faded it hands the focus back, which would close the next one."""
    page.keyboard.press("Escape")
    page.locator("[data-radix-popper-content-wrapper]").wait_for(state="detached")
    page.wait_for_function("document.activeElement !== document.body")


def test_a_run_from_the_form_leads_to_its_report_and_its_spreadsheet(ui):
    api, page, as_of = ui.api, ui.page, LAST - 2 * WEEK
    ui.north.run("forecast")
    page.goto(f"{address(ui, 'Nord (Süd)-manual')}/run")
    page.get_by_role("tab", name="date").click()
    page.get_by_role("button", name="Pick a date").click()
    page.get_by_placeholder("yyyy-MM-dd").fill(str(as_of))
    page.keyboard.press("Enter")
    close_popup(page)
    page.get_by_role("button", name="Select models").click()
    page.get_by_role("option", name="svd_linear").click()
    close_popup(page)
    page.get_by_role("button", name="Add item").click()
    page.get_by_role("tabpanel", name="Form").get_by_role("textbox").last.fill("002")
    page.get_by_role("button", name="Submit").click()
    (run,) = until(lambda: api.runs("Nord (Süd)-manual"))
    assert f"The forecast as of {as_of} is saved but not published, as it is a trial." in api.log(run)
    forecasts = ui.north.table(f"runs/{ui.north.runs()[1]}/forecasts")
    assert set(forecasts.select("store", "model", "as_of").rows()) == {("002", "svd_linear", as_of)}

    def open_artifact(subject):
        page.goto(f"{api.address}/v2/runs/flow-run/{run['id']}")
        page.get_by_role("tab", name="Artifacts").click()
        key = next(key for key in api.artifacts(run) if key.endswith(subject))
        page.get_by_role("heading", name=key, exact=True).click()

    open_artifact("checks")
    page.get_by_role("cell", name="last period loaded").wait_for()
    open_artifact("forecast")
    page.get_by_role("heading", name=f"Nord (Süd): forecast as of {as_of}").wait_for()
    until(lambda: page.get_by_role("img", name="Chart").evaluate("image => image.naturalWidth"))
    shown = page.locator("body").inner_text()
    assert "Model: svd_linear. Stores: 002." in shown
    assert "data:image" not in shown
    with page.expect_download() as download:
        page.get_by_role("link", name="forecasts.xlsx").click()
    assert download.value.suggested_filename == f"Nord (Süd)-{as_of}-forecasts.xlsx"
    sheet = pl.read_excel(download.value.path().read_bytes())
    assert_frame_equal(sheet, forecasts, check_dtypes=False)
    page.get_by_role("link", name="Report", exact=True).click()
    page.get_by_text("model svd_linear").wait_for()
    page.go_back()
    page.get_by_role("link", name="Latest forecast, to bookmark").click()
    page.get_by_role("link", name="store 004").first.click()
    page.get_by_role("heading", name="store 004", exact=True).wait_for()
    assert "/latest/report.html" in page.url


def test_a_served_page_can_reach_neither_the_api_nor_the_password(ui):
    chain, page = ui.busy, ui.page
    chain.run("forecast", "--models", "naive")
    (chain.out / "latest/report.html").write_text("<p>A page with no policy of its own.")
    calls = """async () => [
        await fetch("/api/health").then(() => "reached", () => "blocked"),
        await fetch("/api/flows/", {method: "POST", mode: "no-cors"}).then(() => "reached", () => "blocked"),
        await (async () => localStorage.length)().then(() => "reached", () => "blocked"),
    ]"""
    page.goto(f"{ui.api.address}/v2/")
    assert page.evaluate(calls) == ["reached"] * 3
    page.goto(f"{ui.api.address}/reports/busy/latest/report.html")
    assert page.evaluate(calls) == ["blocked"] * 3
    assert ui.api.client.get(page.url, auth=None).status_code == 401


def test_submit_and_pause_work_20_times_while_a_backfill_writes_to_sqlite(ui):
    api, form, schedule = ui.api, ui.page, ui.page.context.new_page()
    manual = api.deployment("busy-manual")["id"]
    # The submitted runs wait, so that they take no time from the test.
    api.request("PATCH", f"deployments/{manual}", {"concurrency_limit": 1}).raise_for_status()
    limit = api.get(f"deployments/{manual}")["global_concurrency_limit"]["id"]
    api.request("PATCH", f"v2/concurrency_limits/{limit}", {"limit": 0}).raise_for_status()
    form.goto(f"{address(ui, 'busy-manual')}/run")
    schedule.goto(address(ui, "busy-weekly"))
    backfill, before = api.start("busy-backfill", first=str(LAST - 560 * WEEK)), len(ui.busy.fits())
    until(lambda: len(ui.busy.fits()) > before + 10)

    def status(page, method, button):
        with page.expect_response(
            lambda answer: (
                answer.request.method == method and ("create_flow_run" in answer.url or method == "PATCH")
            )
        ) as answered:
            button.click()
        return answered.value.status

    statuses = []
    for turn in range(4):
        statuses.append(status(form, "POST", form.get_by_role("button", name="Submit")))
        form.wait_for_url(lambda url: not url.endswith("/run"))
        form.go_back()
        switch = schedule.get_by_role("switch", name="toggle At", checked=turn % 2 == 0)
        statuses.append(status(schedule, "PATCH", switch))
    # The other turns send what those buttons send, since drawing the pages takes seconds.
    weekly = api.deployment("busy-weekly")
    for turn in range(4, 20):
        statuses.append(api.request("POST", f"deployments/{manual}/create_flow_run", {}).status_code)
        toggled = f"deployments/{weekly['id']}/schedules/{weekly['schedules'][0]['id']}"
        statuses.append(api.request("PATCH", toggled, {"active": turn % 2 == 1}).status_code)
    assert statuses == [201, 204] * 20
    assert api.get(f"flow_runs/{backfill['id']}")["state_type"] == "RUNNING"
    assert len(api.runs("busy-manual")) == 20
