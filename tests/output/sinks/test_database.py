import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from storecast.numerics import packed
from tests.chain import LAST, WEEK, Chain, weekly_sales
from tests.databases import PASSWORD

HELD = (
    "SELECT run, count(*) FROM (SELECT run FROM storecast_forecasts UNION ALL SELECT run FROM storecast_totals "
    "UNION ALL SELECT run FROM storecast_horizon_totals) AS rows GROUP BY run"
)
# Sends all but the last table, says so, and waits to be killed.
STALLED = """
import sys, time
from storecast.cli import main
from storecast.output.sinks import database
insert = database._insert
def stalled(connection, table, rows):
    if "horizon" in table:
        print("halfway", flush=True)
        time.sleep(240)
    insert(connection, table, rows)
database._insert = stalled
main(sys.argv[1:])
"""


def chain_to(folder, url, more="", before=""):
    return Chain.at(folder, settings=f"{before}\n[publish]\nurl = '{url}'\n{more}", models=["naive"])


def forecast(chain, weeks=0, status=0):
    chain.deliver(weekly_sales(LAST + weeks * WEEK, 70 + weeks).with_columns(sales=100.0))
    return chain.run("forecast", "--workers", 1, status=status)


def whole(chain):
    return [
        (
            chain.target(),
            sum(len(chain.table(f"latest/{n}")) for n in ("forecasts", "totals", "horizon_totals")),
        )
    ]


def test_a_table_of_many_batches_arrives_whole(tmp_path, warehouse, monkeypatch):
    chain = chain_to(tmp_path / "c", warehouse.url)
    forecast(chain)
    warehouse.sql("DELETE FROM storecast_forecasts")
    monkeypatch.setattr(packed, "PART_CELLS", 100)
    chain.run("publish")
    sent = warehouse.sql("SELECT store, dept, CAST(week AS text) FROM storecast_forecasts")
    assert sent == [
        (store, dept, str(week)) for store, dept, week in chain.table()["store", "dept", "week"].rows()
    ]


def test_the_database_follows_forecasts_repeats_and_rollbacks_but_no_trial(tmp_path, warehouse):
    chain = chain_to(tmp_path / "c", warehouse.url)
    output, first = forecast(chain), whole(chain)
    sent = warehouse.sql("SELECT store, dept, CAST(week AS text), forecast FROM storecast_forecasts")
    assert sent == [
        (s, d, str(w), f) for s, d, w, f in chain.table()["store", "dept", "week", "forecast"].rows()
    ]
    warehouse.sql("CREATE VIEW erp AS SELECT store, forecast FROM storecast_forecasts")
    chain_to(chain.folder, warehouse.url, before="quantiles = [0.025, 0.5]")
    forecast(chain, 1)
    chain.run("forecast", "--stores", "001", "--workers", 1)
    output += chain.run("publish")
    assert warehouse.sql(HELD) == whole(chain) != first
    assert warehouse.sql('SELECT count("q2.5"), count(q90) FROM storecast_forecasts') == [(32, 0)]
    output += chain.run("rollback")
    assert warehouse.sql(HELD) == first
    assert warehouse.sql("SELECT count(*) FROM erp") == [(32,)]
    assert "s3cr" not in output


def test_a_table_of_someone_else_fails_the_run_and_a_command_sends_it_without_fitting(tmp_path, warehouse):
    warehouse.sql("CREATE TABLE storecast_totals AS SELECT 'mine' AS run")
    chain = chain_to(tmp_path / "c", warehouse.url)
    assert "did not make the table storecast_totals" in forecast(chain, status=1)
    assert warehouse.sql("SELECT * FROM storecast_totals") == [("mine",)]
    chain_to(chain.folder, warehouse.url, "prefix = 'a\"; b '")
    (chain.folder / "sales.csv").unlink()
    chain.run("publish")
    assert warehouse.sql('SELECT DISTINCT run FROM "a""; b totals"') == [tuple(chain.runs())]
    warehouse.sql("CREATE TABLE storecast_forecasts (nothing_was_left text)")


@pytest.mark.parametrize("warehouse", ["postgresql"], indirect=True)
def test_two_configs_do_not_wipe_out_each_other(tmp_path, warehouse):
    warehouse.sql('CREATE SCHEMA "Plan"')
    one, other = (chain_to(tmp_path / name, warehouse.url, "prefix = 'Plan.'") for name in "ab")
    forecast(one)
    assert f"holds the run {one.target()}" in forecast(other, status=1)
    other.run("publish", "--replace")
    assert warehouse.sql('SELECT DISTINCT run FROM "Plan".totals') == [(other.target(),)]
    chain_to(other.folder, warehouse.url, "tables = ['total']")
    assert "no table 'total'" in other.run("publish", status=1)
    chain_to(other.folder, warehouse.url.replace(PASSWORD, f"{PASSWORD}!"))
    output = other.run("publish", status=1)
    assert "authentication failed" in output
    assert "s3cr" not in output


def test_a_kill_while_sending_leaves_the_old_run_whole_for_a_polling_reader(tmp_path, warehouse):
    chain = chain_to(tmp_path / "c", warehouse.url)
    forecast(chain)
    first = whole(chain)
    forecast(chain, 1)
    second, done = whole(chain), Event()

    def poll():
        seen = []
        while not done.wait(0.02):
            seen.append(warehouse.sql(HELD))
        return seen

    command = [sys.executable, "-c", STALLED, "rollback", chain.config]
    with ThreadPoolExecutor() as pool, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as sender:
        # DuckDB lets no other process open a file that is being written.
        polling = None if warehouse.kind == "duckdb" else pool.submit(poll)
        said = sender.stdout.readline()
        done.wait(0.3)
        sender.kill()
        sender.wait()
        done.wait(0.1)
        done.set()
    assert said == "halfway\n"
    if polling:
        assert len(polling.result()) > 2
        assert all(seen == second for seen in polling.result())
    assert warehouse.sql(HELD) == second
    chain.run("publish")
    assert warehouse.sql(HELD) == first
