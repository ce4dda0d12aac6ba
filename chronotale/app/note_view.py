"""A note's text with its phrases marked, each of which can be clicked."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import TypedDict

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from chronotale.app.markup import asset
from chronotale.app.wording import TYPE_NAMES, words
from chronotale.core.mentions import EventMention, Mention, Span, Tagging, TimeMention

_KEY = "note view"


class Piece(TypedDict, total=False):
    """A run of text. Cutting it here spares the browser from counting code points."""

    text: str
    span: Span
    label: str
    classes: list[str]


def note_view(text: str, tagging: Tagging, selected: Mention | None, on_pick: Callable[[Span], None]) -> None:
    _component()(
        key=_KEY,
        data={"pieces": pieces(text, tagging, selected)},
        on_picked_change=lambda: on_pick(Span(*st.session_state[_KEY]["picked"])),
    )


def pieces(text: str, tagging: Tagging, selected: Mention | None) -> list[Piece]:
    """The whole text, in order. Where a time and an event overlap, the time is shown."""
    mentions: list[TimeMention | EventMention] = [*tagging.events, *tagging.times]
    attended = selected.attended if isinstance(selected, TimeMention) else ()
    spans = [*(mention.span for mention in mentions), *attended]
    cuts = sorted({0, len(text), *(edge for span in spans for edge in span)})
    place = {cut: index for index, cut in enumerate(cuts)}
    runs = [Piece(text=text[start:end], classes=[]) for start, end in pairwise(cuts)]
    for mention in mentions:
        for run in runs[place[mention.start] : place[mention.end]]:
            run.update(_marking(mention, mention is selected))
    for span in attended:
        for run in runs[place[span.start] : place[span.end]]:
            run["classes"].append("attended")
    return runs


def _marking(mention: TimeMention | EventMention, selected: bool) -> Piece:
    if isinstance(mention, TimeMention):
        label, classes = TYPE_NAMES[mention.type], ["time", mention.type.lower()]
    else:
        label, classes = f"{words(mention.kind)}, {words(mention.assertion).lower()}", ["event"]
        classes += [] if mention.assertion.happened else ["unreal"]
    classes += ["corrected"] * mention.corrected + ["selected"] * selected
    return Piece(span=mention.span, label=label, classes=classes)


@cache
def _component() -> ComponentRenderer:
    return st.components.v2.component(
        "chronotale_note", html='<div class="note"></div>', css=asset("note.css"), js=asset("note.js")
    )
