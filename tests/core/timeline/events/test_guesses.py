import pytest

from chronotale import tag
from chronotale.core.mentions import EventGuess, Span
from chronotale.core.records import EventKind
from chronotale.core.text.sections import segment
from chronotale.core.timeline.events.guesses import missed_drugs


@pytest.mark.parametrize(
    ("text", "drugs"),
    [
        ("Potassium 3.1, so we gave potassium chloride.", ["potassium chloride"]),
        ("FOLFOX on 3/1/23.", ["FOLFOX"]),
        ("Allergies: sulfamethoxazole / trimethoprim", ["sulfamethoxazole / trimethoprim"]),
        ("She is on chronic Coumadin therapy.", ["Coumadin therapy"]),
        ("SOCIAL HISTORY: She currently has Aetna.", []),
    ],
)
def test_the_vocabulary_has_the_last_word_on_what_is_a_drug(text, drugs):
    assert [event.text for event in tag(text).events if event.kind == "medication"] == drugs


def test_an_ingredient_that_the_encoder_missed_is_a_drug():
    text = "Warfarin and digoxin upset Corwin, whose glucose is high."
    marked = [EventGuess(Span(13, 20), EventKind.MEDICATION, 1.0, 0.0)]
    assert [text[slice(*each.span)] for each in missed_drugs(marked, segment(text))] == ["Warfarin"]


@pytest.mark.parametrize(
    ("text", "drugs"),
    [
        ("He cannot afford the Tresiba.", ["Tresiba"]),
        ("ALLERGIES: TOPROL MADE HER FAINT.", ["TOPROL"]),
        ("Yasmin came with Heather.", []),
    ],
)
def test_a_brand_that_the_encoder_missed_needs_a_context(text, drugs):
    assert [text[slice(*each.span)] for each in missed_drugs([], segment(text))] == drugs


def test_a_generated_note_has_no_events_in_its_names_and_tags():
    text = "Tova482 has a history of intimate partner abuse (finding), asthma (disorder), gout (disorder)."
    events = tag(text).events
    assert {event.text for event in events}.isdisjoint(["Tova482", "disorder", "finding"])
    assert [event.assertion.happened for event in events if event.text == "gout"] == [True]
