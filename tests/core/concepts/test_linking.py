"""Names, and what they mean. The cases are model-labelled."""

import pytest

from chronotale.core.concepts.concept import Chronicity, Domain
from chronotale.core.concepts.linking import general_condition
from chronotale.core.concepts.lookup import concept_named, concepts_named
from chronotale.core.errors import ChronotaleError

# Each line is one concept, and no two lines are the same one.
DRUGS = """
levetiracetam | Keppra | KEPPRA 500 mg PO | levetiracetam 500 MG Oral Tablet
lamotrigine | Lamictal
albuterol | ProAir HFA
terbinafine | Lamisil
warfarin | Coumadin | warfarin sodium 5 mg
acetaminophen | paracetamol | Tylenol Extra Strength | APAP
oxycodone-acetaminophen | Percocet 5/325 | acetaminophen / oxycodone
oxycodone | OxyContin | OxyCODONE (Immediate Release)
hydralazine | Apresoline
hydroxyzine | Atarax
metoprolol | Toprol XL | metoprolol tartrate | metoprolol succ ER
amoxicillin-clavulanate | Augmentin | co-amoxiclav
amoxicillin | Amoxil
piperacillin-tazobactam | Zosyn | pip-tazo
vancomycin | vanc | vancomycin 1 g in 250 mL saline
insulin glargine | Lantus SoloStar | glargine
insulin lispro | HumaLOG
levothyroxine | Synthroid | L-thyroxine
prednisone
prednisolone | PrednisoLONE Acetate 1% Ophth. Susp.
potassium chloride | KCl | Klor-Con
lisinopril | Zestril | lisinipril
lisinopril-HCTZ | Zestoretic
fluorouracil | 5-FU
FOLFOX | mFOLFOX6
cholecalciferol | vitamin D3
beta blocker | β-blockers
"""
CONDITIONS = """
hypertension | HTN | high blood pressure | essential hypertension | hypertensive
pulmonary hypertension | pulmonary HTN
hypotension | low blood pressure
heart failure | CHF | congestive heart failure | cardiac failure
atrial fibrillation | AF | A-fib | AFib | atrial fibrillation with RVR
atrial flutter
type 2 diabetes | T2DM | diabetes mellitus, type II
type 1 diabetes | T1DM
chronic kidney disease | CKD | chronic renal failure
end-stage renal disease | ESRD
septic shock
toxic shock syndrome
hypokalaemia | hypokalemia
hyperkalaemia
kidney stones | nephrolithiasis | renal calculi
gallstones | cholelithiasis
pneumonia | PNA | right lower lobe pneumonia
pancreatitis | panceratitis
Parkinson's | Parkinson disease
fever | febrile | fever of 39.2
non-small cell lung cancer | NSCLC | non-small cell carcinoma of the left upper lobe
small cell lung cancer | SCLC
breast cancer | breast CA | carcinoma of the left breast
depression | MDD
ST depression
"""


@pytest.mark.parametrize(
    ("domain", "lines"), [(Domain.DRUG, DRUGS), (Domain.CONDITION, CONDITIONS)], ids=["drugs", "conditions"]
)
def test_names_of_one_thing_meet_and_no_others(domain, lines):
    found = {
        line: {concept_named(name, domain).id for name in line.split(" | ")}
        for line in lines.strip().splitlines()
    }
    assert {line: ids for line, ids in found.items() if len(ids) > 1} == {}
    assert len(set.union(*found.values())) == len(found)


@pytest.mark.parametrize(
    "name", ["Aetna", "spleen swelling", "DD", "b", "", "a" * 5000], ids=lambda name: name[:9]
)
def test_what_is_not_sure_has_no_concept(name):
    assert concepts_named(name) == []


@pytest.mark.parametrize(
    ("broad", "narrow", "covers"),
    [
        ("anticoagulant", "apixaban", True),
        ("anticoagulant", "aspirin", False),
        ("penicillin", "Augmentin", True),
        ("oxaliplatin", "FOLFOX", True),
        ("diabetes", "type 2 diabetes", True),
        ("type 2 diabetes", "diabetes", False),
        ("lung cancer", "NSCLC", True),
        ("pneumonia", "community-acquired pneumonia", True),
        ("hypertension", "pulmonary hypertension", False),
        ("depression", "ST depression", False),
    ],
)
def test_the_general_covers_the_specific(broad, narrow, covers):
    assert concepts_named(broad)[-1].covers(concepts_named(narrow)[-1]) is covers


@pytest.mark.parametrize(
    ("name", "icd10", "chronicity"),
    [
        ("type 2 diabetes", "E11", Chronicity.LASTING),
        ("aortic stenosis", "I35", Chronicity.LASTING),
        ("cholecystitis", "K81", Chronicity.PASSING),
        ("subarachnoid hemorrhage", "I60", Chronicity.PASSING),
        ("hyponatremia", "E87", Chronicity.PASSING),
        ("vertigo", "R42", Chronicity.FINDING),
    ],
)
def test_a_condition_has_its_place_in_icd(name, icd10, chronicity):
    concept = concept_named(name, Domain.CONDITION)
    assert (concept.icd10[:3], concept.chronicity) == (icd10, chronicity)


def test_an_unknown_name_is_a_kind_of_its_last_words():
    assert general_condition("viral sinusitis").name == "sinusitis"
    assert general_condition("postictal cortical depression") is None


def test_an_unknown_name_gets_the_nearest_ones():
    with pytest.raises(ChronotaleError, match=r"Did you mean .*warfarin"):
        concept_named("wharfarine", Domain.DRUG)
