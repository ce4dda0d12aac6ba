"""What a person types for a value, and what a date keeps when they call it a duration."""

import pytest

from chronotale.core.corrections import Correction, Field
from chronotale.core.errors import ChronotaleError
from chronotale.core.intervals import Moment
from chronotale.core.mentions import Reading, TimeType
from chronotale.core.records import NoteDates
from chronotale.core.tagging import interpret
from chronotale.core.times import Settings, parse
from chronotale.core.times.normaliser.typed_values import checked_value

DATES = NoteDates(
    **{
        k: Moment.parse(v)
        for k, v in {"note_time": "2024-03-13", "admitted": "2024-03-01", "born": "1960-01-01"}.items()
    }
)


@pytest.mark.parametrize(
    ("type", "typed", "value"),
    [
        ("DATE", "3 Mar 2024", "2024-03-03"),
        ("DATE", "march 2024", "2024-03"),
        ("DATE", "25/3/2024", "2024-03-25"),
        ("DATE", "2024-w11", "2024-W11"),
        ("DATE", "XXXX-02-29", "XXXX-02-29"),
        ("DATE", "past_ref", "PAST_REF"),
        ("TIME", "3 Mar 2024 3:30 pm", "2024-03-03T15:30"),
        ("TIME", "2024-03-03 15:30", "2024-03-03T15:30"),
        ("TIME", "2024-03-03TNI", "2024-03-03TNI"),
        ("DURATION", "3 days", "P3D"),
        ("DURATION", "two and a half hours", "PT2H30M"),
        ("DURATION", "p1y6m", "P1Y6M"),
        ("SET", "every 8 hours", "PT8H"),
        ("SET", "8 hours", "PT8H"),
        ("SET", "daily", "P1D"),
    ],
)
def test_a_value_in_timeml_or_in_plain_words(type, typed, value):
    assert checked_value(typed, TimeType(type)) == value


@pytest.mark.parametrize(
    ("type", "values"),
    [
        ("DATE", "30 Feb 2024|2023-02-29|2024-13|2024-W54|2024-Q5|2024-13-45TMO|0024-03-03|9999|3 days|soon"),
        ("TIME", "2024-03-03T25:00|2024-03-03T15:61|15:30"),
        ("DURATION", "P|PT|P1.2.3D|P3D2Y|P0D|P9999Y|-3 days|3|3 days or so I think|3 Mar 2024|daily"),
        ("SET", "twice a day|PT0H"),
    ],
)
def test_an_impossible_value_is_refused_with_an_example(type, values):
    for typed in values.split("|"):
        with pytest.raises(ChronotaleError, match="Write it like"):
            checked_value(typed, TimeType(type))


def test_a_date_that_can_be_read_in_two_ways_is_not_guessed():
    with pytest.raises(ChronotaleError, match="2024-03-04 or 2024-04-03"):
        checked_value("03/04/2024", TimeType.DATE)


@pytest.mark.parametrize(
    ("words", "length"),
    [
        ("today", "P1D"),
        ("yesterday", "P1D"),
        ("this morning", "PT8H"),
        ("this month", "P1M"),
        ("last week", "P1W"),
        ("on hospital day 3", "P1D"),
        ("at age 12", "P1Y"),
        ("in the first week of March", "P7D"),
        ("recently", "PXX"),
    ],
)
def test_a_date_that_is_called_a_duration_keeps_its_interval(words, length):
    note = parse(f"She was ill {words}.")
    (date,) = interpret(note, DATES, Reading(), Settings()).times
    change = Correction(date.span, Field.TIME_TYPE, date.type, "DURATION")
    (stretch,) = interpret(note, DATES, Reading(), Settings(), [change]).times
    assert date.latest
    assert (stretch.value, stretch.earliest, stretch.latest) == (length, date.earliest, date.latest)
