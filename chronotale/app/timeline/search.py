"""Search within one patient, by concept as well as by word."""

import re
from collections.abc import Iterator, Sequence

from chronotale.app.timeline.details import sentence_of
from chronotale.app.timeline.rows import KeyedNote
from chronotale.app.timeline.series import Series
from chronotale.core.concepts.concept import Concept
from chronotale.core.concepts.lookup import concepts_named
from chronotale.core.concepts.vocabulary import concept_by_id
from chronotale.core.mentions import Span
from chronotale.core.timeline import item_concept

_SENTENCES = 40
_LONGEST = 200  # characters


def found_by(words: str, series: Sequence[Series], notes: Sequence[KeyedNote]) -> dict[str, object]:
    """ "Anticoagulant" finds the row of apixaban, and the sentences that say "Eliquis"."""
    words = words.strip()[:_LONGEST]
    wanted = concepts_named(words)
    rows = [one.id for one in series if _is_wanted(item_concept(one.items[-1]).concept, wanted)]
    places = [(keyed, span) for keyed in reversed(notes) for span in _spans(words, wanted, keyed)]
    return {
        "concepts": [concept.name for concept in wanted],
        "rows": rows,
        "count": len(places),
        "quotes": [sentence_of(*place) for place in places[:_SENTENCES]],
    }


def _is_wanted(concept: Concept | None, wanted: Sequence[Concept]) -> bool:
    return concept is not None and any(each.covers(concept) for each in wanted)


def _spans(words: str, wanted: Sequence[Concept], keyed: KeyedNote) -> Iterator[Span]:
    events = (event for event in keyed.tagging.events if wanted and event.concept)
    named = {event.span for event in events if _is_wanted(concept_by_id(event.concept or ""), wanted)}
    pattern = r"(?<!\w)" + r"\s+".join(map(re.escape, words.split()))
    written = (Span(*found.span()) for found in re.finditer(pattern, keyed.note.text, re.IGNORECASE))
    yield from sorted(named | {span for span in written if words and not any(map(span.overlaps, named))})
