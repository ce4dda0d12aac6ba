"""Offers one correction for every similar phrase. Only those that were previewed and ticked are written."""

import re
from collections import defaultdict
from contextlib import suppress

from chronotale.app import wording
from chronotale.app.browser import Answers, Request
from chronotale.app.notes.commands import NoteOf, writing
from chronotale.app.notes.data import change_in_words
from chronotale.app.viewing import record_search
from chronotale.core.access import Role
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Span
from chronotale.db.corrections import StaleCorrectionError, add_correction
from chronotale.db.store import Store
from chronotale.pipelines.notes.similar_phrases import (
    NOTES_AT_ONCE,
    correction_at,
    notes_to_search,
    similar_phrases,
)

_CONTEXT = 45  # characters on each side


def similar_answers(note_of: NoteOf) -> Answers:
    def preview(store: Store, request: Request) -> object:
        store.require(Role.ANNOTATOR)
        note = note_of(store, request["note"])
        change = correction_at(note, Span(*request["span"]))
        keys = notes_to_search(store, note, change, request["after"])
        others = [key for key in keys if key != note.stored.key]
        found = list(
            similar_phrases(store, note, change, others if request["after"] else [note.stored.key, *others])
        )
        patients = sorted({other.stored.patient_key for other, _ in found})
        record_search(store, "for similar phrases", (note.stored.key, change), patients)
        return {
            "change": change_in_words(note.stored.note.text, change),
            "further": keys[-1] if len(keys) == NOTES_AT_ONCE else None,
            "phrases": [
                {
                    "at": {"note": other.stored.key, "seen": other.revision, "span": each.span},
                    "name": wording.note_name(other.stored.note),
                    "words": _in_context(other.stored.note.text, each.span),
                }
                for other, changes in found
                for each in changes
            ],
        }

    def correct(store: Store, request: Request) -> str:
        ticked, done = defaultdict(set), 0
        for each in request["phrases"]:
            ticked[each["note"], each["seen"]].add(Span(*each["span"]))
        seen = dict(ticked.keys())
        with writing(store, request, note_of) as (note, _):
            change = correction_at(note, Span(*request["span"]))
            if change_in_words(note.stored.note.text, change) != request["change"]:
                raise ChronotaleError("The correction has changed since the preview.")
            for other, changes in similar_phrases(store, note, change, list(seen)):
                key = other.stored.key
                chosen = [each for each in changes if each.span in ticked[key, seen[key]]]
                with suppress(StaleCorrectionError):
                    add_correction(store, key, *chosen, seen=seen[key], layer=note.layer)
                    done += len(chosen)
        left = len(request["phrases"]) - done
        return (
            f"Corrected {wording.counted(done, 'phrase')}."
            + f" Left {left:,} that changed meanwhile." * bool(left)
        )

    return {"similar phrases": preview, "correct similar phrases": correct}


def _in_context(text: str, span: Span) -> list[str]:
    start, end = max(0, span.start - _CONTEXT), span.end + _CONTEXT
    before, after = text[start : span.start], text[span.end : end]
    before = re.sub(r"^\S*", "…", before, count=1) if start else before
    after = re.sub(r"\S*\Z", "…", after, count=1) if end < len(text) else after
    return [before, text[span.start : span.end], after]
