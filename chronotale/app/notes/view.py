"""A note's text with its phrases marked, each of which can be clicked."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import TypedDict

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from chronotale.app.markup import asset
from chronotale.app.wording import TYPE_NAMES, words
from chronotale.core.mentions import EventMention, Span, Tagging, TimeMention

_KEY = "note view"


class TextRun(TypedDict, total=False):
    """A run of text. Cutting it here spares the browser from counting code points."""

    text: str
    start: int
    span: Span
    label: str
    classes: list[str]


def note_view(
    text: str, tagging: Tagging, chosen: Span | None, on_pick: Callable[[Span], None], *, tall: bool = False
) -> None:
    def picked() -> None:
        start, end = st.session_state[_KEY]["picked"]
        if words := text[start:end].strip():
            start = text.index(words, start)
            on_pick(Span(start, start + len(words)))

    _component()(
        key=_KEY, data={"pieces": text_runs(text, tagging, chosen), "tall": tall}, on_picked_change=picked
    )


def text_runs(text: str, tagging: Tagging, chosen: Span | None) -> list[TextRun]:
    """The whole text, in order. Where a time and an event overlap, the time is shown."""
    mentions: list[TimeMention | EventMention] = [*tagging.events, *tagging.times]
    shaded = {span: "attended" for time in tagging.times if time.span == chosen for span in time.attended}
    shaded |= {chosen: "selected"} if chosen else {}
    spans = [*(mention.span for mention in mentions), *shaded]
    cuts = sorted({0, len(text), *(edge for span in spans for edge in span)})
    run_at = {cut: index for index, cut in enumerate(cuts)}
    runs = [TextRun(text=text[start:end], start=start, classes=[]) for start, end in pairwise(cuts)]
    for mention in mentions:
        for run in runs[run_at[mention.start] : run_at[mention.end]]:
            run.update(_marking(mention))
        runs[run_at[mention.end] - 1]["classes"].append("last")
    for span, name in shaded.items():
        for run in runs[run_at[span.start] : run_at[span.end]]:
            run["classes"].append(name)
    return runs


def _marking(mention: TimeMention | EventMention) -> TextRun:
    if isinstance(mention, TimeMention):
        label, classes = TYPE_NAMES[mention.type], ["time", mention.type.lower()]
    else:
        label, classes = f"{words(mention.kind)}, {words(mention.assertion).lower()}", ["event"]
        classes += [] if mention.assertion.happened else ["unreal"]
    classes += ["corrected"] * mention.corrected
    return TextRun(span=mention.span, label=label, classes=classes)


@cache
def _component() -> ComponentRenderer:
    return st.components.v2.component(
        "chronotale_note", html='<div class="note"></div>', css=asset("note.css"), js=asset("note.js")
    )
