import pytest

from chronotale.core.concepts.codes import concept_of_code
from chronotale.core.concepts.lookup import concepts_named
from chronotale.core.records import Code


@pytest.mark.parametrize(
    ("system", "code", "description", "name"),
    [
        ("ICD10CM", "I10", "", "HTN"),
        ("ICD10CM", "E119", "Type 2 diabetes mellitus without complications", "T2DM"),
        ("ICD9CM", "42731", "Atrial fibrillation", "afib"),
        ("ICD9CM", "2724", "Other and unspecified hyperlipidemia", "hyperlipidemia"),
        ("ICD10CM", "Z853", "Personal history of malignant neoplasm of breast", "breast cancer"),
        ("SNOMED", "1", "Myocardial infarction (disorder)", "heart attack"),
        ("RXNORM", "855332", "", "Coumadin"),
        ("RXNORM", "1", "amLODIPine 5 MG Oral Tablet", "Norvasc"),
        ("NDC", "1", "Sulfameth/Trimethoprim DS", "Bactrim"),
    ],
)
def test_a_code_has_the_concept_of_its_name(system, code, description, name):
    (named,) = concepts_named(name)
    assert concept_of_code(Code(system, code, description), named.domain) == named


@pytest.mark.parametrize(
    ("system", "code", "description", "name"),
    [
        ("ICD9CM", "25012", "Diabetes with ketoacidosis, type II or unspecified type, uncontrolled", "T2DM"),
        ("ICD10CM", "L03113", "Cellulitis of right upper limb", "cellulitis"),
        ("SNOMED", "1", "Viral sinusitis (disorder)", "sinusitis"),
    ],
)
def test_a_narrower_code_stands_under_its_name(system, code, description, name):
    (named,) = concepts_named(name)
    assert named.covers(concept_of_code(Code(system, code, description), named.domain))
