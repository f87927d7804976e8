import pickle
import traceback

import polars as pl
import pytest

from storecast.errors import InputError
from storecast.settings import parse_config
from tests.chain import Chain, weekly_sales
from tests.databases import PASSWORD
from tests.files import CLEAN, assert_clean, load, refusal, same

ROWS = ", ".join("('{}', '{}', {})".format(*row.split(",")) for row in CLEAN)


def fill(warehouse):
    warehouse.sql(
        "CREATE TABLE s (store text, date date, sales numeric(12, 2))", f"INSERT INTO s VALUES {ROWS}"
    )


def test_a_table_and_a_query_give_the_same_forecast_as_the_file(tmp_path, warehouse):
    chain = Chain.at(tmp_path / "chain")
    chain.run("forecast", "--workers", 1)
    expected, config = chain.table(), chain.config.read_text()
    warehouse.put("sales", weekly_sales().reverse().with_columns(unused=pl.lit(None, pl.Int64)))
    for rows in ("table = 'sales'", "query = 'SELECT store, dept, week, sales FROM sales; -- all'"):
        chain.config.write_text(config.replace('"sales.csv"', f"{{ url = '{warehouse.url}', {rows} }}"))
        output = chain.run("forecast", "--workers", 1) + chain.run("check")
        assert chain.table().equals(expected)
        assert "s3cr" not in output
        assert chain.manifest()["config"]["data"]["sales"]["url"].startswith(warehouse.kind)
    assert not [file for file in chain.out.glob("runs/*/*") if b"s3cr" in file.read_bytes()]


def test_every_input_may_be_a_query_and_names_are_quoted(tmp_path, warehouse):
    fill(warehouse)
    warehouse.sql(
        'CREATE TABLE "a""; DROP TABLE s; --" (store text, "size ""m2""" int)',
        """INSERT INTO "a""; DROP TABLE s; --" VALUES ('a', 5), ('b', 6)""",
    )
    at = {"url": warehouse.url}
    dataset = load(
        tmp_path,
        sales=at | {"table": "s"},
        future=at | {"query": "SELECT 'a' AS store, '2024-02-16' AS date"},
        events=at | {"query": "SELECT 'Fair' AS name, '2024-01-10' AS date"},
        tables=[{"path": at | {"table": 'a"; DROP TABLE s; --'}}],
        known=['size "m2"'],
    )
    assert_clean(dataset)
    same(dataset.static['size "m2"'].values, [5, 6])
    assert (dataset.requested.sum(), dataset.events["name"].to_list(), len(dataset.inputs)) == (
        1,
        ["Fair"],
        4,
    )


def test_a_query_cannot_write_and_faults_are_told_in_a_sentence(tmp_path, warehouse):
    fill(warehouse)
    refusal(tmp_path, sales={"url": warehouse.url, "query": "DELETE FROM s RETURNING *"})
    assert warehouse.sql("SELECT count(*) FROM s") == [(12,)]
    assert "nope" in refusal(tmp_path, sales={"url": warehouse.url, "table": "nope"}).split("): ")[1]
    assert "Did you mean 'sales'" in refusal(
        tmp_path, sales={"url": warehouse.url, "table": "s"}, target="sale"
    )
    assert "no row" in refusal(tmp_path, sales={"url": warehouse.url, "query": "SELECT * FROM s WHERE 1 = 0"})


@pytest.mark.parametrize("warehouse", ["postgresql", "duckdb"], indirect=True)
def test_decimal_and_uuid_ids_come_back_as_written_and_moments_take_the_zone(tmp_path, warehouse):
    uuid = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    warehouse.sql(
        "CREATE TABLE s (store numeric(38, 10), item uuid, date timestamptz, sales numeric(9, 3), took interval)",
        f"INSERT INTO s VALUES (12345678901234567890, '{uuid}', '2024-01-04 23:00+00', 1.234, '1 day')",
    )
    data = {"sales": {"url": warehouse.url, "query": "SELECT * FROM s"}, "keys": ["store", "item"]}
    assert "timezone" in refusal(tmp_path, **data)
    dataset = load(tmp_path, **data, timezone="Europe/Berlin", decimal=",", frequency="daily")
    assert dataset.keys.rows() == [("12345678901234567890", uuid)]
    assert str(dataset.last_day) == "2024-01-05"
    same(dataset.sales, [[1.234]])


@pytest.mark.parametrize("warehouse", ["sqlite"], indirect=True)
def test_sqlite_columns_that_change_type_late_keep_every_digit(tmp_path, warehouse):
    warehouse.sql(
        "CREATE TABLE s (store, date, sales, price)",
        "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) "
        "INSERT INTO s SELECT i, '2024-01-01', 12345678.5, NULL FROM n",
        "INSERT INTO s VALUES ('x', '2024-01-01', '', 2.5)",
    )
    dataset = load(
        tmp_path, sales={"url": "sqlite:///erp.sqlite", "table": "s"}, known=["price"], frequency="daily"
    )
    assert dataset.keys["store"][-1] == "x"
    same(dataset.sales[:1], [[12345678.5]])
    assert 'url = "sqlite:///' in refusal(tmp_path, sales="erp.sqlite")
    assert "no such database" in refusal(tmp_path, sales={"url": "sqlite:///typo.db", "table": "s"})


@pytest.mark.parametrize("warehouse", ["postgresql"], indirect=True)
def test_passwords_come_from_the_environment_and_reach_no_error(tmp_path, warehouse, monkeypatch):
    fill(warehouse)
    named = warehouse.url.replace(PASSWORD, "${ERP}")
    assert "variable ERP" in refusal(tmp_path, sales={"url": named, "table": "s"})
    for url, value in ((named, PASSWORD), ("${ERP}", warehouse.url), ("${ERP}", warehouse.target)):
        monkeypatch.setenv("ERP", value)
        assert_clean(load(tmp_path, sales={"url": url, "table": "s"}))
    bare = warehouse.url.replace(f":{PASSWORD}", "")
    for sales in (
        {"url": warehouse.url.replace(PASSWORD, f"{PASSWORD}%zz"), "table": "s"},
        {"url": f"{warehouse.url}?nonsense", "table": "s"},
        {"url": f"{bare}?password={PASSWORD}&nonsense=1", "table": "s"},
        {"url": warehouse.url, "query": f"SELECT nope('password={PASSWORD}')"},
        {"url": warehouse.url.replace("postgresql", "oracle"), "table": "s"},
        {"url": warehouse.url},
        [warehouse.url],
        warehouse.url,
        warehouse.url.replace("postgresql", "s3"),
    ):
        with pytest.raises(InputError) as caught:
            load(tmp_path, sales=sales)
        told = "".join(traceback.format_exception(caught.value))
        assert "s3cr" not in told
        assert "w:rd" not in told


def test_a_config_shows_no_password_and_survives_pickling():
    url = f"postgresql://erp:{PASSWORD}@127.0.0.1/db"
    data = {"sales": {"url": url, "table": "s"}, "keys": "a", "date": "b", "target": "c"}
    config = parse_config({"data": data, "forecast": {"horizon": 1}, "publish": {"url": url}})
    assert "s3cr" not in repr(config) + config.model_dump_json() + str(config.model_dump())
    assert pickle.loads(pickle.dumps(config)).data.sales.address.written == url


def test_the_planners_lists_may_be_tables_and_may_be_empty(tmp_path, warehouse):
    warehouse.sql(
        'CREATE TABLE overrides (store text, "start" date, "end" date, "set" numeric(9, 2), reason text)',
        'CREATE TABLE lifecycle (store text, dept text, "start" date)',
        "INSERT INTO overrides VALUES ('001', '2024-07-01', '2024-07-07', 0, 'refit')",
    )
    lists = "".join(
        f"{name} = {{ url = '{warehouse.url}', table = '{name}' }}\n" for name in ("overrides", "lifecycle")
    )
    chain = Chain.at(tmp_path / "chain", settings=f"[plan]\n{lists}", models=["naive"])
    chain.run("forecast", "--workers", 1)
    assert chain.table().filter(forecast=0)["store", "reason"].rows() == [("001", "refit")] * 2
