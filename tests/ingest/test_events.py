from datetime import date

import polars as pl
import pytest

from tests.files import CLEAN, HEADER, days, load, refusal, text


def in_regions(first, second):
    return text([f'{row},"{first if row[0] == "a" else second}"' for row in CLEAN], HEADER + ",state")


def regions_of(dataset, day):
    return dataset.events.filter(pl.col("day") == day)["region"].to_list()


def test_holidays_have_english_names_in_any_locale_and_follow_easter(tmp_path, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "de")
    events = load(tmp_path, CLEAN, country="de").events
    easter = events.filter(pl.col("name") == "Easter Monday")["day"].to_list()
    assert easter[:4] == [date(2021, 4, 5), date(2022, 4, 18), date(2023, 4, 10), date(2024, 4, 1)]
    assert easter[-1].year >= 2029


def test_holidays_do_not_depend_on_where_the_data_ends(tmp_path):
    short, long = (
        load(tmp_path, [f"a,{day},1" for day in days("2020-01-03", count, 7)], country="AE").events
        for count in (10, 200)
    )
    assert long.head(len(short)).equals(short)
    assert not long["name"].str.contains("estimated").any()


def test_a_region_has_the_holidays_of_all_its_subdivisions(tmp_path):
    dataset = load(tmp_path, in_regions("HB,NI", "Bayern"), country="DE", region="state")
    assert dataset.hierarchy.table["state"].to_list() == ["HB,NI", "Bayern"]
    assert regions_of(dataset, date(2024, 1, 6)) == ["Bayern"]
    assert regions_of(dataset, date(2024, 10, 31)) == ["HB,NI"]
    assert regions_of(dataset, date(2024, 12, 25)) == [None]


def test_an_unknown_country_or_subdivision_is_refused(tmp_path):
    assert "two-letter code" in refusal(tmp_path, CLEAN, country="Atlantis")
    assert "'North', not a subdivision of DE" in refusal(
        tmp_path, in_regions("BY", "North"), country="DE", region="state"
    )


def test_own_events_cover_their_days_and_regions(tmp_path):
    events = {
        "e.csv": "Event,Date,End,State\nFair,2024-01-10,2024-01-11,ni\nSale,2024-02-01,,\nRace,2024-03-01,,BY\n"
    }
    dataset = load(tmp_path, in_regions("HB,NI", "South"), events, events="e.csv", region="state")
    assert dataset.events.rows() == [
        ("Fair", date(2024, 1, 10), "HB,NI"),
        ("Fair", date(2024, 1, 11), "HB,NI"),
        ("Sale", date(2024, 2, 1), None),
    ]
    assert "no series is in the region of row 4 ('BY')" in dataset.notes[0]


@pytest.mark.parametrize(
    ("row", "message"),
    [("Fair,2024-01-10,2024-01-09,", "'end' is not a date"), ("Fair,2024-01-10,,BY", "Set [data] region")],
)
def test_an_event_that_cannot_be_placed_is_refused(tmp_path, row, message):
    assert message in refusal(tmp_path, CLEAN, {"e.csv": f"name,date,end,region\n{row}\n"}, events="e.csv")


@pytest.mark.parametrize(
    ("country", "kept", "not_kept"),
    [
        ("GB", ["2024-04-01", "2024-08-26"], "2024-08-05"),
        ("gb-sct", ["2024-08-05"], "2024-08-26"),
        ("CH", ["2024-03-29", "2024-04-01"], "2024-03-19"),
        ("CA", ["2024-09-02", "2024-05-20"], "2024-06-24"),
    ],
)
def test_a_country_keeps_the_days_of_most_of_its_regions_or_of_the_one_named(
    tmp_path, country, kept, not_kept
):
    found = set(load(tmp_path, CLEAN, country=country).events["day"].cast(pl.String))
    assert found & {*kept, not_kept} == set(kept)


def test_a_store_with_no_region_keeps_the_countrys_days(tmp_path):
    dataset = load(tmp_path, in_regions("SCT", ""), country="GB-ENG", region="state")
    assert regions_of(dataset, date(2024, 8, 26)) == [""]
    assert "Use GB, GB-ENG" in refusal(tmp_path, CLEAN, country="GB-XX")


@pytest.mark.parametrize(
    ("country", "reckoning"),
    [("US", "western"), ("GB", "western"), ("GR", "orthodox"), ("JP", None), ("SA", None)],
)
def test_easter_follows_the_countrys_own_reckoning(country, reckoning, tmp_path):
    assert load(tmp_path, CLEAN, country=country).easter == reckoning


def test_mondays_that_are_taken_to_end_their_weeks_are_pointed_out(tmp_path):
    def told(first, **data):
        rows = [f"a,{day},1" for day in days(first, 6, 7)]
        return any("Mondays" in note for note in load(tmp_path, rows, country="DE", **data).notes)

    assert told("2024-01-01")
    assert not (
        told("2024-01-01", week_label="end") or told("2024-01-01", week_label="start") or told("2024-01-07")
    )
