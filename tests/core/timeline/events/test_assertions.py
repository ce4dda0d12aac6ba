"""An event with no answer is present."""

import pytest

FORMS = [
    "Prior {procedure: dialysis → negated}: No; [ ] {fever → negated}; Don't give {drug: aspirin → negated}",
    "[ ] {fever → negated}; takes {drug: aspirin}",
    "☐ {Tuberculosis → negated}  ☒ {Pneumonia}",
    "( ) {dizziness → negated}\n(x) {tinnitus}",
    "{Murmur → negated}  Y [ ]  N [x]",
    "{Seizures → possible}: ☐ Yes ☐ No",
    "ROS: +{fatigue}, -{weight loss → negated}",
    "{Clubbing → negated} (−), {edema} (++)",
    "{Jaundice → negated} -ve, {pallor} +ve.",
    "{Stroke → negated}: N\n{Angina}: Y",
    "Any {bleeding → negated} since last visit? None.",
    "| {Vertigo → negated} | No |\n| {Diplopia} | Yes |",
    "{Asthma → negated} ........ No",
    "{Glaucoma → negated}: negative history",
    "{test: Troponin}: negative",
]
DENIALS = [
    "Nil {chest pain → negated}, w/o {fever → negated}.",
    "Denies the following:\n- {cough → negated}\n- {wheeze → negated}\nShe has a {rash}.",
    "Negative for the following: {tremor → negated}; {weakness → negated}.",
    "Complications: none  Findings: {gastritis}.",
    "Review negative for\n- {headache → negated}\n- {dizziness → negated}",
    "The family did not wish to proceed with {procedure: dialysis → negated}.",
    "We will not be starting {drug: antibiotics → negated}.",
    "The {procedure: biopsy → negated} did not go ahead.",
    "No {fracture → negated} seen, {swelling} of the ankle.",
    "She had no side effects such as {nausea → negated}.",
    "No {vomiting → negated}, just {nausea}.",
    "Alert, no {distress → negated}, {jaundiced}.",
    "No {mass → negated} on {test: CT}.",
    "No {anemia → negated} ({test: hemoglobin} 14 g/dL).",
    "No change in the {effusion}.",
    "He has not been free of {pain}.",
    "There was no lasting response to {drug: steroids}.",
    "The abdomen is non-{tender → negated}.",
    "She has {non-obstructive coronary disease}.",
    "He complains of {lack of balance}.",
    "{test: DNA} and {test: ANA} were sent.",
    "{drug: Metformin → negated} must not be given.",
    "Under no circumstances should she receive {drug: heparin → negated}.",
    "We offered {procedure: surgery → negated}, but he said no.",
    "The {test: MRI → negated} was called off because of {claustrophobia}.",
    "She no longer takes {drug: warfarin}.",
]
DOUBTS_AND_PLANS = [
    "{Endocarditis → possible} has not yet been ruled out.",
    "{Embolism → negated} was ruled out.",
    "?{Appendicitis → possible}",
    "DDx includes but is not limited to {pneumonia → possible} and {asthma → possible}.",
    "Differentials\n- {Ectopic pregnancy → possible}\n- {Torsion → possible}",
    "Let us know about any {swelling → conditional}.",
    "Call your doctor for:\n- {chest pain → conditional}\n- {bleeding → conditional}",
    "Call if there is no {urine → conditional}.",
    "Should {vomiting → conditional} recur, call us.",
    "I explained that {infection → conditional} and {scarring → conditional} can occur.",
    "His daughter is worried about his {memory loss}.",
    "s/p {fall → historical}, left elbow {laceration}",
    "Reasons to come back:\n- {fever → conditional}",
    "The drug may cause {drowsiness → conditional}.",
    "We offered {procedure: surgery → conditional}.",
    "{test: Echocardiogram → planned} to be obtained.",
    "She is due to have a {procedure: colonoscopy → planned}.",
    "Due to {nausea}, {drug: metformin} was stopped.",
    "{encounter: Clinic → planned} in two weeks.",
    "History of {gout → historical}, presents with {fever}.",
]
OTHER_PEOPLE = [
    "{Glaucoma → someone_else} in two maternal aunts.",
    "Her roommate has {influenza → someone_else}.",
    "A child at her daycare was diagnosed with {measles → someone_else}.",
    "Mother reports that he has had {fever}.",
    "Wife has been noticing {snoring}.",
    "Her son dropped her off with a {fever}.",
    "Her husband stopped his {drug: warfarin → someone_else}.",
    "His father stopped his {drug: methylphenidate}.",
    # A mother and her baby
    "Infant born to a mother with {preeclampsia → someone_else}. The baby had {jaundice}.",
    "2-day-old boy. Pregnancy was complicated by {diabetes → someone_else}. He has {hypoglycemia}.",
    "Newborn girl. Mother had a {fever → someone_else}. She received {drug: ampicillin → someone_else}.",
    "28-year-old G1P1. The infant had {jaundice → someone_else}. She had a {hemorrhage}.",
]
ALLERGIES = [
    "Allergy: {drug: codeine → allergy}. Started {drug: amoxicillin} today.",
    "Allergies: {drug: penicillin → allergy} ({hives → historical}), {drug: codeine → allergy}",
    "Allergies: {drug: penicillin → allergy}\nMeds: {drug: metformin}",
    "She is allergic to {drug: morphine → allergy} and takes {drug: tramadol}.",
    "{Penicillin allergy → allergy}, gets {hives → historical}.",
    "She has {seasonal allergies}.",
    "Allergies: {NKDA → negated}",
]


def assertion(event):
    return "" if event.assertion == "present" else event.assertion


@pytest.mark.parametrize("marked", [*FORMS, *DENIALS, *DOUBTS_AND_PLANS, *OTHER_PEOPLE, *ALLERGIES])
def test_passage(passage, marked):
    passage(marked).check(assertion)


@pytest.mark.parametrize(
    "marked",
    [
        "The {rash → ended} resolved.",
        "She no longer has the {cough → ended}.",
        "{Delirium → ended}, now cleared.",
        "{Anemia → ended} corrected by transfusion.",
        "Resolved problems:\n- {Sepsis → ended}",
        "The {rash} has not resolved.",
        "The {rash} has mostly resolved.",
    ],
)
def test_what_resolved_did_happen(passage, marked):
    passage(marked).check(lambda event: "denied" if event.negated else "ended" if event.resolved else "")


@pytest.mark.parametrize(
    ("marked", "denial"),
    [
        ("{Fever → negated} was nothing she ever knew.", 0.99),
        ("She did have {diarrhea}.", 0.99),
        ("The {rash} resolved.", 0.99),
        ("{drug: Aspirin} was stopped, and not for the first time.", 0.99),
        ("No sign on any of the three films near her healing {fracture}.", 0.01),
        ("No {fracture → negated}.", 0.01),
    ],
)
def test_the_encoders_say_in_a_denial(passage, marked, denial):
    passage(marked, denial).check(assertion)
