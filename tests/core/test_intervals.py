from datetime import date, datetime

import pytest

from chronotale.core.intervals import Interval, Moment


@pytest.mark.parametrize(
    ("text", "written", "end", "known"),
    [
        ("2011", "2011", "2012-01-01", "2011-12-31T23:59:59"),
        ("2024-02", "2024-02", "2024-03-01", "2024-02-29T23:59:59"),
        ("2299-12-31", "2299-12-31", "2300-01-01", "2299-12-31T23:59:59"),
        ("2024-03-13T15:00", "2024-03-13T15:00", "2024-03-13T15:01", "2024-03-13T15:00"),
        ("2021-05-04 09:30:00.25+02:00", "2021-05-04T09:30:00", "2021-05-04T09:30:01", "2021-05-04T09:30"),
    ],
)
def test_a_moment_keeps_its_precision(text, written, end, known):
    moment = Moment.parse(text)
    assert (str(moment), moment.end, moment.known) == (written, *map(datetime.fromisoformat, (end, known)))


@pytest.mark.parametrize(("text", "cause"), [("2023-02-29", "not on the calendar"), ("soon", "not a time")])
def test_a_bad_time_says_why(text, cause):
    with pytest.raises(ValueError, match=cause):
        Moment.parse(text)


def test_a_date_is_a_whole_day_and_a_datetime_has_a_clock():
    assert Moment.of(date(2024, 3, 13)).interval == Interval(datetime(2024, 3, 13), datetime(2024, 3, 14))
    assert Moment.of(datetime(2024, 3, 13)).has_clock


def test_intervals_are_half_open():
    first, second = Moment.parse("2011").interval, Moment.parse("2012").interval
    assert second.start in second
    assert second.start not in first
    assert not first.overlaps(second)
