"""A note's sentence as evidence, with a link that opens the note there."""

from markupsafe import Markup

from chronotale.app import query_params
from chronotale.app.markup import tag
from chronotale.app.timeline.details import sentence_of
from chronotale.app.timeline.rows import KeyedNote
from chronotale.core.mentions import Span


def quote(keyed: KeyedNote, span: Span) -> Markup:
    said = sentence_of(keyed, span)
    opens = query_params.changed(view=None, entry=None, panel="note", note=keyed.key, **span._asdict())
    words = tag("a", said["words"], href=opens)
    return tag("blockquote", said["before"], words, said["after"], tag("p", said["source"], class_="quiet"))
