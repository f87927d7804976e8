import tomllib

import pytest

from storecast.errors import InputError
from storecast.ingest.load import load_dataset
from storecast.settings import load_config
from storecast.starter.draft import draft_config
from tests.files import CLEAN, FRIDAYS, HEADER, days, text


def draft(folder, content, **spelling):
    (folder / "sales.csv").write_text(content, encoding="utf-8")
    starter = draft_config(str(folder / "sales.csv"), folder / "c.toml", **spelling)
    return tomllib.loads(starter.text)["data"], starter


def grid(header, row):
    return text(
        [row(s, d, at, day) for s in (1, 2) for d in (1, 2) for at, day in enumerate(FRIDAYS)], header
    )


LINES = [f"{n},{day} {9 + n % 8}:00,A{n % 3},{n % 4},2.5" for day in days("2024-01-01", 21) for n in range(9)]
FILES = {
    "a panel with measures and a row number": (
        grid(
            "id,Dept,Store,Date,Customers,Sales",
            lambda s, d, at, day: f"{s}{d}{at},{d},{s},{day},{s}{d}{at},{at}",
        ),
        {"keys": ["Store", "Dept"], "date": "Date", "target": "Sales", "frequency": "weekly"},
    ),
    "names that say nothing": (
        "Report\n\n" + grid("c1;c2;c3;c4", lambda s, d, at, day: f"{s};x{d};{day:%d.%m.%Y};{s}{d}{at},5"),
        {"keys": ["c1", "c2"], "date": "c3", "target": "c4"},
    ),
    "invoice lines": (
        text(LINES, "receipt,time,sku,qty,price"),
        {"keys": ["sku"], "target": "qty", "sum_to": "weekly", "absent": "zero"},
    ),
    "German till lines": (
        text(
            [line.replace(",2.5", ",1,2.5") for line in LINES],
            "Bon,Belegdatum,Artikelnummer,Anzahl,Kasse,Betrag",
        ),
        {"keys": ["Artikelnummer"], "target": "Anzahl", "sum_to": "weekly"},
    ),
    "an index column from pandas": (
        text([f"{at},{row}" for at, row in enumerate(CLEAN)], "," + HEADER),
        {"keys": ["store"], "target": "sales"},
    ),
    "as many decimal commas as semicolons": (
        text([f"{day:%d.%m.%Y};{at},5" for at, day in enumerate(FRIDAYS)], "Datum;Umsatz"),
        {"date": "Datum", "target": "Umsatz"},
    ),
    "one series": (text([row[2:] for row in CLEAN[:6]], "date,sales"), {"constants": {"series": "all"}}),
    "a wide sheet": (
        "shop,2024-01,2024-02,2024-03,Total\na,1,2,3,6\nb,1,2,4,7\n,,,,\n\n",
        {"keys": ["shop"], "frequency": "monthly"},
    ),
    "a name that the outputs use": (text(CLEAN, "model,date,actual"), {"keys": ["my_model"]}),
    "zeros left out": (text([CLEAN[0], *CLEAN[3:]]), {"absent": "zero"}),
    "a totals row": (text([*CLEAN, "Total,,210"]), {"keys": ["store"], "absent": "unknown"}),
    "names that would break TOML": (
        text([f"{row},{at % 2}" for at, row in enumerate(CLEAN)], '"a ""b\\",date,sales,"x\n[y]"'),
        {"keys": ['a "b\\']},
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_the_drafted_config_reads_the_file_and_marks_nothing_known(tmp_path, kind):
    content, expected = FILES[kind]
    data, starter = draft(tmp_path, content)
    assert not starter.todo
    assert {name: data.get(name) for name in expected} == expected
    (tmp_path / "c.toml").write_text(starter.text, encoding="utf-8")
    dataset = load_dataset(load_config(tmp_path / "c.toml", {"forecast": {"models": "naive"}}).data)
    assert not dataset.known


def test_every_setting_has_a_reason_and_other_columns_are_listed(tmp_path):
    lines = draft(tmp_path, FILES["invoice lines"][0])[1].text.splitlines()
    assert all(lines[at - 1].startswith("# ") for at, line in enumerate(lines) if line[:1].isalpha())
    assert "receipt, price." in " ".join(lines).replace("# ", "")


@pytest.mark.parametrize("rows", [CLEAN * 2, [*CLEAN, "a,2024-01-05,99"]])
def test_repeated_rows_are_not_taken_for_invoice_lines(tmp_path, rows):
    data, starter = draft(tmp_path, text(rows))
    assert "sum_to" not in data
    assert "is repeated in row 2 and row 14" in starter.todo[0]


def test_what_the_file_does_not_tell_is_left_to_fill_in(tmp_path):
    data, starter = draft(tmp_path, text(["a,d_1,1", "a,d_2,2"], "store,when,sales"))
    assert "date" not in data
    assert "# date = FILL IN" in starter.text
    ambiguous = text([f"a,0{day}/04/2024,1" for day in (1, 2, 3)], HEADER)
    assert "date_format" in draft(tmp_path, ambiguous)[1].todo[0]
    assert draft(tmp_path, ambiguous, date_format="%d/%m/%Y")[0]["frequency"] == "daily"


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("walmart/train.csv.gz", (["Store", "Dept"], "Weekly_Sales", "weekly")),
        ("rossmann/train.csv.gz", (["Store"], "Sales", "daily")),
        ("store_item/train.csv.gz", (["store", "item"], "sales", "daily")),
        ("dominicks_oj/sales.parquet", (["store", "brand"], "units", "weekly")),
        ("m5_tiny/sales.parquet", (["store_id", "item_id"], "sales", "daily")),
        ("stallion/sales.parquet", (["agency", "sku"], "volume", "monthly")),
        ("online_retail/invoice_lines.csv.gz", (["StockCode"], "Quantity", "weekly")),
    ],
)
def test_real_files_get_the_right_keys_target_and_frequency(tmp_path, real_data, file, expected):
    starter = draft_config(str(real_data / file), tmp_path / "c.toml")
    data = tomllib.loads(starter.text)["data"]
    assert (data["keys"], data["target"], data.get("sum_to") or data["frequency"]) == expected
    assert not starter.todo


def test_a_file_without_a_header_is_refused(tmp_path):
    with pytest.raises(InputError, match="has no header"):
        draft(tmp_path, "\n".join(CLEAN))


def test_a_pivot_table_that_names_each_store_once_is_not_taken_for_one_series(tmp_path):
    data, starter = draft(tmp_path, text([row[at % 6 > 0 :] for at, row in enumerate(CLEAN)]))
    assert data["keys"] == ["store"]
    assert "'store' is blank in row 3" in starter.todo[0]


def test_a_wide_sheet_with_a_blank_corner_is_not_taken_for_one_series(tmp_path):
    with pytest.raises(InputError, match="the first column has no name"):
        draft(tmp_path, ",2024-01,2024-02,2024-03\na,1,2,3\nb,1,2,4\n")
