"""How many errors 200 corrections remove, on a corpus that the encoder has not seen.

python benchmarks/learning.py GOLD.jsonl [--corrections N] [--encoder FOLDER]

A simulated annotator takes notes from the queue, corrects each to the corpus's labels and signs it off,
until the corrections are spent. The notes that remain are scored before and after `learn`.
"""

import argparse
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from chronotale.core.agreement import corrections_towards, paired
from chronotale.core.corrections import Field
from chronotale.core.records import Note
from chronotale.core.times import Settings
from chronotale.db.corrections import add_correction
from chronotale.db.loading import load_records
from chronotale.db.notes import notes_by_key
from chronotale.db.review import least_sure, sign_off
from chronotale.db.store import Store
from chronotale.pipelines.encoder.learn import learn
from chronotale.pipelines.formats import read_corpus
from chronotale.pipelines.notes.extract import extract
from chronotale.pipelines.notes.layers import tagging_of
from chronotale.pipelines.notes.timeline import tagged_notes


def errors(note, gold):
    """Each pair that differs in its type or kind. Where the corpus gives neither, nothing is an error."""
    times, events = (
        (marks, [mark.span for mark in marks or () if mark.optional or not getattr(mark, label)])
        for marks, label in ((gold.times, "type"), (gold.events, "kind"))
    )
    required = {
        name: tuple(mark for mark in marks or () if not mark.optional)
        for name, (marks, _) in (("times", times), ("events", events))
    }
    right = tagging_of(replace(gold, **required))
    for pair in paired(note.tagging, right):
        marks, free = times if pair.is_time else events
        is_judged = marks is not None and (pair.second or not any(map(pair.span.overlaps, free)))
        if is_judged and pair.kinds[0] != pair.kinds[1]:
            yield pair, right


def annotate(store, key, gold, most):
    """Gives the number of corrections made. A note that is left unfinished is not signed off."""
    (note,) = tagged_notes(store, notes_by_key(store, [key]))
    changes = [
        change
        for pair, right in errors(note, gold[note.stored.note.id])
        for change in corrections_towards(pair, note.tagging, right)
        if change.field.decides in (Field.TIME_TYPE, Field.EVENT_KIND)
    ]
    add_correction(store, key, *changes[:most], seen=0)
    if len(changes) <= most:
        (note,) = tagged_notes(store, notes_by_key(store, [key]))
        sign_off(store, key, note.tagging, seen=note.revision)
    return len(changes[:most])


def tally(store, keys, gold):
    return Counter(
        (
            "times" if pair.is_time else "events",
            "extra" if not pair.second else "mistyped" if pair.first else "missed",
        )
        for note in tagged_notes(store, notes_by_key(store, keys))
        for pair, _ in errors(note, gold[note.stored.note.id])
    )


def main(corpus, corrections, encoder):
    gold = {document.id: document for document in read_corpus(corpus)}
    with tempfile.TemporaryDirectory() as folder, Store.open(Path(folder, "site.db"), create=True) as store:
        notes = (Note(patient_id="1", id=each.id, text=each.text, dates=each.dates) for each in gold.values())
        load_records(store, "site", notes)
        extract(store, Settings(), encoder_folder=encoder)
        queue = [key for key, _ in least_sure(store, len(gold))]
        while corrections and queue:
            corrections -= annotate(store, queue.pop(0), gold, corrections)
        before = tally(store, queue, gold)
        print(learn(store, encoder).as_text())
        extract(store, Settings(), encoder_folder=encoder)
        after = tally(store, queue, gold)
    print(f"\nErrors in the {len(queue)} notes that remain: {before.total()} before, {after.total()} after.")
    for kind in sorted(before | after):
        print(f"{', '.join(kind):<18}{before[kind]:>6}{after[kind]:>6}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--corrections", type=int, default=200)
    parser.add_argument("--encoder", type=Path)
    main(**vars(parser.parse_args()))
