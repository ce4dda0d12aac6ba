"""Uploads files, previews them, imports them and reads their notes."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from chronotale.app.background import Work
from chronotale.app.downloads import download_button
from chronotale.app.jobs_panel import job_button, jobs_panel
from chronotale.app.load.choices import chosen_hints, column_choices, forget_choices, format_choices
from chronotale.app.load.records import FORMATS, first_records
from chronotale.app.markup import notice, show, tag
from chronotale.app.wording import counted
from chronotale.core.errors import ChronotaleError
from chronotale.db.imports import list_imports
from chronotale.db.store import Store
from chronotale.pipelines.admin.upload_preview import Part, Preview, preview
from chronotale.pipelines.admin.uploads import rejects_file
from chronotale.pipelines.sources.plans import Hints

_ABOUT = (
    "Your own tables, notes as text, PDF, Word, RTF or HTML, HL7 v2, C-CDA, FHIR, OMOP, MIMIC-IV, PIC, MEDS "
    "or Synthea. Zip a folder to keep its layout."
)
_PREVIEW = "upload preview"
_PARTS_SHOWN, _REJECTS_SHOWN, _IMPORTS_OFFERED = 12, 3, 3


def load_page(store: Store) -> None:
    show(tag("h1", "Load data"), tag("p", _ABOUT, class_="quiet"))
    form, outcome = st.columns(2, gap="large")
    files = form.file_uploader("Files", accept_multiple_files=True, on_change=forget_choices)
    hints = chosen_hints()
    understood = _understood(files, hints)
    with form:
        whose = "Whose patients these are. Name an earlier source to add to its own."
        source = st.text_input(
            "Source", max_chars=100, help=whose, placeholder="Such as a clinic's name"
        ).strip()
        if understood:
            format_choices(understood)
        with st.container(horizontal=True, vertical_alignment="center"):
            can_load = bool(understood and understood.can_load)
            upload = ((file.name, file.getvalue()) for file in files)
            job_button(
                store,
                Work.LOAD,
                upload,
                disabled=not (can_load and source),
                primary=True,
                source=source,
                **asdict(hints),
            )
            job_button(store, Work.EXTRACT)
            if files and not (can_load and source):
                show(
                    tag(
                        "p",
                        "Name the source." if can_load else "First settle what is marked below.",
                        class_="quiet",
                    )
                )
    with outcome:
        _rejected_rows(store)
        jobs_panel(store, [Work.LOAD, Work.EXTRACT])
    if understood:
        _show(understood)


def _understood(files: Sequence[UploadedFile], hints: Hints) -> Preview | None:
    """Kept with the session until the files or the choices change."""
    key = [file.file_id for file in files], repr(hints)
    if not files:
        st.session_state.pop(_PREVIEW, None)
        return None
    if st.session_state.get(_PREVIEW, [None])[0] != key:
        try:
            with st.spinner("Reading the files…"):
                st.session_state[_PREVIEW] = (
                    key,
                    preview(((file.name, file.getvalue()) for file in files), hints),
                )
        except ChronotaleError as error:
            notice(str(error))
            return None
    understood: Preview = st.session_state[_PREVIEW][1]
    return understood


def _show(understood: Preview) -> None:
    show(tag("h2", "How the files were understood"))
    parts = (
        sorted(understood.parts, key=lambda part: not part.fault)
        if understood.parts[_PARTS_SHOWN:]
        else understood.parts
    )
    for part in parts[:_PARTS_SHOWN]:
        with st.container(border=True):
            _part(part)
    if more := parts[_PARTS_SHOWN:]:
        show(tag("p", f"{counted(len(more), 'more table')} will be read too.", class_="quiet"))
    if understood.unread:
        notice(f"Of no kind that Chronotale reads, and left out: {', '.join(understood.unread[:20])}.")


def _part(part: Part) -> None:
    show(tag("header", tag("h3", part.name), tag("span", FORMATS[part.format], class_="quiet")))
    if part.fault:
        cure = {None: "", "columns": " Choose it below."}.get(part.hint, " Choose above.")
        notice(part.fault + cure + " Otherwise the table is left out." * part.is_left_out)
    column_choices(part)
    if records := list(first_records(part.sample.batch)):
        show(*records)
    if cautions := [
        *(f"Will be rejected: {each}" for each in part.rejected[:_REJECTS_SHOWN]),
        *part.sample.warnings,
    ]:
        notice("\n".join(cautions))
    elif not (part.fault or len(part.sample.batch)):
        notice("It holds no records.")


def _rejected_rows(store: Store) -> None:
    for each in list_imports(store, limit=_IMPORTS_OFFERED):
        if path := rejects_file(store, each):
            label = f"Download the {counted(each.rejected or 0, 'rejected row')} of import {each.number}"
            download_button(store, label, f"rejected-{each.number}.csv", partial(_copy, path))


def _copy(path: Path, _: Store, file: Path) -> None:
    shutil.copyfile(path, file)
