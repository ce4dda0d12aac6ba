import re

import pytest

from chronotale.core.concepts.lookup import concepts_named
from chronotale.core.concepts.note_linking import kind_by_vocabulary, linked, linked_by_record
from chronotale.core.mentions import EventMention, Tagging
from chronotale.core.records import EventKind


def problems(marked):
    text, events = re.sub(r"[\[\]]", "", marked), []
    for count, found in enumerate(re.finditer(r"\[(.*?)\]", marked)):
        start = found.start() - 2 * count
        events.append(
            EventMention(start=start, end=start + len(found[1]), text=found[1], kind=EventKind.PROBLEM)
        )
    return linked(text, events)


def id_of(name):
    return name and concepts_named(name)[-1].id


@pytest.mark.parametrize(
    ("marked", "meant"),
    [
        ("She [hit] the kerb.", None),
        ("His [PSA] is low.", None),
        ("He has a [PE].", "pulmonary embolism"),
        ("A pleural effusion (PE) was drained. The [PE] came back.", "pleural effusion"),
        ("A purple elbow (PE) last year. The [PE] has healed.", None),
        ("Known [mitral stenosis]. Her [MS] is no worse.", "mitral stenosis"),
        ("She has relapsing [MS].", "multiple sclerosis"),
        ("Severe [MS], with a small valve area.", "mitral stenosis"),
        ("History of [MS].", None),
    ],
)
def test_an_abbreviation_takes_the_sense_that_its_note_gives(marked, meant):
    assert problems(marked)[-1].concept == id_of(meant)


def test_the_record_settles_what_a_note_leaves_open():
    tagging, stenosis = Tagging(events=tuple(problems("History of [MS]."))), id_of("mitral stenosis")
    assert linked_by_record(tagging, {stenosis}).events[0].concept == stenosis
    assert linked_by_record(tagging, {stenosis, id_of("multiple sclerosis")}) == tagging


@pytest.mark.parametrize(
    ("name", "guessed", "kind"),
    [
        ("FOLFOX", "procedure", "medication"),
        ("Keppra", "problem", "medication"),
        ("A-fib", "medication", "problem"),
        ("digoxin", "test", "test"),
        ("appendectomy", "procedure", "procedure"),
    ],
)
def test_the_vocabulary_corrects_a_kind(name, guessed, kind):
    assert kind_by_vocabulary(name, EventKind(guessed)) == kind


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("nystatin swish", "nystatin"),
        ("Lantus insulin", "insulin glargine"),
        ("methotrexate pneumonitis", None),
    ],
)
def test_a_drug_is_found_among_other_words(name, meant):
    (event,) = linked(name, [EventMention(start=0, end=len(name), text=name, kind=EventKind.MEDICATION)])
    assert event.concept == id_of(meant)
