"""Passages with each event's link marked inline. All are model-labelled.

`{event → time}` is dated by that time. `{event ~ time}` is only told under it, and is not dated by it.
`{event}` has no link.
"""

import pytest

from chronotale.core.timeline.events.assertions import claims
from chronotale.core.timeline.events.cues import Scopes
from chronotale.core.timeline.events.links import Linker
from chronotale.core.timeline.events.sentences import sentences_with_mentions
from chronotale.core.timeline.events.subjects import Subjects
from chronotale.core.times import Settings, parse, resolve

FELL = "On 2 March she had a {fall → 2 March}."

PASSAGES = [
    # Within a clause
    "She has {asthma}.",
    "She had a {stroke → 2019} in 2019.",
    "She had a {fever → May 2019} for nine days in May 2019.",
    "In 2019 she had a {stroke → 2019}.",
    "She had {fever → Monday}, {cough → Monday} and {nausea → Monday} on Monday.",
    "She had a {stroke → 2019} in 2019 and a {seizure → 2021} in 2021.",
    "{Gout → 2015} in 2015, {stroke → 2019} in 2019.",
    "She recently had a {fall → 2 March} at her home on 2 March.",
    "On 2 March she noticed some new {dizziness → 2 March}, and on Monday she had a {seizure → Monday}.",
    "On 2 March she came in with a {rash → 2 March}; {fever → Monday} began on Monday.",
    "She had a {test: CT → Monday} on Monday, which showed an {abscess → Monday}.",
    # Another clause's time does not date it
    "She had a {fall ~ Monday}, and on Monday she had a {seizure → Monday}.",
    "She has {asthma ~ Monday} but had a {fever → Monday} on Monday.",
    "She had a {fever → Monday} on Monday but the {rash ~ Monday} is older.",
    "She had a {stroke → 2019} in 2019, and has {asthma ~ 2019}.",
    "Two days after the {procedure: colectomy ~ Two days after} she had a {fever → Two days after}.",
    "She has a history of {asthma}, {stroke → 2019} in 2019.",
    "A woman with {diabetes ~ Monday} who presented on Monday with {fever → Monday}.",
    # Lengths
    "She took {medication: amoxicillin → ten days} for ten days.",
    "She has had {fever → three days} and {cough → three days} for three days.",
    "She had {cough → three days} for three days and {fever ~ three days}.",
    "She took {medication: amoxicillin → ten days} for {otitis → ten days} for ten days.",
    "She takes {medication: aspirin ~ six months}, {medication: warfarin → six months} for six months.",
    "She has {gout ~ five days} treated with {medication: naproxen → five days} for five days.",
    # Which times can be the event's
    "She takes {medication: metformin} twice daily.",
    "On Monday she had a {fever → Monday}, s/p {procedure: splenectomy}.",
    "Her mother had {breast cancer → age 45} at age 45.",
    "At age 45 she learned that her mother had had {breast cancer}.",
    "She had {measles → age 6} at age 6.",
    "We will repeat the {test: CT} that was done on 2 March.",
    "We will repeat the {test: CT → two weeks} in two weeks.",
    "We will give {medication: prednisone → five days} for five days.",
    "She will have a {procedure: biopsy → next week} of the {mass} next week.",
    "Call if there is {fever → tomorrow} tomorrow.",
    # The passage's time
    FELL + " She had {hip pain ~ 2 March}. An {test: X-ray ~ 2 March} was taken.",
    "A {test: CT → 2 March} was done on 2 March. It showed an {abscess → 2 March}.",
    "She came on 2 March. Later she had a {test: biopsy ~ 2 March}. It showed {lymphoma ~ 2 March}.",
    FELL + " At that time she had {hip pain → 2 March}. She had {nausea ~ 2 March}.",
    FELL + " Two days later she had a {fever → Two days later}. She had {rigors ~ Two days later}.",
    FELL + " Her sister has {epilepsy}. She is allergic to {medication: penicillin}.",
    # What does not move it on
    FELL + " She had {dizziness → two hours} for two hours. She had {nausea ~ 2 March}.",
    FELL + " She had a {test: DXA → 2019} (done in 2019). She had {hip pain ~ 2 March}.",
    FELL + " Her father had a {stroke → 2019} in 2019. She had {hip pain ~ 2 March}.",
    FELL + " She sees us next week. She had {hip pain ~ 2 March}.",
    FELL + " She swims every day. She had {hip pain ~ 2 March}.",
    FELL + " She rested." * 4 + " She stood for ten minutes. She had {hip pain ~ 2 March}.",
    FELL + "\nHer signs were as follows: {tachycardia ~ 2 March}.",
    FELL + " She had {hip pain ~ 2 March}, and could not finish a 6-minute {test: walk → 6-minute}.",
    "She came on 2 March and reported an allergy to {drug: latex}. She had a {fever ~ 2 March}.",
    # What ends it
    FELL + " She has {asthma}.",
    FELL + " We will get an {test: MRI}.",
    FELL + " On admission she had a {fever}.",
    FELL + "\n\nShe has {asthma}.",
    FELL + "\n- {Asthma}",
    FELL + "\nMedications:\n{medication: Aspirin}",
    FELL + " She rested." * 14 + " She has {asthma}.",
    "Past Medical History:\n{Stroke → 2019} in 2019. {Asthma}.",
]


def links(passage):
    note, dates = parse(passage.text, Settings()), passage.dates
    linker, subjects = Linker(dates), Subjects(passage.text, dates)
    sentences = sentences_with_mentions(note.segmentation, passage.guesses, resolve(note, dates, Settings()))
    return [
        link
        for sentence in sentences
        for link in linker.links(
            sentence, claims(sentence, subjects.others(sentence)), Scopes(sentence, "timing")
        )
    ]


@pytest.mark.parametrize("marked", PASSAGES)
def test_passage(passage, marked):
    read = passage(marked)
    found = [
        f"{'→' if link.dates_it else '~'} {link.time.mention.text}" if link else "" for link in links(read)
    ]
    assert found == read.answers


@pytest.mark.parametrize(
    ("marked", "lead", "is_an_end"),
    [
        ("She has had a {cough} since 2 March.", "since", False),
        ("She had a {cough} prior to 2 March.", "before", False),
        ("She took {medication: warfarin} until 2 March.", "until", True),
        ("She took {medication: warfarin} through the 2nd of March.", "through", True),
    ],
)
def test_the_word_that_brings_a_time_in(passage, marked, lead, is_an_end):
    [link] = links(passage(marked))
    assert (link.lead, link.is_an_end) == (lead, is_an_end)
