import numpy as np
import pytest

from tests.files import CLEAN, FRIDAYS, days, load, refusal, same, text

NAN = np.nan


def join(folder, content, sales=CLEAN, attempt=load, table=None, **data):
    return attempt(folder, sales, {"t.csv": content}, tables=[{"path": "t.csv", **(table or {})}], **data)


def test_a_table_of_keys_gives_static_columns_and_only_those_named(tmp_path):
    dataset = join(
        tmp_path, "Store;size;kind;staff\rb;1,5;mall;9\rz;3;x;9\r", known=["size", "kind"], group="kind"
    )
    assert (list(dataset.static), dataset.known) == (["size", "kind"], {})
    same(dataset.static["size"].values, [NAN, 1.5])
    assert dataset.static["kind"].categorical
    assert dataset.hierarchy.table["kind"].to_list() == [None, "mall"]
    assert "no row for 1 of the ids, such as store 'a'" in dataset.notes[0]


def test_a_table_with_one_of_two_keys_reaches_all_its_series(tmp_path):
    sales = text([f"{row},{dept}" for row in CLEAN for dept in "xy"], "store,date,sales,dept")
    content = "id,date,price\nb,2024-01-12,2\na,2024-01-05,1\na,2020-01-03,9\n"
    dataset = join(tmp_path, content, sales, keys=["store", "dept"], known="price", rename={"id": "store"})
    same(dataset.known["price"].values, [[1, NAN], [1, NAN], [NAN, 2], [NAN, 2]])


def test_a_daily_calendar_is_averaged_over_each_week(tmp_path):
    content = text([f"{day},{at}" for at, day in enumerate(days("2023-12-30", 14))], "date,heat")
    same(join(tmp_path, content, known="heat").known["heat"].values, [[3, 10], [3, 10]])


def test_a_weekly_table_holds_for_each_day_of_its_week(tmp_path):
    sales = [f"a,{day},1" for day in days("2024-01-11", 5)]
    content = text([f"{day},{at + 1}" for at, day in enumerate(FRIDAYS[:4])], "date,price")
    same(join(tmp_path, content, sales, known="price").known["price"].values, [[2] * 2 + [3] * 7 + [4] * 7])


@pytest.mark.parametrize(("value", "table"), [(1, {}), (0.5, {"absent": "zero"})])
def test_a_list_of_promotions_is_zero_elsewhere(tmp_path, value, table):
    values = (
        join(tmp_path, f"store,date,deal\nb,2024-01-12,{value}\n", table=table, known="deal")
        .known["deal"]
        .values
    )
    assert (values[1, 1], values.sum()) == (value, value)
    assert values.shape[1] > 1000


def test_flags_turn_on_in_the_period_of_their_date_month_or_week(tmp_path):
    since = {"d": {"date": "day"}, "m": {"month": "mm", "year": "yy"}, "w": {"week": "ww", "year": "yy"}}
    content = "store,day,mm,ww,yy\na,13 Jan 2024,2,2,2024\nb,,,,\n"
    flags = {
        name: column.values[:, :7]
        for name, column in join(tmp_path, content, table={"since": since}).known.items()
    }
    assert {name: flag[0].argmax() for name, flag in flags.items()} == {"d": 2, "m": 4, "w": 1}
    assert all(flag[0, -1] == 1 and not flag[1].any() for flag in flags.values())
    said = join(tmp_path, content.replace(",2,2,", ",13,2,"), attempt=refusal, table={"since": since})
    assert "'mm' and 'yy' give no date in row 2 ('13')" in said


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("store,x\na,1\nb,2\na,1\n", "repeats in row 2 and row 4 (store 'a')"),
        ("date,x\n2024-01-05,1\n2024-01-05,2\n", "repeats in row 2 and row 3 (2024-01-05)"),
        ("store,x\nA1,1\n", "no row matches the sales"),
        ("date,x\n2001-01-05,1\n", "miss those of the sales"),
        ("shop,x\na,1\n", "no column 'store' or 'date'"),
        ("store,y\na,1\n", "no column 'x'"),
    ],
)
def test_a_table_that_cannot_be_joined_is_refused(tmp_path, content, message):
    assert message in join(tmp_path, content, attempt=refusal, known="x")


def test_a_table_may_have_its_own_encoding(tmp_path):
    content = "store,town\na,Köln\n".encode("cp1252")
    assert (
        join(tmp_path, content, table={"encoding": "cp1252"}, group="town").hierarchy.table["town"][0]
        == "Köln"
    )


def test_a_list_of_closures_leaves_all_other_days_open(tmp_path):
    is_open = join(tmp_path, "store,date,open\nb,2024-01-12,0\n", open="open").open
    same(is_open[:, :8], [[1] * 8, [1, 0, *[1] * 6]])
