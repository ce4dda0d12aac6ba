"""The annotation queue: what is left to annotate, progress, and agreement between annotators."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import streamlit as st

from chronotale.app import query_params, wording
from chronotale.app.jobs_panel import job_button, jobs_panel
from chronotale.app.markup import notice, progress, show, table, tag
from chronotale.core.access import Role
from chronotale.core.errors import ChronotaleError
from chronotale.db.corrections import SHARED_LAYER
from chronotale.db.notes import notes_by_key
from chronotale.db.review import WorkBatch, all_batches, least_sure, make_batch, signed_layers
from chronotale.db.store import Store
from chronotale.pipelines.admin.background import Work

_LISTED = 10
_Signed = Mapping[int, set[str]]


def queue(store: Store) -> None:
    if refusal := st.session_state.pop("refusal", None):
        notice(refusal)
    signed = signed_layers(store)
    work, results = st.columns([3, 2], gap="large")
    with work:
        _batches(store, signed)
        _least_sure(store)
    if store.role >= Role.ADMIN:
        with results:
            _agreement(store, signed)
            _gold(store, sum(SHARED_LAYER in layers for layers in signed.values()))
            _layer_upload(store)


def _note_link(name: str, key: int, **more: object) -> object:
    return tag("a", name, href=query_params.link(page="annotate", note=key, **more))


def _batches(store: Store, signed: _Signed) -> None:
    def row(batch: WorkBatch) -> list[object]:
        left = [key for key in batch.notes if batch.layer_of(store.user) not in signed.get(key, ())]
        done = len(batch.notes) - len(left)
        name = f"Batch {batch.key}" + ", blind" * batch.blind
        return [_note_link(name, (left or batch.notes)[0]), progress(done, len(batch.notes))]

    def begin() -> None:
        try:
            make_batch(store, st.session_state["batch size"], blind=st.session_state["blind"])
        except ChronotaleError as error:
            st.session_state["refusal"] = str(error)

    show(tag("h2", "Batches"))
    if batches := all_batches(store):
        show(table(["Batch", "Signed off"], map(row, batches)))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input("Notes", 1, 500, 10, key="batch size", width=130)
        st.checkbox("Blind", key="blind", help="Each reader works alone, and sees nobody's corrections.")
        st.button("Make a batch", on_click=begin, type="primary")


def _least_sure(store: Store) -> None:
    show(tag("h2", "Least sure first"))
    if not (waiting := dict(least_sure(store, _LISTED))):
        notice("No other note is waiting. Load some on the Load data page.")
        return
    notes = {stored.key: stored.note for stored in notes_by_key(store, list(waiting))}
    rows = (
        [_note_link(wording.note_name(notes[key]), key), notes[key].patient_id, f"{sure:.0%}"]
        for key, sure in waiting.items()
    )
    show(table(["Note", "Patient", "Least sure time"], rows))


def _agreement(store: Store, signed: _Signed) -> None:
    from chronotale.pipelines.notes.layers import agreements

    show(tag("h2", "Agreement"))
    rows = [
        [" and ".join(each.layers), name, each.notes, wording.score(of.span_f1), wording.score(of.kappa)]
        for each in agreements(store)
        for name, of in (("Times", each.times), ("Events", each.events))
    ]
    if rows:
        show(table(["Readers", "Of", "Notes", "Span F1", "Kappa"], rows, "small"))
    else:
        show(
            tag(
                "p",
                "It shows once two readers have signed off the same note of a blind batch.",
                class_="quiet",
            )
        )
    open_ = [key for key, layers in signed.items() if SHARED_LAYER not in layers]
    open_.sort(key=lambda key: -len(signed[key]))
    rows = [
        [_note_link(wording.note_name(each.note), each.key, view="adjudicate"), len(signed[each.key])]
        for each in notes_by_key(store, open_[:_LISTED])
    ]
    if rows:
        show(table([f"To adjudicate: {len(open_):,}", "Readings"], rows, "small"))


def _gold(store: Store, count: int) -> None:
    show(
        tag("h2", "Gold and learning"),
        tag("p", f"{wording.counted(count, 'note')} signed off.", class_="quiet"),
    )
    with st.container(horizontal=True):
        st.download_button("Export gold", lambda: _packed_gold(store), "gold.zip", disabled=not count)
        job_button(store, Work.LEARN)
    jobs_panel(store, [Work.LEARN])


def _packed_gold(store: Store) -> bytes:
    import shutil

    from chronotale.pipelines.common.format_names import Format
    from chronotale.pipelines.export.gold import export_gold

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "gold"
        export_gold(store, Format.JSONL, folder)
        return Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()


def _layer_upload(store: Store) -> None:
    with st.expander("Import annotations as a layer"):
        files = st.file_uploader("JSON Lines, TimeML, i2b2, Anafora or brat", accept_multiple_files=True)
        name = st.text_input("Layer's name", max_chars=60)
        if st.button("Import the layer", disabled=not files):
            from chronotale.pipelines.formats import read_corpus
            from chronotale.pipelines.notes.layers import import_layer

            with tempfile.TemporaryDirectory() as scratch:
                for file in files:
                    (Path(scratch) / Path(file.name).name).write_bytes(file.getvalue())
                try:
                    said = str(import_layer(store, list(read_corpus(Path(scratch))), name))
                except ChronotaleError as error:
                    said = str(error).replace(scratch, "upload")
            st.session_state["refusal"] = said
            st.rerun()
