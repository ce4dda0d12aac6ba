"""The imports, for an admin to look through and to take one back."""

import streamlit as st

from chronotale.app.markup import notice, show, table, tag
from chronotale.db.imports import Import, list_imports
from chronotale.db.loading.taking_back import take_back, would_take_back
from chronotale.db.store import Store
from chronotale.pipelines.admin.imports import HEADINGS, cells, losses_in_words

_SHOWN = 100
_OUTCOME = "import taken back"


def imports_page(store: Store) -> None:
    show(tag("h1", "Imports"))
    if outcome := st.session_state.pop(_OUTCOME, None):
        notice(outcome)
    imports = list_imports(store, limit=_SHOWN)
    if not imports:
        notice("Nothing has been imported yet. Go to Load data.")
        return
    show(table([heading.capitalize() for heading in HEADINGS], map(cells, imports)))
    show(
        tag(
            "p",
            "Times are UTC." + f" These are the newest {_SHOWN}." * (len(imports) == _SHOWN),
            class_="quiet small",
        )
    )
    _taking_back(store, {each.number: each for each in imports if not each.taken_back_at})


def _taking_back(store: Store, imports: dict[int, Import]) -> None:
    show(
        tag("h2", "Take an import back"),
        tag("p", "What it replaced stands again, and what another import gave too stays.", class_="quiet"),
    )
    number = st.selectbox(
        "Import",
        imports,
        index=None,
        format_func=lambda number: f"{number}: {imports[number].name or imports[number].source}",
        width=400,
    )
    if number is None:
        return
    losses = would_take_back(store, number)
    notice(
        f"This removes {losses_in_words(losses)}. It cannot be undone, except by importing the files again."
    )
    agreed = not losses.judgements or st.checkbox("Remove people's work too", key=f"lose {number}")
    if st.button(f"Take back import {number}", disabled=not agreed, key=f"take back {number}"):
        with st.spinner("Taking it back…"):
            take_back(store, number)
        st.session_state[_OUTCOME] = f"Took back import {number}, which removed {losses_in_words(losses)}."
        st.rerun()
