"""How long a summary takes after one correction, against building it afresh, for 50,000 events and 300 notes.

python -m benchmarks.summary_speed [DATABASE]
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.app_speed import heavy
from chronotale.core.corrections import Correction, Field
from chronotale.core.times import Settings
from chronotale.db.corrections import add_correction
from chronotale.db.loading import load_records
from chronotale.db.patients import find_patient
from chronotale.db.store import Store
from chronotale.pipelines.notes.extract import extract
from chronotale.pipelines.notes.timeline import OpenRecord


def seconds(record, store):
    notes = record.notes(store)
    items = record.items(notes)
    start = time.perf_counter()
    record.summary(notes, items, ())
    return time.perf_counter() - start


def main(database):
    with Store.open(database, create=True) as store:
        load_records(store, "heavy", heavy("a", 50_000, 300))
        extract(store, Settings())
        patient = find_patient(store, "a")
        seconds(OpenRecord(store, patient), store)  # loads the vocabulary
        record = OpenRecord(store, patient)
        afresh, updates = seconds(record, store), []
        for note in record.notes(store)[::60]:
            event = note.tagging.events[0]
            change = Correction(
                event.span, Field.ASSERTION, event.assertion, "present" if event.negated else "negated"
            )
            add_correction(store, note.stored.key, change, seen=note.revision)
            updates.append(seconds(record, store))
    update = median(updates)
    print(f"afresh {afresh:.2f} s, after a correction {update:.3f} s: {afresh / update:.0f} times as fast")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else f"{scratch}/heavy.db"))
