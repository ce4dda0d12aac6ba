"""What a sentence says was done with each drug: started, continued, held or stopped."""

from collections.abc import Iterator

from chronotale.core.mentions import DrugChange
from chronotale.core.records import EventKind
from chronotale.core.timeline.events.cues import Scopes, cue_words
from chronotale.core.timeline.events.sentences import EventWords, Sentence

_REACH = 12  # words from the verb of a switch to its "to", and back to its subject
_BEFORE_A_NAME = 4  # words, as in "to a low dose of"
_BEFORE_A_PIVOT = 3  # words, as in "was switched back over to"
_PIVOTS = frozenset(["to", "for", "with", "by", "→", ">"])
_STOPPED = frozenset(["stopped", "discontinued", "quit", "threw"])
_NO_OBJECT = frozenset(["after", "because", "due", "for", "as", "in", "on", "when", "."])
_JOINS = frozenset(["and", "plus", "+", "/", ",", "(", ")"])


def drug_changes(sentence: Sentence) -> list[DrugChange | None]:
    """A change for each of the sentence's events, or None."""
    drugs = [event for event in sentence.events if event.kind is EventKind.MEDICATION]
    if not drugs:
        return [None] * len(sentence.events)
    scopes = Scopes(sentence, "change")
    switched = dict([*_stopped_by_pronoun(sentence), *_switches(sentence)])
    return [switched.get(event) or _nearest(scopes, event) for event in sentence.events]


def _stopped_by_pronoun(sentence: Sentence) -> Iterator[tuple[EventWords, DrugChange]]:
    """As in "she tried montelukast, but stopped it" and "Paxil, which she stopped"."""
    for at, word in enumerate(sentence.words):
        is_a_stop = word in _STOPPED or (word == "off" and sentence.word(at - 1) in ("went", "came", "taken"))
        if not is_a_stop or _drugs(sentence, at, at + _BEFORE_A_NAME):
            continue
        lead, following = sentence.words[max(0, at - 4) : at], sentence.word(at + 1)
        following = sentence.word(at + 2) if following == "taking" else following
        has_no_object = following in _NO_OBJECT and not {"it", "which", "but", "was"}.isdisjoint(lead)
        if (following in ("it", "this", "that") or has_no_object) and {
            "not",
            "never",
            "if",
            "will",
        }.isdisjoint(lead):
            earlier = _drugs(sentence, 0, at)
            if earlier and (len(earlier) == 1 or at - earlier[-1].last < _REACH):
                yield earlier[-1], DrugChange.STOPPED


def _nearest(scopes: Scopes, event: EventWords) -> DrugChange | None:
    cues = scopes.over(event)
    return DrugChange(min(cues, key=lambda means: cues[means].distance)) if cues else None


def _switches(sentence: Sentence) -> Iterator[tuple[EventWords, DrugChange]]:
    """One verb stops a drug and starts another in "swap A for B". In "change A to 5 mg" it stops none."""
    for verb, word in enumerate(sentence.words):
        if word not in cue_words("switches") or sentence.word(verb - 1) in cue_words("no_switch"):
            continue
        pivots = [at for at in range(verb + 1, verb + _REACH) if sentence.word(at) in _PIVOTS]
        pivot = next((at for at in pivots if _drugs_after(sentence, at)), pivots[0] if pivots else None)
        if pivot is None:
            continue
        old, new = _drugs(sentence, verb + 1, pivot), _drugs_after(sentence, pivot)
        if not old and pivot - verb <= _BEFORE_A_PIVOT:
            old = _subject(sentence, verb)
        if word.startswith("substitut") and sentence.word(pivot) == "for":
            old, new = new, old
        if _is_the_same_drug(sentence, old, new, pivot):
            yield from ((drug, DrugChange.CONTINUED) for drug in old + new)
        elif new or sentence.word(pivot) == "to":  # "potassium was replaced with 40 mEq" is no switch
            yield from ((drug, DrugChange.STOPPED) for drug in old)
            yield from ((drug, DrugChange.STARTED) for drug in new)


def _drugs(sentence: Sentence, first: int, last: int) -> list[EventWords]:
    events = (sentence.events[index] for index in sentence.events_within(first, last))
    return [event for event in events if event.kind is EventKind.MEDICATION]


def _drugs_after(sentence: Sentence, pivot: int) -> list[EventWords]:
    found = _drugs(sentence, pivot + 1, pivot + 2 + _BEFORE_A_NAME)[:1]
    if not found or not (_PIVOTS | _JOINS).isdisjoint(sentence.words[pivot + 1 : found[0].first]):
        return []
    for drug in _drugs(sentence, found[0].last, found[0].last + _REACH):
        if not _are_joined(sentence, found[-1], drug) or sentence.word(drug.last) in ("was", "were", "is"):
            break
        found.append(drug)
    return found


def _subject(sentence: Sentence, verb: int) -> list[EventWords]:
    """The drugs of "A and B were changed", but not those of "she takes A and was changed"."""
    drugs = _drugs(sentence, verb - _REACH, verb)
    between = sentence.words[drugs[-1].last : verb] if drugs else []
    is_referred_to = not {"this", "it", "which"}.isdisjoint(between[-3:])
    if not drugs or not (is_referred_to or cue_words("other_subject").isdisjoint(between)):
        return []
    first = len(drugs) - 1
    while first and _are_joined(sentence, drugs[first - 1], drugs[first]):
        first -= 1
    return drugs[first:]


def _are_joined(sentence: Sentence, left: EventWords, right: EventWords) -> bool:
    return _JOINS.issuperset(sentence.words[left.last : right.first])


def _is_the_same_drug(sentence: Sentence, old: list[EventWords], new: list[EventWords], pivot: int) -> bool:
    """Whether only the dose, the route or the frequency is new."""
    if new:
        old_names, new_names = (
            {sentence.quote(d.first, d.last).lower() for d in each} for each in (old, new)
        )
        return old_names == new_names
    following, dotted = (
        sentence.word(pivot + 1),
        sentence.word(pivot + 1) + sentence.word(pivot + 3),
    )  # "p.o."
    is_a_route = not cue_words("routes").isdisjoint([following, dotted])
    is_a_frequency = bool(sentence.times_within(pivot + 1, pivot + 3)) or following in ("prn", "as")
    return is_a_route or is_a_frequency or following[:1].isdigit()
