"""An answer is a day, or the first and last days with "…" between them. An open end is left out."""

from datetime import timedelta

import pytest

STAY = {"admitted": "2024-03-04", "discharged": "2024-03-13"}
COURSE = "Hospital Course:\n"

STATED = [
    "{drug: FOLFOX → 1 Feb | 15 Feb | 29 Feb} on 2/1/24, 2/15/24, and 2/29/24",
    "C2D1 was 3/1/24. She had {nausea → 3 Mar} on C2D3.",
    "Cycle 3 began on 3/1/24. She had a {fever → 8 Mar} on cycle 3 day 8.",
    "She was {encounter: admitted → 13 Mar} on the 13th with {fractured ribs → 13 Mar}.",
    "She took {drug: prednisone → 1 Mar … 5 Mar} from 1 March to 5 March.",
    "She took {drug: warfarin → … 2 Mar} until 2 March.",
    "The {rash → … 11 Mar} resolved on Monday.",
    "She presents with 10 days of {cough → 3 Mar … 13 Mar}.",
    "She is POD 3 s/p {procedure: colectomy → 10 Mar}.",
]
AT_A_VISIT = [
    "Physical Exam:\n{Wheezing → 13 Mar} in both lungs.",
    "Plan:\nStart {drug: ramipril → 13 Mar}. We will get an {test: MRI → 13 Mar …}.",
    "Past Medical History:\n{Asthma → … 13 Mar}",
    "Assessment:\n{Diabetes → … 13 Mar} is stable. Acute {sinusitis → 13 Mar}.",
    # A time does not outlive its subject
    "On 2 March she had a {fall → 2 Mar}. She has {asthma → … 13 Mar}.",
    "Her father had a {stroke → 2 Mar} on 2 March. She had a {cough → … 13 Mar}.",
]
IN_A_STAY = [
    "Past Medical History:\n{Gout → … 4 Mar}\n" + COURSE + "She was given {drug: heparin → 4 Mar … 13 Mar}.",
    "Admission Exam:\n{Edema → 4 Mar}\n"
    + COURSE
    + "Quiet.\nDischarge Medications:\n{drug: Aspirin → 13 Mar}",
    COURSE + "On admission she had a {fever → 4 Mar}. At discharge she had a {cough → 13 Mar}.",
    COURSE + "Sodium was 121 on {encounter: admission → 4 Mar} and 135 today.",
    COURSE + "She was well at {encounter: discharge → 12 Mar} on 12 March.",
    # The day that the narrative has reached, and the events before and after
    COURSE + "On 6 March she had a {fever → 6 Mar}. She was then given {drug: cefepime → 6 Mar … 13 Mar}.",
    COURSE + "On 6 March she had a {fever → 6 Mar}. She was given {drug: cefepime → 6 Mar … 9 Mar}. "
    "On 9 March she had a {rash → 9 Mar}.",
    COURSE
    + "On 6 March she had a {fever → 6 Mar}. She was initially given {drug: heparin → 4 Mar … 13 Mar}.",
    COURSE + "She underwent {procedure: colectomy → 7 Mar}. She had an {ileus → 9 Mar} on POD 2. "
    "She was {encounter: discharged → 13 Mar} on POD 6.",
]


def days(event):
    last_moment = event.latest and event.latest - timedelta(seconds=1)
    first, last = (f"{edge.day} {edge:%b}" if edge else "" for edge in (event.earliest, last_moment))
    return first if first == last else f"{first} … {last}".strip()


@pytest.mark.parametrize("marked", STATED + AT_A_VISIT)
def test_a_visit(passage, marked):
    passage(marked).check(days)


@pytest.mark.parametrize("marked", IN_A_STAY)
def test_a_stay(passage, marked):
    passage(marked, **STAY).check(days)


@pytest.mark.parametrize(
    "marked",
    [
        "She had a {fever → 22 Feb} two days after discharge.",
        "She had a {cough → 20 Feb … 13 Mar} after discharge.",
        "At discharge her {test: creatinine → 20 Feb} was 1.4.",
    ],
)
def test_a_clinic_notes_discharge_is_the_records_last(passage, marked):
    passage(marked, last_discharged="2024-02-20").check(days)


def test_a_day_in_an_undated_cycle_keeps_its_place_in_it(passage):
    [event] = passage("Cycle 3 day 8: {neutropenia}").events()
    assert (event.earliest, event.offset.origin, event.offset.earliest) == (None, "cycle 3 start", 7)
