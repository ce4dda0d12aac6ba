import base64
import json
from datetime import datetime

import pytest

from chronotale.core.errors import ChronotaleError
from chronotale.core.records import Assertion, DrugStatus
from chronotale.db.notes import patient_notes
from chronotale.db.patients import all_patients

PATIENT = {"resourceType": "Patient", "id": "p", "name": [{"given": ["Ada"], "family": "Example"}]}


def concept(system, code, display=None):
    return {"coding": [{"system": system, "code": code, "display": display}]}


def resource(kind, **fields):
    return {"resourceType": kind, "id": "r", "subject": {"reference": "Patient/p"}, **fields}


def condition(**fields):
    return resource("Condition", code=concept("http://hl7.org/fhir/sid/icd-10-cm", "I10"), **fields)


def bundle(*resources):
    entries = [{"fullUrl": f"urn:uuid:{each['id']}-url", "resource": each} for each in (PATIENT, *resources)]
    return {"anything.txt": {"resourceType": "Bundle", "entry": entries}}


def lines(*resources):
    return "".join(json.dumps(each) + "\n" for each in resources)


def attachment(text, kind="text/plain"):
    return {"contentType": kind, "data": base64.b64encode(text.encode()).decode()}


def order(address, kind="MedicationRequest", **fields):
    return resource(kind, medicationReference={"reference": address}, authoredOn="2020-01-01", **fields)


DRUG = {
    "resourceType": "Medication",
    "id": "m",
    "code": concept("http://www.nlm.nih.gov/research/umls/rxnorm", "6809"),
}


def test_times_keep_their_precision(load_into_each):
    load_into_each(bundle(condition(onsetDateTime="2017"), condition(onsetDateTime="2017-06")))
    year, month = load_into_each.events
    assert (str(year.time), year.known) == ("2017", datetime(2017, 12, 31, 23, 59, 59))
    assert (str(month.time), month.code.description) == ("2017-06", "Essential (primary) hypertension")
    assert load_into_each.histories[0].patient.name == "Ada Example"


@pytest.mark.parametrize(
    "files",
    [
        bundle(order("urn:uuid:m-url", status="on-hold"), DRUG),
        bundle(order("#m", status="on-hold", contained=[DRUG])),
        {"a.ndjson": lines(PATIENT, order("Medication/m", status="on-hold")), "b.ndjson": lines(DRUG)},
    ],
)
def test_a_drug_by_reference(load, files):
    load(files)
    (event,) = load.events
    assert (event.code.system, event.code.code, event.status) == ("RXNORM", "6809", DrugStatus.HELD)


@pytest.mark.parametrize("kind", ["MedicationAdministration", "MedicationDispense", "MedicationStatement"])
def test_a_drug_is_not_taken_for_ongoing_unless_its_source_says_so(load, kind):
    load(bundle(order("Medication/m", kind, status="unknown"), DRUG))
    assert [event.status for event in load.events] == [DrugStatus.UNKNOWN]


def test_what_is_refuted_or_entered_in_error_is_never_present(load):
    load(bundle(condition(onsetDateTime="2017")))
    wrong, refuted = (concept("status", code) for code in ("entered-in-error", "refuted"))
    load(
        bundle(
            condition(onsetDateTime="2017", verificationStatus=wrong),
            condition(id="s", onsetDateTime="2018", verificationStatus=refuted),
        )
    )
    assert [(str(event.time), event.assertion) for event in load.events] == [("2018", Assertion.NEGATED)]


def test_components_ranges_and_comparators(load):
    parts = [
        {"code": concept("http://loinc.org", "8480-6"), "valueQuantity": {"value": 120, "unit": "mm[Hg]"}},
        {"code": concept("http://loinc.org", "1-8"), "valueQuantity": {"value": 5, "comparator": "<"}},
    ]
    parts[0]["referenceRange"] = [{"high": {"value": 140}}]
    load(bundle(resource("Observation", effectiveDateTime="2020-01-01T08:00:00+01:00", component=parts)))
    assert [(e.value, e.high, e.text) for e in load.events] == [(120, 140, None), (None, None, "<5")]


def test_notes_come_once_and_never_from_a_url(load):
    def document(name, content):
        return resource("DocumentReference", id=name, content=[{"attachment": content}])

    report = load(
        bundle(
            document("a", attachment("Seen today.")),
            resource("DiagnosticReport", id="b", presentedForm=[attachment("Seen today.")]),
            document("c", {"url": "https://example.invalid/n"}),
            document("d", attachment("<p>a &lt; b", "text/html")),
        )
    )
    stored = patient_notes(load.store, all_patients(load.store)[0].key)
    assert sorted(each.note.text for each in stored) == ["Seen today.", "a < b"]
    assert "nothing is fetched" in report.first_reject.reason


def test_a_bad_line_or_shape_costs_only_its_own_row(load):
    report = load({"x.ndjson": lines(PATIENT, condition(), resource("Condition", code=7)) + '{"resourceTy\n'})
    assert (len(load.events), report.rejected.total()) == (1, 2)


def test_deep_nesting_is_refused(load):
    with pytest.raises(ChronotaleError, match="nested deeper"):
        load({"x.json": '{"resourceType": "Bundle", "entry": ' + "[" * 50_000 + "]" * 50_000 + "}"})


def test_a_later_export_withdraws_a_note_and_a_stay(load):
    stay = resource("Encounter", id="e", period={"start": "2020-01-01"})
    note = resource("DocumentReference", id="n", content=[{"attachment": attachment("Wrong patient.")}])
    load(bundle(stay, note))
    load(bundle(*(each | {"status": "entered-in-error"} for each in (stay, note, note | {"id": "new"}))))
    assert (patient_notes(load.store, all_patients(load.store)[0].key), load.histories[0].encounters) == (
        [],
        (),
    )
