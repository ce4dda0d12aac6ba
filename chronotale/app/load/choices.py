"""What the user can say of an upload: which column holds what, and how dates and numbers are written."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from chronotale.app.clinical_names import shortened
from chronotale.app.markup import show, tag
from chronotale.pipelines.admin.upload_preview import Column, Part, Preview
from chronotale.pipelines.sources.plans import NOT_READ, RESULTS, Hints

FIELDS = {
    NOT_READ: "Not read",
    "patient_id": "Patient's id",
    "time": "Date",
    "description": "Name of the event",
    "code": "Code",
    "value": "Result or dose",
    "unit": "Unit",
    "text": "Text",
    RESULTS: "Each cell is an event",
    "clock": "Time of day",
    "end": "End date",
    "known": "Date reported",
    "system": "Code system",
    "kind": "Kind of event",
    "status": "Status",
    "verification": "Certainty",
    "active": "Active, yes or no",
    "deleted": "Deleted, yes or no",
    "ruled_out": "Ruled out, yes or no",
    "value_in_words": "Result in words",
    "comparator": "Less or greater than",
    "range": "Normal range",
    "low": "Lower limit",
    "high": "Upper limit",
    "directions": "Directions",
    "reason": "Reason for stopping",
    "reaction": "Allergic reaction",
    "relative": "Relative",
    "title": "Note's title",
    "line": "Line number",
    "id": "Row's or note's id",
    "revision": "Version number",
    "changed": "Last changed",
    "encounter_id": "Visit's id",
    "admitted": "Admitted",
    "discharged": "Discharged",
    "mrn": "Patient's other id",
    "name": "Full name",
    "first_name": "First name",
    "last_name": "Last name",
    "sex": "Sex",
    "born": "Date of birth",
    "died": "Date of death",
}
_QUESTIONS: dict[str, tuple[str, dict[bool | None, str]]] = {
    "day_first": ("03/04/2024 is", {None: "As the file shows", True: "3 April", False: "March 4"}),
    "decimal_comma": ("1,234 is", {None: "As the file shows", True: "About 1.2", False: "Over a thousand"}),
    "trust_names": (
        "Does the file's name say what its rows are?",
        {None: "Not said", True: "Yes", False: "No"},
    ),
}
_CHOICES = "upload choices"
_ACROSS = 6


def chosen_hints() -> Hints:
    return Hints(**_choices())


def forget_choices() -> None:
    st.session_state.pop(_CHOICES, None)


def format_choices(understood: Preview) -> None:
    """The order of dates can be chosen for any table. The rest is asked only where it is in doubt."""
    asked = {part.hint for part in understood.parts} | _choices().keys()
    if any(part.columns for part in understood.parts):
        asked.add("day_first")
    for hint, (question, answers) in _QUESTIONS.items():
        if hint in asked:
            key = f"hint {hint}"
            st.session_state[key] = answers[_choices().get(hint)]
            meanings = {words: answer for answer, words in answers.items()}
            st.radio(
                question, meanings, horizontal=True, key=key, on_change=_answer, args=(hint, key, meanings)
            )
    if "years_until" in asked:
        key, label = "hint years_until", "The latest year that two digits may mean"
        st.number_input(label, 1900, 2300, None, key=key, on_change=_answer, args=("years_until", key, {}))


def column_choices(part: Part) -> None:
    for first in range(0, len(part.columns), _ACROSS):
        for place, column in zip(st.columns(_ACROSS), part.columns[first : first + _ACROSS], strict=False):
            with place:
                _column(part, column)


def _column(part: Part, column: Column) -> None:
    examples = ", ".join(shortened(example, 18) for example in column.examples) or "empty"
    show(
        tag(
            "p",
            tag("b", column.heading or "No heading"),
            tag("br"),
            tag("span", examples, class_="quiet"),
            class_="column small",
        )
    )
    # The field is in the key, or a browser that still shows our earlier guess would seem to choose it.
    key, number = f"column {part.name} {column.name} {column.field}", part.columns.index(column) + 1
    st.session_state[key] = column.field
    st.selectbox(
        f"Column {number} holds",  # a label is Markdown, so the heading cannot be it
        FIELDS,
        format_func=FIELDS.__getitem__,
        label_visibility="collapsed",
        key=key,
        on_change=_map,
        args=(part.name, column, key),
    )


def _choices() -> dict[str, Any]:
    choices: dict[str, Any] = st.session_state.setdefault(_CHOICES, {})
    return choices


def _answer(hint: str, key: str, meanings: Mapping[str, object]) -> None:
    _choices()[hint] = meanings.get(st.session_state[key], st.session_state[key])


def _map(table: str, column: Column, key: str) -> None:
    """No field has two columns, so the one that had it gives way."""
    field, tables = st.session_state[key], _choices().setdefault("tables", {})
    if field == column.field:  # after an interrupted run, Streamlit reports a change that nobody made
        return
    others = tables.get(table, {}).items()
    tables[table] = {name: own for name, own in others if own != field or own in (NOT_READ, RESULTS)} | {
        column.name: field
    }
