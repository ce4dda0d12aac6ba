"""Short ways to write FHIR resources."""

import base64
import json

LOINC, SNOMED = "http://loinc.org", "http://snomed.info/sct"


def coded(code, display=None, system=SNOMED):
    return {"coding": [{"system": system, "code": code, "display": display}]}


def to(address):
    return {"reference": address}


def resource(kind, id="r", of="p", changed=None, version=None, **fields):
    meta = {"lastUpdated": changed and f"{changed}T12:00:00Z", "versionId": version}
    whose = {} if kind == "Patient" else {"subject": to(f"Patient/{of}")}
    return {"resourceType": kind, "id": id, "meta": {k: v for k, v in meta.items() if v}, **whose, **fields}


def patient(id="p", name="Ada Example", born="1950-01-02", gender="female", **fields):
    return resource("Patient", id, name=[{"text": name}], birthDate=born, gender=gender, **fields)


def sodium(value, id="o", time="2024-01-01", **fields):
    fields = {"code": coded("2951-2", "Sodium", LOINC), "valueQuantity": {"value": value}} | fields
    return resource("Observation", id, effectiveDateTime=time, **fields)


def condition(name, id="c", **fields):
    return resource("Condition", id, **{"code": {"text": name}, "recordedDate": "2024-01-01"} | fields)


def document(text, id="d", **fields):
    content = [
        {"attachment": {"contentType": "text/plain", "data": base64.b64encode(text.encode()).decode()}}
    ]
    return resource("DocumentReference", id, content=content, **{"date": "2024-01-01T09:00:00Z"} | fields)


def deletion(address, changed=None):
    entry = {"request": {"method": "DELETE", "url": address}}
    if changed:
        entry["response"] = {"lastModified": f"{changed}T12:00:00Z"}
    return {"resourceType": "Bundle", "type": "history", "entry": [entry]}


def ndjson(*resources):
    return "".join(json.dumps(each) + "\n" for each in resources)
