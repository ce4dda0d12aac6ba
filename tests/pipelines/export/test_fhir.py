import json
import re
from datetime import datetime
from xml.etree import ElementTree

import pytest

from chronotale.core.intervals import Interval
from chronotale.core.records import Assertion, Code, EventKind, Patient
from chronotale.core.timeline import Item, Timing
from chronotale.db.patients import all_patients, find_patient
from chronotale.pipelines.export.fhir import bundle
from chronotale.pipelines.export.fhir_values import coding, when
from chronotale.pipelines.notes.timeline import patient_timeline


def bundle_of(store, person):
    return bundle(person.source, person.patient, patient_timeline(store, person).items)


@pytest.fixture(scope="module")
def named(ward):
    """The resource whose narrative begins with these words."""
    resources = [entry["resource"] for entry in bundle_of(ward, find_patient(ward, "7"))["entry"][1:]]
    return lambda words: next(r for r in resources if f"<p>{words.lower()}" in r["text"]["div"].lower())


def status(concept):
    return concept["coding"][0]["code"]


def test_bundles_are_valid_and_refer_only_to_themselves(ward):
    models = pytest.importorskip("fhir.resources.R4B.bundle")
    every_claim = [
        Item(kind, "x\f<", assertion, timing, datetime(2020, 1, 1), datetime(2020, 1, 3, 9))
        for kind in EventKind
        for assertion in Assertion
        for timing in Timing
    ]
    bundles = [bundle_of(ward, person) for person in all_patients(ward)]
    for made in [*bundles, bundle("a b", Patient(id="é"), every_claim)]:
        text = json.dumps(made)
        models.Bundle.model_validate_json(text)
        addresses = [entry["fullUrl"] for entry in made["entry"]]
        assert len(set(addresses)) == len(addresses)
        assert set(re.findall(r'"reference": "(.*?)"', text)) <= set(addresses)
        for entry in made["entry"][1:]:
            ElementTree.fromstring(entry["resource"]["text"]["div"])


def test_a_billing_code_has_no_onset(named):
    condition = named("Septicemia")
    assert condition["recordedDate"] == "2024-03-01"
    assert not any(key.startswith("onset") for key in condition)
    assert condition["code"]["coding"][0]["code"] == "038.9"


def test_what_did_not_happen_to_the_patient_is_no_plain_fact(named):
    assert status(named("Hypertension")["verificationStatus"]) == "refuted"
    assert status(named("fever")["verificationStatus"]) == "refuted"
    assert named("gout")["resourceType"] == "Basic"
    assert named("Penicillin")["resourceType"] == "AllergyIntolerance"


def test_what_a_model_read_is_unconfirmed():
    item = Item(EventKind.PROBLEM, "gout", Assertion.PRESENT, Timing.UNPLACED, sensitive=True)
    condition = bundle("ward", Patient(id="1"), [item])["entry"][1]["resource"]
    assert status(condition["verificationStatus"]) == "unconfirmed"
    assert condition["meta"]["security"][0]["code"] == "R"


def test_times_keep_their_precision_and_results_their_range(named):
    assert named("Appendectomy")["performedDateTime"] == "2011"
    assert named("Vancomycin")["effectivePeriod"]["end"] == "2024-03-04"
    result = named("Base excess")
    assert re.fullmatch(r"2024-03-02T08:00:00[+-]\d\d:\d\d", result["effectiveDateTime"])
    assert result["referenceRange"][0]["high"] == {"value": 0.0, "unit": "mmol/L"}


def test_a_bound_or_a_disputed_date_is_no_date():
    week = Item(
        EventKind.TEST, "CT", Assertion.PRESENT, Timing.AT, datetime(2024, 3, 4), datetime(2024, 3, 11)
    )
    assert when(week, "at") == {"atPeriod": {"start": "2024-03-04", "end": "2024-03-10"}}
    assert when(week._replace(timing=Timing.BOUNDED), "at") == {"atPeriod": None}
    assert when(week._replace(conflict=(Interval(week.earliest, week.latest),)), "at") == {"atPeriod": None}


@pytest.mark.parametrize(
    ("system", "code", "written"),
    [
        ("ICD9CM", "E8859", "E885.9"),
        ("ICD9CM", "V30", "V30"),
        ("ICD9PROC", "4701", "47.01"),
        ("ICD10PCS", "0DTJ4ZZ", "0DTJ4ZZ"),
    ],
)
def test_icd_codes_get_their_dot_back(system, code, written):
    assert coding(Code(system, code, ""))["code"] == written
