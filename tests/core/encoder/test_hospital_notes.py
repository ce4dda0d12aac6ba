"""The shipped encoder on notes as hospital systems print them. The cases are model-labelled."""

import pytest

from chronotale.core.encoder import Encoder
from chronotale.core.times import Settings, parse


@pytest.fixture(scope="module")
def found():
    encoder = Encoder.load(device="cpu")

    def events(text, *kinds):
        [reading] = encoder.read([parse(text, Settings())])
        return [text[slice(*event.span)] for event in reading.events if event.kind in kinds]

    return events


@pytest.mark.parametrize(
    "text",
    [
        "Insurance: Aetna. Afebrile.",
        "Payer: Meritain Health   Policy 88213",
        "Electronically signed by Odalric Venn, PA-C",
        "Harlow Ridge Medical Group\n88 Foundry Lane, Zanesville, OH 43701",
        "Sodium Chloride 0.9% Flush 10 mL Solution IV every shift",
        "She drinks lemonade and has taken up curling.",
        "Integumentary: Negative.",
        "Alert, well nourished and comfortable.",
        "Prescriptions go to Albertsons on Route 9.",
    ],
)
def test_no_drug_problem_or_procedure(found, text):
    assert found(text, "medication", "problem", "procedure") == []


@pytest.mark.parametrize(
    ("text", "problems"),
    [
        ("Non-small cell carcinoma of the left upper lobe", ["Non-small cell carcinoma"]),
        ("He has non-ischemic cardiomyopathy.", ["non-ischemic cardiomyopathy"]),
        ("Followed for central diabetes insipidus.", ["central diabetes insipidus"]),
        ("Known pulmonary hypertension and type 1 diabetes.", ["pulmonary hypertension", "type 1 diabetes"]),
        ("PMH: HFpEF, OSA, GERD, BPH", ["HFpEF", "OSA", "GERD", "BPH"]),
        ("Problem List\nasthma\ngout\nsarcoidosis", ["asthma", "gout", "sarcoidosis"]),
        ("[x] cough  [ ] fever", ["cough", "fever"]),
    ],
)
def test_a_problem_has_its_whole_name(found, text, problems):
    assert found(text, "problem") == problems


@pytest.mark.parametrize(
    ("text", "drugs"),
    [
        ("• hydrOXYzine (ATARAX) 25 MG tablet  Take 1 tablet by mouth nightly.", ["hydrOXYzine", "ATARAX"]),
        ("Home meds: Trintellix, Uloric, Ranexa and Xifaxan.", ["Trintellix", "Uloric", "Ranexa", "Xifaxan"]),
        ("Nuplazid | 34 mg | Oral | Daily", ["Nuplazid"]),
    ],
)
def test_a_drug_is_found_by_any_name(found, text, drugs):
    assert found(text, "medication") == drugs
