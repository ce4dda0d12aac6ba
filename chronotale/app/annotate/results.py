"""What an admin sees of the annotators' work: agreement, notes to adjudicate, gold and learning."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

import streamlit as st

from chronotale.app import query_params, wording
from chronotale.app.background import Work
from chronotale.app.downloads import download_button
from chronotale.app.jobs_panel import job_button, jobs_panel
from chronotale.app.markup import notice, show, table, tag
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import TimeType
from chronotale.db.layers import BLIND, SHARED_LAYER
from chronotale.db.notes import notes_by_key
from chronotale.db.review import not_gold
from chronotale.db.store import Store
from chronotale.pipelines.export.gold import export_zipped_gold, left_out_in_words
from chronotale.pipelines.formats import read_corpus
from chronotale.pipelines.notes.agreement import agreements
from chronotale.pipelines.notes.layers import import_layer

_LISTED = 10
_OUTCOME = "layer imported"


def results(store: Store, signed: Mapping[int, set[str]]) -> None:
    _agreement(store)
    _to_adjudicate(store, signed)
    _gold(store, sum(SHARED_LAYER in layers for layers in signed.values()))
    _layer_upload(store)


def _agreement(store: Store) -> None:
    show(tag("h2", "Agreement"))
    if not (pairs := agreements(store)):
        about = "It shows once two readers have signed off the same note of a blind batch."
        show(tag("p", about, class_="quiet"))
    for each in pairs:
        readers = [layer.removeprefix(BLIND) for layer in each.layers]
        scores = (
            [name, each.notes, wording.score(of.span_f1), wording.score(of.kappa)]
            for name, of in (("Times", each.times), ("Events", each.events))
        )
        show(table([" and ".join(readers), "Notes", "Span F1", "Kappa"], scores, "small"))
        if confused := (each.times.confusions + each.events.confusions).most_common(_LISTED):
            rows = ([*map(_label, labels), count] for labels, count in confused)
            show(table([*(f"{reader} said" for reader in readers), "Phrases"], rows, "small"))


def _label(said: str | None) -> str:
    return wording.TYPE_NAMES[said] if isinstance(said, TimeType) else wording.words(said or "nothing")


def _to_adjudicate(store: Store, signed: Mapping[int, set[str]]) -> None:
    keys = sorted(
        (key for key in signed if SHARED_LAYER not in signed[key]), key=lambda key: -len(signed[key])
    )
    rows = [
        [
            tag(
                "a",
                wording.note_name(each.note),
                href=query_params.link(page="annotate", note=each.key, view="adjudicate"),
            ),
            len(signed[each.key]),
        ]
        for each in notes_by_key(store, keys[:_LISTED])
    ]
    if rows:
        show(table([f"To adjudicate: {len(keys):,}", "Readings"], rows, "small"))


def _gold(store: Store, count: int) -> None:
    lines = [f"{wording.counted(count, 'note')} signed off.", *left_out_in_words(not_gold(store))]
    show(tag("h2", "Gold and learning"), *(tag("p", line, class_="quiet") for line in lines))
    with st.container(horizontal=True):
        download_button(store, "Export gold", "gold.zip", export_zipped_gold, disabled=not count)
        job_button(store, Work.LEARN)
    jobs_panel(store, [Work.LEARN])


def _layer_upload(store: Store) -> None:
    if outcome := st.session_state.pop(_OUTCOME, None):
        notice(outcome)
    with st.expander("Import annotations as a layer"):
        files = st.file_uploader(
            "JSON Lines, TimeML, i2b2, Anafora or brat, or a zip", accept_multiple_files=True
        )
        name = st.text_input("Layer's name", max_chars=60)
        if st.button("Import the layer", disabled=not files):
            with tempfile.TemporaryDirectory(prefix="chronotale-") as scratch:
                for file in files:
                    (path := Path(scratch, Path(file.name).name)).write_bytes(file.getvalue())
                try:
                    documents = list(read_corpus(path if len(files) == 1 else path.parent, exact=True))
                    said = str(import_layer(store, documents, name))
                except ChronotaleError as error:
                    said = str(error).replace(scratch + os.sep, "").replace(scratch, "The upload")
            st.session_state[_OUTCOME] = said
            st.rerun()
