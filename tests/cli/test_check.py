from click.testing import CliRunner

from storecast.cli import main
from tests.files import HEADER, days, text

CONFIG = """
data = { sales = "s.csv", keys = "store", date = "date", target = "sales", known = "price", absent = "zero" }
forecast = { horizon = 4, models = "naive" }
"""


def check(folder, rows):
    (folder / "s.csv").write_text(text(rows, HEADER + ",price"))
    (folder / "c.toml").write_text(CONFIG)
    return CliRunner().invoke(main, ["check", str(folder / "c.toml")])


def test_check_says_what_it_understood(tmp_path):
    weeks = days("2022-01-07", 80, 7)
    sales = {3: 0, 4: -2, 5: 9000}
    rows = [f"a,{day},{sales.get(at, 10 + at % 5)},{at % 3}" for at, day in enumerate(weeks) if at != 9]
    rows += [f"gone,{day},5,1" for day in weeks[:10]] + [f"young,{weeks[-1]},5,1"]
    result = check(tmp_path, rows)
    said = {line[:16].strip(): line[16:] for line in result.output.splitlines()}
    assert result.exit_code == 0
    assert said["Series"] == "3 (3 store)"
    assert said["Span"] == "2022-01-07 to 2023-07-14, 80 weeks"
    assert said["Frequency"] == "weekly, Saturday to Friday, dated on the Friday"
    assert said["Gaps"].startswith("1 (1.1%)")
    assert said["Zeros"] == "1 (1.1%)"
    assert said["Negatives"] == "1; the most extreme is -2 (store 'a', 2022-02-04)"
    assert "9,000 (store 'a', 2022-02-11)" in said["Outliers"]
    assert said["Short series"].endswith("'young'")
    assert said["Stopped series"].endswith("'gone'")
    assert said["Known"] == "price (number): given for 100.0% of the history and 0.0% of the horizon"
    assert "no values of price from 2023-07-21" in result.output


def test_check_exits_with_2_and_every_problem(tmp_path):
    result = check(tmp_path, ["a,2024-01-05,x,1", "a,then,1,1", "a,2024-01-12,1,1"])
    assert result.exit_code == 2
    assert "2 problems" in result.stderr
    assert "Traceback" not in result.output
