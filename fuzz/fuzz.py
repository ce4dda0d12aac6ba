"""Fuzzes the grammar or the readers with atheris, which is not among the requirements.

pip install atheris
python fuzz/fuzz.py TARGET -max_total_time=600

The targets are grammar, messages (HL7 v2), documents (C-CDA, RTF and HTML), cells (Excel's number formats,
and dates), readers (whole imports, which are slow) and fhir (whole imports of R5 that stays valid JSON).

Any error but a ChronotaleError is a fault. The input that shows it is saved in the current folder.
"""

import json
import random
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from uuid import uuid4

import atheris

with atheris.instrument_imports(include=["chronotale"], enable_loader_override=False):
    from chronotale import ChronotaleError, tag
    from chronotale.core.dates import read_date
    from chronotale.core.tagging import Tagger  # noqa: F401 (so that it is instrumented)
    from chronotale.db.store import Store
    from chronotale.pipelines.formats import Format, read_corpus, write_documents
    from chronotale.pipelines.importing import ImportOptions, import_paths
    from chronotale.pipelines.sources.documents import UnreadableError, attachment_text
    from chronotale.pipelines.sources.documents.cda.header import document_records
    from chronotale.pipelines.sources.documents.cda.narrative import parse_cda
    from chronotale.pipelines.sources.documents.hl7.messages import messages_in
    from chronotale.pipelines.sources.documents.hl7.records import message_records
    from chronotale.pipelines.sources.workbooks import shown

CASES = Path(__file__).parents[1] / "tests/core/times/cases.jsonl"
IMPORTS = Path(__file__).parents[1] / "tests/pipelines/importing/cases"
R5 = Path(__file__).with_name("r5.ndjson")
ODD_VALUES = [None, True, 0, -1.5, 1e300, 10**30, "", "\0", "\ud800", "9999-12-31", "0001", [], {}]
SCRATCH = Path(tempfile.mkdtemp(prefix="chronotale-fuzz-"))
STORE = Store.open(SCRATCH / "fuzz.db", create=True)
SAMPLES = {
    "events.csv": "Patient ID;Date;Code;Value;DOB\n1;25.03.2024 8:00 pm;E11.9;7,5;4 Mar 1950\n",
    "patients.csv": "subject_id,gender,anchor_age,anchor_year,dod\n1,F,60,2150,2151-01-01\n",
    "notes.jsonl": '{"id": "n", "patient_id": 1, "text": "Seen.", "note_time": "2024-03-13"}\n',
    "fhir.json": '{"resourceType": "Observation", "subject": {"reference": "Patient/1"}, "issued": "2020-01",'
    '"code": {"coding": [{"system": "http://loinc.org", "code": "1-8"}]}, "valueQuantity": {"value": 1}}',
    R5.name: R5.read_text("utf-8"),
}


def grammar(data):
    text = data[1:].decode(errors="replace")
    written = [None, "2024-03-13T09:30", "0001-01-01", "9999-12-31"][data[0] % 4 if data else 0]
    for time in tag(text, written, admitted=written, born=written, rules_only=True).times:
        assert text[time.start : time.end] == time.text
        assert not (time.earliest and time.latest) or time.earliest < time.latest


def messages(data):
    for message in messages_in(data.decode(errors="replace").splitlines(keepends=True)):
        list(message_records(message, {}, Counter()))


def documents(data):
    with suppress(UnreadableError):
        attachment_text(data, "text/html").encode()
    with suppress(UnreadableError):
        list(document_records(parse_cda(data), "name"))


def cells(data):
    text = data.decode(errors="replace")
    for value in (0, 4521, -0.072, 1e300, datetime(2024, 3, 1)):
        shown(value, text)
    with suppress(ValueError):
        read_date(text)


def readers(data):
    """The first byte chooses the file's name."""
    name = list(SAMPLES)[data[0] % len(SAMPLES) if data else 0]
    (file := SCRATCH / name).write_bytes(data[1:])
    with suppress(ChronotaleError):
        if name.startswith("note."):
            list(read_corpus(file))
        else:
            import_paths(STORE, [file], rejects=SCRATCH / "rejected.csv")
    (SCRATCH / "rejected.csv").unlink(missing_ok=True)


def fhir(data):
    """Each input has a source of its own, or it would be refused as another patient with a stored id."""
    (file := SCRATCH / R5.name).write_bytes(data)
    with suppress(ChronotaleError):
        import_paths(STORE, [file], ImportOptions(source=uuid4().hex), SCRATCH / "rejected.csv")
    (SCRATCH / "rejected.csv").unlink(missing_ok=True)


def places(node):
    """Each object or array within a JSON value, with each of its keys."""
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else []:
        yield node, key
        yield from places(node[key])


def reshaped(data, max_size, seed):
    """Drops, wraps or swaps a few elements, since changed bytes are seldom JSON."""
    pick = random.Random(seed)
    resources = [json.loads(line) for line in (data or R5.read_bytes()).splitlines()]
    found = [place for each in resources for place in places(each)]
    for holder, key in pick.sample(found, min(len(found), pick.randint(1, 8))):
        other, its_key = pick.choice(found)
        value = pick.choice([pick.choice(ODD_VALUES), [holder[key]], other[its_key]])
        holder[key] = json.loads(json.dumps(value))
    if isinstance((place := pick.choice(found))[0], dict):
        del place[0][place[1]]
    changed = "".join(json.dumps(each) + "\n" for each in resources).encode()
    return changed if len(changed) <= max_size else data


def inputs(*patterns):
    return sorted(file for pattern in patterns for file in IMPORTS.glob(pattern))


def seeds(target):
    if target is fhir:
        return [R5.read_bytes()]
    if target is cells:
        return [b'0.0%;[Red]"low"', b"000-00-0000", b"mmm\\-yy", b"25.03.2024 8:00 pm", b"March 4th, 1950"]
    if target in (messages, documents):
        suffixes = ["hl7"] if target is messages else ["xml", "rtf", "html"]
        return [file.read_bytes() for file in inputs(*(f"*/*.{suffix}" for suffix in suffixes))]
    if target is grammar:
        return [b"\1" + json.loads(line)["text"].encode() for line in CASES.read_text("utf-8").splitlines()]
    for to, name in ((Format.TIMEML, "note.tml"), (Format.I2B2, "note.xml")):
        write_documents(list(read_corpus(CASES))[:1], to, SCRATCH / to)
        SAMPLES[name] = next((SCRATCH / to).iterdir()).read_text("utf-8")
    cases = {
        f"{file.parent.name}{file.suffix}": file.read_bytes()
        for file in inputs("table*/*.csv", "note*/*.hl7", "note*/*.xml")
    }
    SAMPLES.update(cases)
    return [
        bytes([number]) + (each if isinstance(each, bytes) else each.encode())
        for number, each in enumerate(SAMPLES.values())
    ]


if __name__ == "__main__":
    chosen = {each.__name__: each for each in (grammar, messages, documents, cells, readers, fhir)}[
        sys.argv[1]
    ]
    (corpus := SCRATCH / "corpus").mkdir()
    for number, seed in enumerate(seeds(chosen)):
        (corpus / str(number)).write_bytes(seed)
    options = {"custom_mutator": reshaped} if chosen is fhir else {}
    atheris.Setup([sys.argv[0], str(corpus), *sys.argv[2:]], chosen, **options)
    atheris.Fuzz()
