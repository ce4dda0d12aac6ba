"""A note's sentence as evidence, with a link that opens the note there."""

from markupsafe import Markup

from chronotale.app import query_params, wording
from chronotale.app.chart.marks import KeyedNote
from chronotale.app.markup import tag
from chronotale.core.mentions import Span
from chronotale.core.text.sections import segment

_MOST_AROUND = 200  # characters


def quote(keyed: KeyedNote, span: Span, why: str = "") -> Markup:
    text, (start, end) = keyed.note.text, span
    sentence = segment(text).sentence_at(start)
    first, last = max(sentence.start, start - _MOST_AROUND), min(sentence.end, end + _MOST_AROUND)
    opens = query_params.changed(view=None, entry=None, panel="note", note=keyed.key, start=start, end=end)
    return tag(
        "blockquote",
        "…" * (first > sentence.start) + text[first:start],
        tag("a", text[start:end], href=opens),
        text[end:last] + "…" * (last < sentence.end),
        tag("p", ". ".join(filter(None, [wording.note_name(keyed.note), why])), class_="quiet"),
    )
