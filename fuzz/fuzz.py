"""Fuzzes the grammar or the readers with atheris, which is not among the requirements.

pip install atheris
python fuzz/fuzz.py grammar -max_total_time=600
python fuzz/fuzz.py readers -max_total_time=600

Any error but a ChronotaleError is a fault. The input that shows it is saved in the current folder.
"""

import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["chronotale"], enable_loader_override=False):
    from chronotale import ChronotaleError, tag
    from chronotale.core.tagging import Tagger  # noqa: F401 (so that it is instrumented)
    from chronotale.db.store import Store
    from chronotale.pipelines.formats import Format, read_corpus, write_documents
    from chronotale.pipelines.importing import import_paths

CASES = Path(__file__).parents[1] / "tests/core/times/cases.jsonl"
SCRATCH = Path(tempfile.mkdtemp(prefix="chronotale-fuzz-"))
STORE = Store.open(SCRATCH / "fuzz.db", create=True)
SAMPLES = {
    "events.csv": "Patient ID;Date;Code;Value;DOB\n1;25.03.2024 8:00 pm;E11.9;7,5;4 Mar 1950\n",
    "patients.csv": "subject_id,gender,anchor_age,anchor_year,dod\n1,F,60,2150,2151-01-01\n",
    "notes.jsonl": '{"id": "n", "patient_id": 1, "text": "Seen.", "note_time": "2024-03-13"}\n',
    "fhir.json": '{"resourceType": "Observation", "subject": {"reference": "Patient/1"}, "issued": "2020-01",'
    '"code": {"coding": [{"system": "http://loinc.org", "code": "1-8"}]}, "valueQuantity": {"value": 1}}',
}


def grammar(data):
    text = data[1:].decode(errors="replace")
    written = [None, "2024-03-13T09:30", "0001-01-01", "9999-12-31"][data[0] % 4 if data else 0]
    for time in tag(text, written, admitted=written, born=written, rules_only=True).times:
        assert text[time.start : time.end] == time.text
        assert not (time.earliest and time.latest) or time.earliest < time.latest


def readers(data):
    """The first byte chooses the file's name."""
    name = list(SAMPLES)[data[0] % len(SAMPLES) if data else 0]
    (file := SCRATCH / name).write_bytes(data[1:])
    with suppress(ChronotaleError):
        if name.endswith((".xml", ".tml")):
            list(read_corpus(file))
        else:
            import_paths(STORE, [file], rejects=SCRATCH / "rejected.csv")
    (SCRATCH / "rejected.csv").unlink(missing_ok=True)


def seeds(target):
    if target is grammar:
        return [b"\1" + json.loads(line)["text"].encode() for line in CASES.read_text("utf-8").splitlines()]
    for to, name in ((Format.TIMEML, "note.tml"), (Format.I2B2, "note.xml")):
        write_documents(list(read_corpus(CASES))[:1], to, SCRATCH / to)
        SAMPLES[name] = next((SCRATCH / to).iterdir()).read_text("utf-8")
    return [bytes([number]) + sample.encode() for number, sample in enumerate(SAMPLES.values())]


if __name__ == "__main__":
    chosen = {"grammar": grammar, "readers": readers}[sys.argv[1]]
    (corpus := SCRATCH / "corpus").mkdir()
    for number, seed in enumerate(seeds(chosen)):
        (corpus / str(number)).write_bytes(seed)
    atheris.Setup([sys.argv[0], str(corpus), *sys.argv[2:]], chosen)
    atheris.Fuzz()
