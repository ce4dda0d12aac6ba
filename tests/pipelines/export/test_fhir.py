import json
import re
from collections import Counter
from datetime import datetime
from xml.etree import ElementTree

import pytest
from fhir.resources.R4B.bundle import Bundle as R4BBundle
from fhirclient.models.bundle import Bundle as R4Bundle

from chronotale.core.intervals import Interval, Moment
from chronotale.core.records import Assertion, Code, CodedEvent, DrugStatus, EventKind, Patient
from chronotale.core.timeline import Item, Timing
from chronotale.db.loading import load_records
from chronotale.db.patients import all_patients, find_patient, history
from chronotale.db.store import Store
from chronotale.pipelines.export.fhir import bundle
from chronotale.pipelines.export.fhir_values import coding, when
from chronotale.pipelines.importing import ImportOptions, import_paths
from chronotale.pipelines.notes.timeline import patient_timeline

pytestmark = pytest.mark.slow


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
    every_claim = [
        Item(kind, "x\f<", assertion, timing, datetime(2020, 1, 1), datetime(2020, 1, 3, 9))
        for kind in EventKind
        for assertion in Assertion
        for timing in Timing
    ]
    bundles = [bundle_of(ward, person) for person in all_patients(ward)]
    for made in [*bundles, bundle("a b", Patient(id="é"), every_claim)]:
        text = json.dumps(made)
        R4Bundle(json.loads(text))
        R4BBundle.model_validate_json(text)  # which also checks the forms of ids, codes and times
        addresses = [entry["fullUrl"] for entry in made["entry"]]
        assert len(set(addresses)) == len(addresses)
        assert set(re.findall(r'"reference": "(.*?)"', text)) <= set(addresses)
        for entry in made["entry"][1:]:
            ElementTree.fromstring(entry["resource"]["text"]["div"])


def loaded_back(store, person, folder):
    """Without what was read from notes, which comes back as unconfirmed."""
    items = [item for item in patient_timeline(store, person).items if item.coded or item.stay]
    (folder / "out.json").write_text(json.dumps(bundle(person.source, person.patient, items)))
    with Store.open(folder / f"{person.key}.db", create=True) as again:
        for _ in range(2):
            (report,) = import_paths(again, [folder / "out.json"], ImportOptions(source=person.source))
        assert (report.rejected.total(), report.stored.total()) == (0, 0)
        return history(again, find_patient(again, person.patient.id))


def facts(record):
    return record.patient, record.encounters, Counter(record.events)


def test_an_export_loads_back_the_same(ward, tmp_path):
    for person in all_patients(ward):
        assert facts(loaded_back(ward, person, tmp_path)) == facts(history(ward, person))


def test_every_claim_of_every_kind_loads_back_the_same(tmp_path):
    times = [(None, None), ("2020", None), ("2020-03-29T02:30", "2020-04"), (None, "2021-01-02")]
    events = [
        CodedEvent(
            patient_id="a/b",
            kind=kind,
            code=Code("site 2", f"{kind} {number}", "A <b>"),
            time=time and Moment.parse(time),
            known=datetime(2021, 2, 3, 4, 5, 6) if number else None if not time else Moment.parse(time).known,
            end=end and Moment.parse(end),
            assertion=assertion,
            status=[*DrugStatus][number * 2 - 1] if kind is EventKind.MEDICATION and number else None,
            value=1.5 if number == 1 else None,
            text="words" if number else None,
            reason="cough" if number == 2 else None,
            encounter_id="elsewhere" if number == 3 else None,
        )
        for kind in EventKind
        for assertion in Assertion
        for number, (time, end) in enumerate(times)
    ]
    with Store.open(tmp_path / "first.db", create=True) as store:
        load_records(
            store, "ward", [Patient(id="a/b", mrn="0042", born=Moment.parse("2020-01-02T03:04")), *events]
        )
        [person] = all_patients(store)
        assert facts(loaded_back(store, person, tmp_path)) == facts(history(store, person))


def test_a_result_says_when_it_became_known(named):
    assert named("Base excess")["issued"].startswith("2024-03-02T10:30:00")


def test_a_billing_code_has_no_onset(named):
    condition = named("Septicemia")
    assert condition["recordedDate"] == "2024-03-05"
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
