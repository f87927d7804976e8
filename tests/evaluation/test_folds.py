from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from storecast.config.forecast import BacktestConfig
from storecast.engine.rehearsals import rehearsals
from storecast.engine.request import window_at
from storecast.evaluation.folds import folds
from storecast.panel.cut import Window
from storecast.panel.periods import FREQUENCIES, Periods

FRIDAYS = Periods("weekly", date(2010, 1, 30), label=6)


def test_a_stated_fold_knows_every_week_dated_before_its_first_day():
    (fold,) = folds(BacktestConfig(folds=[(date(2011, 3, 1), date(2011, 4, 30))]), FRIDAYS, 143, horizon=2)
    assert (fold.history, fold.horizon, fold.as_of) == (56, 9, date(2011, 2, 28))


def test_counted_folds_step_back_from_the_end_of_the_data():
    windows = folds(BacktestConfig(count=3, step=2), FRIDAYS, 100, horizon=8)
    assert [(window.history, window.width) for window in windows] == [(88, 96), (90, 98), (92, 100)]


def test_a_week_that_has_not_ended_is_not_history():
    assert window_at(FRIDAYS, date(2010, 2, 11), 1).history == 1
    assert window_at(FRIDAYS, date(2010, 2, 12), 1).history == 2


@given(st.sampled_from(FREQUENCIES), st.integers(1, 900), st.integers(1, 100))
def test_rehearsals_are_over_by_the_as_of_date(frequency, history, horizon):
    periods = Periods(frequency, date(2020, 1, 1))
    earlier = rehearsals(periods, Window(history, horizon, periods.last_day(history)))
    assert all(0 < window.history < window.width <= history for window in earlier)
    assert earlier or history < 3 * periods.span(91)


def test_a_year_of_weekly_runs_needs_only_four_new_rehearsals():
    runs = [rehearsals(FRIDAYS, Window(history, 8, FRIDAYS.last_day(history))) for history in range(150, 203)]
    assert len({window for run in runs for window in run}) == 8
