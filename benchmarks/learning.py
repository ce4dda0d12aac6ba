"""Whether 50 corrections help on a corpus whose convention for DATE and DURATION is not ours.

python benchmarks/learning.py GOLD.jsonl

The corrections come from every other document, mistakes first. The rest are scored before and after.
"""

import sys
import tempfile
from pathlib import Path

from chronotale.core.corrections import Correction, Field
from chronotale.core.records import Note
from chronotale.core.times import Settings
from chronotale.db.corrections import add_correction
from chronotale.db.loading import load_records
from chronotale.db.notes import patient_notes
from chronotale.db.patients import all_patients
from chronotale.db.store import Store
from chronotale.pipelines.encoder.learn import learn
from chronotale.pipelines.formats import read_corpus
from chronotale.pipelines.notes.extract import extract
from chronotale.pipelines.notes.timeline import tagged_notes

CORRECTIONS = 50


def judged(store, documents):
    """Each relative phrase that the tagger found, with its note and its gold type."""
    extract(store, Settings())
    for note in tagged_notes(store, patient_notes(store, all_patients(store)[0].key)):
        marks = documents[note.stored.note.id].times if note.stored.note.id in documents else ()
        for mark in (mark for mark in marks if mark.relative and not mark.optional):
            yield from [
                (note, time, mark.type) for time in note.tagging.times if time.span.overlaps(mark.span)
            ][:1]


def main(gold):
    corpus = list(read_corpus(Path(gold)))
    taught, scored = ({document.id: document for document in corpus[half::2]} for half in (0, 1))
    with tempfile.TemporaryDirectory() as folder, Store.open(Path(folder, "site.db"), create=True) as store:
        load_records(
            store, "site", [Note(patient_id="1", id=d.id, text=d.text, dates=d.dates) for d in corpus]
        )
        before = [time.type == right for _, time, right in judged(store, scored)]
        for note, time, right in sorted(judged(store, taught), key=lambda each: each[1].type == each[2])[
            :CORRECTIONS
        ]:
            add_correction(
                store, note.stored.key, Correction(time.span, Field.TIME_TYPE, time.type, right), seen=0
            )
        print(learn(store).as_text())
        after = [time.type == right for _, time, right in judged(store, scored)]
    print(f"Right, of {len(after)} relative phrases in the rest: {sum(before)} before, {sum(after)} after.")


if __name__ == "__main__":
    main(*sys.argv[1:])
