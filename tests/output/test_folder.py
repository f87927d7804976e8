import json
import shutil
from pathlib import Path

import pytest

from storecast.errors import InputError
from storecast.output.folder import OutputFolder
from tests.chain import LAST, WEEK, Chain, weekly_sales

FORMAT_1 = Path(__file__).parent / "format_1"


@pytest.fixture
def chain(tmp_path):
    return Chain.at(tmp_path, settings="[report]\nenabled = false\n", models=["seasonal_naive"])


def publish(chain, *weeks_back):
    names = []
    for back in weeks_back:
        chain.run("forecast", "--as-of", LAST - back * WEEK)
        names.append(chain.target())
    return names


def test_rollback_steps_back_through_what_was_published_and_a_name_goes_forward_again(chain):
    first, second, third = publish(chain, 1, 0, 0)
    chain.run("forecast", "--trial")
    for expected in (second, first):
        chain.run("rollback")
        assert chain.target() == expected
    assert "no earlier" in chain.run("rollback", status=2)
    chain.run("rollback", third)
    assert chain.target() == third


def test_a_run_that_was_rolled_back_is_not_returned_to_by_a_later_rollback(chain):
    good, _ = publish(chain, 2, 1)
    chain.run("rollback")
    publish(chain, 0)
    chain.run("rollback")
    assert chain.target() == good


def test_rollback_refuses_a_trial_a_backtest_and_a_path(chain):
    (published,) = publish(chain, 0)
    chain.run("forecast", "--trial")
    chain.run("backtest")
    for name in (*chain.runs()[1:], "../work"):
        chain.run("rollback", name, status=2)
    assert chain.target() == published


def test_runs_lists_each_run_with_its_status(chain):
    assert "no runs" in chain.run("runs")
    publish(chain, 1, 0, 2)
    chain.run("forecast", "--trial")
    chain.run("backtest")
    rows = [line.split() for line in chain.run("runs").splitlines()[1:]]
    assert [row[0] for row in rows] == chain.runs()
    assert [row[2] for row in rows] == ["published", "latest", "saved", "trial", "backtest"]


def test_runs_are_deleted_only_by_retention_and_trials_push_out_no_forecast(chain):
    published = publish(chain, 3, 2, 1, 0)
    assert chain.runs() == published
    chain.configure("[output]\nkeep = 2\n", ["seasonal_naive"])
    (chain.out / "runs/notes").mkdir()
    for _ in range(3):
        chain.run("forecast", "--trial")
    assert chain.runs()[:2] == published[2:]
    assert chain.runs()[4:] == ["notes"]


def test_a_users_folder_in_the_place_of_a_link_is_refused_and_kept(chain):
    (chain.out / "latest").mkdir(parents=True)
    (chain.out / "latest/mine.txt").write_text("mine")
    assert "Move it away" in chain.run("forecast", status=2)
    assert (chain.out / "latest/mine.txt").read_text() == "mine"


def test_the_draft_of_a_killed_run_is_cleared_by_the_next(chain):
    (chain.out / ".draft/run").mkdir(parents=True)
    (chain.out / ".draft/run/stray.parquet").write_text("half")
    publish(chain, 0)
    assert not list(chain.out.rglob("stray.parquet"))


def test_a_stored_folder_of_format_1_is_listed_scored_and_rolled_back_to(chain):
    shutil.copytree(FORMAT_1, chain.out, symlinks=True)
    stored = chain.target()
    assert f"{stored}  {LAST - 2 * WEEK}  latest" in chain.run("runs")
    chain.run("forecast")
    record = chain.table("latest/track_record")
    assert set(record.select("model", "lead", "count").rows()) == {
        (model, lead, 8) for model in ("published", "statistical", "seasonal_naive") for lead in (1, 2)
    }
    chain.run("rollback")
    assert chain.target() == stored


@pytest.mark.parametrize("file", ["forecasts.parquet", "baseline.parquet", "manifest.json"])
def test_a_damaged_file_of_an_older_run_is_named_and_passed_over(chain, file):
    chain.configure("[output]\nkeep = 9\n", ["seasonal_naive"])
    damaged = chain.out / "runs" / publish(chain, 2, 1)[0] / file
    damaged.write_bytes(damaged.read_bytes()[:200])
    assert f"{damaged} is damaged" in chain.run("forecast")
    assert set(chain.table("latest/track_record")["lead"]) == {1}
    chain.run("runs")


def test_with_the_latest_run_damaged_the_gate_compares_with_the_one_before(chain):
    publish(chain, 2, 1)
    for name in ("history", "forecasts"):
        (chain.out / f"latest/{name}.parquet").write_text("PAR1")
    assert "damaged" in chain.run("export", "forecasts", chain.folder / "plan.csv", status=2)
    chain.deliver(weekly_sales(stores=2))
    output = chain.run("forecast", status=1)
    assert "history has changed" in output
    assert "Rows are missing" in output


@pytest.mark.parametrize("link", ["copied", "copied and added to", "lost"])
def test_a_copy_of_the_folder_without_its_links_keeps_the_track_record(chain, tmp_path, link):
    publish(chain, 2, 1)
    copy = Chain(shutil.copytree(chain.folder, tmp_path.with_name(f"{tmp_path.name}-copy")))
    if link == "lost":
        shutil.rmtree(copy.out / "latest")
    if link == "copied and added to":
        (copy.out / "latest/mine.txt").write_text("mine")
    copy.run("forecast")
    assert copy.target() == copy.runs()[-1]
    assert set(copy.table("latest/track_record")["lead"]) == {1, 2}
    assert len(list(copy.out.glob("latest-copy-*/mine.txt"))) == (link == "copied and added to")


def test_a_stored_run_with_no_history_still_stops_a_run_that_lost_stores(chain):
    shutil.copytree(FORMAT_1, chain.out, symlinks=True)
    chain.deliver(weekly_sales(stores=3))
    assert "store 004" in chain.run("forecast", status=1)


def test_a_later_format_is_refused_with_the_fix(chain):
    publish(chain, 0)
    (chain.out / "latest/manifest.json").write_text(json.dumps({"format_version": 2}))
    assert "Upgrade storecast" in chain.run("forecast", status=2)


def test_on_windows_a_run_is_refused_before_any_work(tmp_path, monkeypatch):
    folder = OutputFolder(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="Use WSL"):
        patch.setattr("sys.platform", "win32")
        folder.verify()
