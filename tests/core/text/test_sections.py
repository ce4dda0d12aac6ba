import pytest

from chronotale.core.text.sections import segment


@pytest.mark.parametrize(
    ("heading", "kind"),
    [
        ("Current Outpatient Medications", "home_medications"),
        ("Prior to Admission Medications", "home_medications"),
        ("Repeat medication:", "home_medications"),
        ("MEDICATIONS ON ADMISSION:", "admission_medications"),
        ("Scheduled Meds:", "hospital_medications"),
        ("Medications given in ED:", "hospital_medications"),
        ("Discharge Medications", "discharge_medications"),
        ("CONTINUE these medications which have NOT CHANGED", "discharge_medications"),
        ("TTOs", "discharge_medications"),
        ("STOP taking these medications", "stopped_medications"),
        ("Discontinued Medications:", "stopped_medications"),
        ("Medications (imported, last checked 01/02/2024)", "medications"),
        ("Medications Confirmed at Check-In", "medications"),
        ("Allergies reviewed:", "allergies"),
        ("OVERALL SUMMARY AND IMPRESSION:", "assessment_plan"),
        ("Past Medical History:", "past_history"),
        ("PMH/PSH:", "past_history"),
        ("PAST SURGICAL HISTORY:", "surgical_history"),
        ("Patient Active Problem List", "problem_list"),
        ("Problem List/Past Medical History", "problem_list"),
        ("Principal Problem (Resolved):", "diagnoses"),
        ("Visit Diagnoses", "diagnoses"),
        ("Pending Results:", "pending_results"),
        ("Tests pending at discharge:", "pending_results"),
        ("Actions for GP:", "follow_up"),
        ("Results 12 Jan 2023:", "results"),
        ("ALL:", "allergies"),
        ("HE GOES HOME ON:", "discharge_medications"),
        ("TRANSFER MEDICATIONS:", "discharge_medications"),
        ("START taking:", "discharge_medications"),
        ("RX:", "medications"),
        ("PAST PSYCHIATRIC MEDICATIONS:", "past_history"),
        ("PAST MEDICAL/FAMILY/SOCIAL HISTORY:", "past_history"),
        ("COMORBID CONDITIONS:", "past_history"),
        ("Significant past:", "past_history"),
        ("OTHER ACTIVE DIAGNOSIS:", "diagnoses"),
        ("INJURIES:", "diagnoses"),
        ("HPI AND HOSPITAL COURSE:", "hospital_course"),
        ("SUMMARY AND RECOMMENDATIONS:", "assessment_plan"),
    ],
)
def test_a_heading(heading, kind):
    assert segment(f"Seen today.\n\n{heading}\nSomething").sections[-1].kind == kind


@pytest.mark.parametrize("label", ["ALL:", "DDx:", "Problem:"])
def test_a_label_does_not_end_the_plan(label):
    assert len(segment(f"Assessment and Plan\n{label} see below.\nContinue.").sections) == 1


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("She says that the pain\ncame back.", 1),
        ("Medications:\naspirin 81 mg daily\nmetformin 500 mg daily", 3),
        ("New\n  torsemide 40 mg\n  linagliptin 5 mg", 3),
        ("[ ] fever\n[x] cough", 2),
        ("sodium\t134\npotassium\t4.1", 2),
    ],
)
def test_a_line_ends_a_sentence_unless_it_was_wrapped(text, count):
    assert len(segment(text).sentences) == count


def test_the_impression_of_a_study_is_no_assessment():
    assert len(segment("PROCEDURES: Head CT.\nImpression: No bleed.").sections) == 1


def test_a_sentence_with_a_headings_word_is_no_heading():
    assert len(segment("HPI: Unwell.\nShe forgot her medications\nand felt dizzy.").sections) == 1


def test_a_drug_with_its_dose_opens_a_new_item():
    lines = "enoxaparin 40 mg injectable solution, subcutaneous, daily, Not taking\nomeprazole 20 mg daily"
    assert len(segment(f"Medications\n{lines}").sentences) == 3
