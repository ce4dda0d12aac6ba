from chronotale.core.corrections import Correction, Field, carried_over, latest_values
from chronotale.core.mentions import Span


def test_a_later_correction_replaces_those_that_it_overlaps():
    log = [
        Correction(Span(0, 5), Field.TIME_TYPE, "DATE", "SET"),
        Correction(Span(9, 12), Field.TIME_TYPE, "DATE", None),
        Correction(Span(3, 8), Field.TIME_TYPE, "SET", "DURATION"),
        Correction(Span(0, 12), Field.EVENT_KIND, None, "test"),
    ]
    assert latest_values(log, Field.TIME_TYPE) == {Span(9, 12): None, Span(3, 8): "DURATION"}


def test_a_span_follows_its_own_copy_of_a_repeated_sentence():
    old = "Fell today. Fell today."
    assert carried_over(Span(17, 22), old, "Alert. " + old) == Span(24, 29)


def test_a_span_is_dropped_when_its_copy_cannot_be_told_from_another():
    assert carried_over(Span(5, 10), "Fell today.", "Fell today. Alert. Fell today.") is None
