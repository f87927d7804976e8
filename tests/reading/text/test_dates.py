from datetime import date, datetime

import polars as pl
import pytest

from tests.files import CLEAN, FRIDAYS, dates, days, load, refusal, same, text


def dated(values):
    return [f'a,"{value}",{at}' for at, value in enumerate(values)]


@pytest.mark.parametrize(
    "pattern",
    [
        *(
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%y",
            "%m/%d/%y",
            "%y-%m-%d",
            "%Y/%m/%d",
            "%Y%m%d",
            "%d %b %Y",
            "%d-%b-%y",
        ),
        *(
            "%A, %B %d, %Y",
            "%d%b%Y",
            "%Y-%m-%d 00:00:00",
            "%m/%d/%Y 11:59:00 PM",
            "%Y-%m-%dT23:30:00.000-08:00",
        ),
    ],
)
def test_dates_as_people_write_them_are_the_same_days(tmp_path, pattern):
    assert dates(load(tmp_path, dated(f"{day:{pattern}}" for day in FRIDAYS))) == FRIDAYS


def test_spreadsheet_day_counts_are_dates(tmp_path):
    assert dates(load(tmp_path, dated(45296 + 7 * week for week in range(6)))) == FRIDAYS


@pytest.mark.parametrize("pattern", ["%Y-%m", "%b %Y", "%b-%y", "%m/%Y", "%Y%m", "%d/%m/%Y", "%m/%d/%Y"])
def test_months_in_any_form_are_monthly(tmp_path, pattern):
    months = [date(2023 + at // 12, at % 12 + 1, 1) for at in range(14)]
    assert dates(load(tmp_path, dated(f"{month:{pattern}}" for month in months))) == months


@pytest.mark.parametrize("pattern", ["%G-W%V", "%G%V", "%G-%V", "KW %V/%G", "Week %V %G", "%V.%G", "%G-S%V"])
def test_numbered_weeks_run_through_a_53_week_year(tmp_path, pattern):
    sundays = days("2020-12-20", 5, 7)
    assert dates(load(tmp_path, dated(f"{day:{pattern}}" for day in sundays))) == sundays


def test_day_and_month_that_nothing_settles_need_the_setting(tmp_path):
    rows = dated(["03/04/2024", "04/04/2024", "05/04/2024"])
    said = refusal(tmp_path, rows)
    assert "row 2 ('03/04/2024')" in said
    assert 'date_format = "%d/%m/%Y" or date_format = "%m/%d/%Y"' in said
    assert dates(load(tmp_path, rows, date_format="%d/%m/%Y")) == days("2024-04-03", 3)
    assert load(tmp_path, rows, date_format="%m/%d/%Y").periods.frequency == "monthly"


def test_the_future_file_follows_the_order_that_the_sales_show(tmp_path):
    future = {"f.csv": text(["a,01/02/2024", "a,02/02/2024"], "store,date")}
    dataset = load(tmp_path, dated(["30/01/2024", "31/01/2024"]), future, future="f.csv")
    same(dataset.requested, [[False, False, True, True]])


def test_timestamps_keep_their_local_day_across_a_clock_change(tmp_path):
    local = [datetime(2024, 3, day, 23, 30) for day in (9, 10, 11)]
    written = ["2024-03-09T23:30:00-05:00", "2024-03-10T23:30:00-04:00", "2024-03-11 23:30:00 UTC"]
    assert dates(load(tmp_path, dated(written))) == days("2024-03-09", 3)
    stamps = pl.Series(local).dt.replace_time_zone("America/New_York")
    pl.DataFrame({"store": "a", "date": stamps, "sales": 1}).write_parquet(tmp_path / "s.parquet")
    assert dates(load(tmp_path, sales="s.parquet")) == days("2024-03-09", 3)


@pytest.mark.parametrize("value", ["2024-02-30", "soon", "", "13/13/2024"])
def test_an_unreadable_date_is_refused_with_its_row(tmp_path, value):
    assert f"'date' is not a date in row 4 ({value!r})" in refusal(
        tmp_path, dated([*FRIDAYS[:2], value, *FRIDAYS[2:]])
    )


def test_a_format_that_reads_nothing_is_refused(tmp_path):
    assert "is not a date in row 2" in refusal(tmp_path, dated(["1.2.2024", "2.2.2024"]), date_format="%Y%Q")


@pytest.mark.parametrize(
    "written",
    [
        ["Mo, 04.03.2024", "Di., 5. März 2024", "Mittwoch, 6. Mrz 2024 14:30 Uhr"],
        ["lundi 4 mars 2024", "mar. 5 mars 2024", "06/03/2024 à 14h30"],
        ["Mar 4 2024", "Tue, Mar 5, 2024", "Mar. 6, 2024"],
        ["20240304103000", "20240305T103000Z", "2024-03-06 23:00:00 Europe/Berlin"],
        ["04MAR2024:00:00:00", "05-MAR-24 12.00.00.000000 AM", "Mar  6 2024 12:00:00:000AM"],
    ],
)
def test_german_french_and_database_dates_are_read(tmp_path, written):
    assert dates(load(tmp_path, dated(written))) == days("2024-03-04", 3)


@pytest.mark.parametrize(
    "names",
    [
        "Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez",
        "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
    ],
)
def test_months_as_german_and_french_excel_names_them_are_read(tmp_path, names):
    months = [date(2024, month, 1) for month in range(1, 13)]
    assert dates(load(tmp_path, dated(f"{name}-24" for name in names.split()))) == months


@pytest.mark.parametrize("pattern", ["%b %d", "%b-%d"])
def test_days_without_a_year_are_not_taken_for_months(tmp_path, pattern):
    rows = dated(f"{day:{pattern}}" for day in days("2023-01-01", 365))
    assert "is not a date in row 2" in refusal(tmp_path, rows)


def test_dates_that_excel_swapped_up_to_the_twelfth_are_refused(tmp_path):
    mangled = [f"{day:%d/%m/%Y}" if day.day > 12 else f"{day:%Y-%d-%m}" for day in days("2024-01-01", 60)]
    assert "swapped day and month in row 2" in refusal(tmp_path, dated(mangled), absent="zero")
    mixed = [f"{day:%d/%m/%Y}" if day.month > 1 else day for day in days("2024-01-01", 60)]
    assert load(tmp_path, dated(mixed)).length == 60


def test_a_last_week_typed_with_next_years_number_is_refused(tmp_path):
    said = refusal(tmp_path, [*CLEAN, "a,2025-02-07,1"], absent="zero")
    assert "far from the other dates (2024-01-05 to 2024-02-09) in row 14" in said


def test_fiscal_months_of_four_or_five_weeks_are_not_taken_for_weeks_with_gaps(tmp_path):
    ends = [day for week, day in enumerate(days("2024-01-06", 52, 7)) if week % 13 in (3, 7, 12)]
    assert "a date every 4 or 5 weeks" in refusal(tmp_path, dated(ends), absent="zero")
