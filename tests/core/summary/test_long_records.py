"""What a later note undoes, in the words and templates of several hospital systems."""

import pytest

from chronotale.core.summary import opening_rows
from tests.core.summary.records import statuses, summary_of

REVIEW = "ASSESSMENT:\n1. Asthma\n2. Gout"


def active(summary):
    return sorted(each.label.lower() for each in summary.problems if each.status == "active")


def marks(summary):
    return [item.label for row in opening_rows(summary.series) for item in row.items]


@pytest.mark.parametrize(
    ("text", "gone"),
    [
        ("PLAN: Amoxicillin has been taken off her allergy list.", "amoxicillin"),
        ("PLAN: I removed amoxicillin from the allergy list.", "amoxicillin"),
        ("PLAN: Testing was negative, so she is not allergic to penicillin.", "amoxicillin"),
        ("PLAN: Passed an oral amoxicillin challenge. Penicillin allergy de-labelled.", "amoxicillin"),
        (
            "The tramadol alert was for nausea only. It is no true allergy; deleted from the chart.",
            "tramadol",
        ),
        ('Her tramadol "allergy" was only drowsiness. Removed from the allergy list.', "tramadol"),
        ("Tramadol intolerance inactivated at her request.", "tramadol"),
        ("We have deleted the tramadol allergy.", "tramadol"),
        ("Tramadol ADR entered in error.", "tramadol"),
        ("The amoxicillin allergy stands, but tramadol was removed from the allergy list.", "tramadol"),
        ("Amoxicillin should not be removed from the allergy list.", None),
        ("She would like tramadol removed from her allergy list.", None),
        ("Refer for penicillin de-labelling.", None),
        ("She has a tramadol allergy. The drain was removed.", None),
        ("She has a tramadol allergy. Latex was removed from the allergy list.", None),
        ("Tramadol was removed from the medication list because of her allergy.", None),
    ],
)
def test_an_allergy_goes_only_when_it_is_taken_off_the_list(text, gone):
    summary = summary_of(("2023-01-05", "ALLERGIES: amoxicillin (rash), tramadol (nausea)."), text)
    assert {each.label for each in summary.allergies} == {"amoxicillin", "tramadol"} - {gone}


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("A DNR order was written in the ICU. She recovered, and is now full code.", "Full code"),
        ("Her DNACPR decision has been withdrawn. She is for CPR.", "Full code"),
        ("The DNAR form no longer applies.\nResuscitation status: full", "Full code"),
        ("DNR lifted after surgery. Code status changed back to full code.", "Full code"),
        ("He has rescinded his DNR.", "Full code"),
        ("Code status: Full", "Full code"),
        ("He has not revoked his DNR.", "DNR"),
        ("The DNR was suspended for the operation.", "DNR"),
        ("She chose to be DNR today.\nCode status: Full code", "DNR"),
        ("She was full code on arrival. She is now DNR.", "DNR"),
        ("She is full code until Friday's meeting. She is now NFR.", "DNR"),
        ("She is DNR. She was full code before this admission.", "DNR"),
        ("She is now DNR. She is no longer full code.", "DNR"),
        ("Not for CPR or intubation.", "DNR/DNI"),
    ],
)
def test_a_limit_on_resuscitation_is_lifted_by_prose_and_not_by_a_template(text, label):
    assert summary_of(("2023-01-05", "CODE STATUS: DNR"), text).code_status.label == label


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("MEDICATIONS:\nramipril 5 mg daily [Not Taking]", "stopped"),
        ("MEDICATIONS:\nramipril 5 mg daily (no longer taking)", "stopped"),
        ("MEDICATIONS:\nramipril | 5 mg daily | not taking | 2023", "stopped"),
        ("PLAN: Ramipril ends today.", "stopped"),
        ("PLAN: Ramipril can now be stopped.", "stopped"),
        ("PLAN: Ramipril has not helped, d/c.", "stopped"),
        ("Your cough comes from the ramipril. Please stop it.", "stopped"),
        ("PLAN: I blame the ramipril. We will discontinue this medication.", "stopped"),
        ("PLAN: Dizzy on ramipril. I have asked her to stop taking it.", "stopped"),
        ("PLAN: Halve the ramipril for a week and then cease it.", "stopped"),
        ("PLAN: Cough on ramipril, so switch to amlodipine.", "stopped"),
        ("DISCHARGE MEDICATIONS:\nStop these when you get home:\nramipril\nnaproxen", "stopped"),
        ("HPI: She never filled the ramipril.", "stopped"),
        ("HPI: Ramipril was not tolerated.", "stopped"),
        ("PLAN: Ramipril will not be renewed.", "stopped"),
        ("PLAN: Start losartan instead of ramipril.", "stopped"),
        ("PLAN: Ramipril 5 mg -> losartan 50 mg", "stopped"),
        ("Medicine | Dose | Status\nramipril | 5 mg | STOP - cough", "stopped"),
        ("Medicines we have stopped\n- ramipril", "stopped"),
        ("Ramipril is making her cough. Advised to stop.", "stopped"),
        ("Ramipril is making her dizzy. Hold it for now.", "held"),
        ("Medicine | Dose | Status\nramipril | 5 mg | withhold until review", "held"),
        ("PLAN: We could try losartan instead of ramipril.", "current"),
        ("PLAN: Ramipril 5 mg -> 10 mg", "current"),
        ("PLAN: Continue ramipril. Please do not stop it.", "current"),
        ("PLAN: Continue ramipril. Stop it if you vomit.", "current"),
        ("PLAN:\n- Cease ramipril, as it makes her cough.", "stopped"),
        ("PLAN: She is dizzy; stop ramipril.", "stopped"),
        ("PLAN: She is dizzy, so will stop ramipril.", "stopped"),
        ("PLAN: She is dizzy, stop ramipril.", "stopped"),
        ("PLAN: Ramipril withdrawn for dizziness.", "stopped"),
        ("PLAN: Ramipril is making her dizzy; stop today.", "stopped"),
        ("HPI: She disliked the ramipril and abandoned it after a week.", "stopped"),
        ("PAST TRIALS: ramipril (cough)", "stopped"),
        ("PLAN: Stop naproxen -> ramipril 10 mg daily", "current"),
        ("DISCHARGE MEDICATIONS:\nRamipril - held on admission, restarted on day 3", "current"),
        ("DISCHARGE MEDICATIONS:\nRamipril - held, to be restarted by her GP", "held"),
        ("DISCHARGE MEDICATIONS:\nRamipril - held, not yet restarted", "held"),
    ],
)
def test_the_end_of_a_drug(text, status):
    summary = summary_of(("2024-01-05", "PLAN: Start ramipril 5 mg daily."), text)
    assert statuses(summary.drugs)["ramipril"] == status


def test_a_stop_of_insulin_is_said_of_the_kind_that_was_taken():
    summary = summary_of(("2024-01-05", "PLAN: Start insulin glargine 10 units."), "PLAN: Stop the insulin.")
    assert "current" not in statuses(summary.drugs).values()


def test_a_drug_that_is_passed_over_was_not_stopped():
    assert statuses(summary_of("PLAN: Start apixaban instead of warfarin.").drugs) == {"apixaban": "current"}


@pytest.mark.parametrize(
    "text", ["Sertraline deferred.", "Sertraline remains an option.", "Keep sertraline in reserve."]
)
def test_a_drug_that_is_put_off_is_not_current(text):
    assert "current" not in statuses(summary_of(f"PLAN: {text}").drugs).values()


def test_a_partly_copied_list_still_leaves_out_what_is_older_than_its_newest_drug():
    summary = summary_of(
        ("2023-01-05", "MEDICATIONS: digoxin 125 mcg daily, naproxen 250 mg daily, ramipril 5 mg daily."),
        ("2023-05-05", "PLAN: Stop naproxen. Start apixaban 5 mg twice daily."),
        ("2023-09-05", "PLAN: Start sertraline 50 mg daily."),
        "MEDICATIONS: apixaban 5 mg twice daily, naproxen 250 mg daily, ramipril 5 mg daily.",
    )
    assert statuses(summary.drugs) == {
        "apixaban": "current",
        "digoxin": "unclear",
        "naproxen": "stopped",
        "ramipril": "current",
        "sertraline": "current",
    }


@pytest.mark.parametrize(
    "text",
    [
        "PLAN: Denosumab 60 mg every six months, first dose given here.",
        "What she has from the chemist these days:\nDenosumab 60 mg every six months\n\nPLAN: Rest.",
    ],
)
def test_a_drug_with_directions_goes_on(text):
    assert statuses(summary_of(text).drugs) == {"denosumab": "current"}


@pytest.mark.parametrize(
    ("text", "goes_on"),
    [
        ("Infusion record\n0850 cetirizine 10 mg PO", False),
        ("Cath report\nHeparin 5000 units, verapamil 2.5 mg via the sheath.", False),
        ("PLAN: Ondansetron 4 mg IV.", False),
        ("PLAN: Prednisone burst.", False),
        ("PLAN: Bridge with enoxaparin 80 mg BID.", False),
        ("PLAN: Lorazepam 1 mg before the MRI.", False),
        ("PLAN: Ibuprofen 600 mg TID for a few days.", False),
        ("PLAN: Tamiflu 75 mg BID.", False),
        ("PLAN: Hypertension - ramipril 5 mg.", True),
        ("Phoned with results. Ramipril 5 mg daily.", True),
        ("Phoned with results. Start ramipril.", True),
    ],
)
def test_a_drug_for_one_occasion_is_not_current_months_later(text, goes_on):
    assert ("current" in statuses(summary_of(("2023-09-05", text), REVIEW).drugs).values()) is goes_on


def test_a_dose_may_be_written_out():
    earlier = "2024-01-05", "PLAN: Start levothyroxine 50 micrograms daily."
    (drug,) = summary_of(earlier, "PLAN: Increase levothyroxine to 75 micrograms daily.").drugs
    assert "75" in drug.label


def test_a_reason_may_be_the_next_field():
    (drug,) = summary_of("Actions:\nRAMIPRIL 5mg TABLET ceased. Reason: cough.").drugs
    assert drug.reason == "cough"


@pytest.mark.parametrize(
    ("earlier", "stays"),
    [
        ("PLAN: Stop isoniazid because of neuropathy.", []),
        ("ASSESSMENT:\n1. Gynecomastia due to cimetidine", []),
        ("ASSESSMENT:\n1. Gynecomastia 2/2 cimetidine", []),
        ("DIAGNOSES:\n1. Digoxin toxicity", []),
        ("DIAGNOSES:\n1. Tonic-clonic seizure", []),
        ("DIAGNOSES:\n1. Acute anemia\n2. Port malfunction", []),
        ("ASSESSMENT:\n1. Neuropathy", ["neuropathy"]),
        ("HPI: She has a history of neuropathy.", ["neuropathy"]),
        ("HPI: A 70-year-old woman with glaucoma.", ["glaucoma"]),
        ("PLAN: Stop pioglitazone because of heart failure.", ["heart failure"]),
    ],
)
def test_what_one_note_names_in_passing_is_past_once_a_review_leaves_it_out(earlier, stays):
    assert active(summary_of(("2023-09-05", earlier), REVIEW)) == sorted(["asthma", "gout", *stays])


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        ("ASSESSMENT:\n1. Iron deficiency anemia", "ASSESSMENT:\n1. Anemia, resolved", []),
        ("ASSESSMENT:\n1. Anemia", "ASSESSMENT:\n1. Anemia. This has resolved.", []),
        ("ASSESSMENT:\n1. Anemia", "ASSESSMENT:\n(1) Anemia:  Status: Resolved", []),
        ("ASSESSMENT:\n1. Anemia", "ASSESSMENT:\n1. Anemia: Hgb now normal, resolved.", []),
        ("ASSESSMENT:\n1. Anemia", "Problem list\nAnemia | Inactive | 2023", []),
        ("ASSESSMENT:\n1. Anemia", "ASSESSMENT:\n1. Anemia.\n2. Resolved pneumonia.", ["anemia"]),
        (
            "Seen.",
            "HPI: She had cellulitis. This resolved, but came back.\nDIAGNOSES: Cellulitis",
            ["cellulitis"],
        ),
        (
            "Seen.",
            "ASSESSMENT:\n1. Asthma with pneumonia. Resolved with antibiotics.",
            ["asthma with pneumonia"],
        ),
        ("ASSESSMENT:\n1. Raynaud's", "PMH: Raynaud's phenomenon", ["raynaud's phenomenon"]),
        (
            "PMH: Post-transplant diabetes mellitus",
            "PMH: Post-transplant diabetes",
            ["post-transplant diabetes"],
        ),
        ("PMH: ADPKD", "PMH: Polycystic kidney disease", ["polycystic kidney disease"]),
        ("Seen.", "ASSESSMENT:\n1. Basal cell carcinoma, excised.", []),
        (
            "Seen.",
            "ASSESSMENT:\n1. Smoking cessation\n2. Salt restriction\nSingle dermatome without spread.",
            [],
        ),
        ("Seen.", "Active: asthma; constipation.\nInactive: gout.", ["asthma", "constipation"]),
        ("Seen.", "LABS: Cr 1.0\n\nAssessment and Plan:\n1. Cellulitis", ["cellulitis"]),
        ("Seen.", "DS: Diagnosis\n(1) Cellulitis", ["cellulitis"]),
        ("Seen.", "DIAGNOSIS\nCellulitis\n\nSUMMARY OF CARE\nVomiting on the ward.", ["cellulitis"]),
        (
            "Seen.",
            "Diagnoses: Cellulitis.\n\nWhat happened: She came in with a hot leg. On the second night "
            "she had a brief delirium and some hypokalemia, and then she did well.",
            ["cellulitis"],
        ),
    ],
)
def test_problems_in_templates(earlier, later, expected):
    assert active(summary_of(("2024-01-05", earlier), later)) == expected


def test_a_copied_history_does_not_undo_a_transplant():
    history = "PMH: ESRD on dialysis."
    summary = summary_of(("2022-01-05", history), ("2023-01-05", "DIAGNOSES:\n1. Kidney transplant"), history)
    assert active(summary) == ["kidney transplant"]


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        ("Seen.", "ALERTS: Falls risk. MRSA. Cefazolin - hives.", ["Cefazolin"]),
        ("Seen.", "Allergies\npenicillin - Inactive", []),
        ("The fentanyl was removed.", "ALLERGIES: fentanyl", ["fentanyl"]),
    ],
)
def test_allergies_in_templates(earlier, later, expected):
    assert [each.label for each in summary_of(("2024-01-05", earlier), later).allergies] == expected


def test_a_class_is_one_allergy_under_two_names():
    assert len(summary_of("Allergies\n• Sulfa (Sulfonamide Antibiotics) Rash").allergies) == 1


@pytest.mark.parametrize(
    ("text", "due"),
    [
        ("PLAN: Denosumab is due in May.", ["Denosumab"]),
        ("PLAN: Stop ramipril due to cough.", []),
        ("PLAN: Retinal screening for HCQ is due.", ["Retinal screening"]),
        ("MEDICATIONS: senna\n\nStill to do:\n- Echocardiogram", ["Echocardiogram"]),
    ],
)
def test_what_is_due(text, due):
    assert [each.label for each in summary_of(text).due] == due


def test_each_change_of_code_status_and_a_death_are_told():
    notes = ("2023-01-05", "Full code."), ("2023-06-05", "She is now DNR."), ("2023-07-05", "DNR.")
    summary = summary_of(*notes, ("2024-01-05", "Comfort care only."), "She died on 3/12/2024.")
    assert marks(summary) == ["Code status: DNR", "Code status: Comfort care", "Died"]


def test_a_stay_with_a_sensitive_diagnosis_keeps_its_row_and_loses_its_name():
    text = "DISCHARGE SUMMARY\nAdmitted: 3/1/2024\nDischarged: 3/13/2024\nDIAGNOSES:\n1. Schizophrenia"
    assert marks(summary_of(text)) == ["Admitted", "In hospital", "Discharged"]
