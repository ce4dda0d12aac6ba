"""What a sentence says was done with each drug: started, continued, held or stopped."""

from collections.abc import Iterator

from chronotale.core.concepts.concept import Domain
from chronotale.core.concepts.linking import senses
from chronotale.core.mentions import DrugChange
from chronotale.core.records import EventKind
from chronotale.core.timeline.events.cues import Scopes, cue_words
from chronotale.core.timeline.events.sentences import EventWords, Sentence

_REACH = 12  # words from the verb of a switch to its "to", and back to its subject
_BEFORE_A_NAME = 4  # words, as in "to a low dose of"
_BEFORE_A_PIVOT = 3  # words, as in "was switched back over to"
_PIVOTS = frozenset(["to", "for", "with", "by", "→", ">"])
_STOPS = frozenset(["stop", "stopped", "discontinue", "discontinued", "cease", "ceased", "quit", "threw"])
_BEFORE_A_PARTICLE = frozenset(
    ["went", "came", "come", "taken", "took", "take", "gave", "given", "then", "weaned", "tapered"]
)
_BEFORE_A_PASSIVE = frozenset(["it", "this", "which", "but", "was", "both", ";"])
_ANY_DRUG = frozenset(["tablets", "drug"])
_PLURALS = frozenset(["both", "were", "them", "these", "those"])
_NO_OBJECT = frozenset(["after", "because", "due", "for", "as", "in", "on", "when", "and", ",", "."])
_ENDS = (DrugChange.HELD, DrugChange.STOPPED)
_WIDE_CLASSES = ("-agents", "-depressants", "-inhibitors")  # as MeSH names its widest
_BE = frozenset(["is", "are", "was", "were", "has", "have"])
_JOINS = frozenset(["and", "plus", "+", "/", ",", "(", ")"])


def drug_changes(sentence: Sentence) -> list[DrugChange | None]:
    """A change for each of the sentence's events, or None."""
    drugs = [event for event in sentence.events if event.kind is EventKind.MEDICATION]
    if not drugs:
        return [None] * len(sentence.events)
    scopes = Scopes(sentence, "change")
    switched = dict(
        [*_stopped_with_no_object(sentence), *_of_the_subject(sentence, scopes), *_switches(sentence)]
    )
    return [switched.get(event) or _nearest(scopes, event) for event in sentence.events]


def _stopped_with_no_object(sentence: Sentence) -> Iterator[tuple[EventWords, DrugChange]]:
    """As in "she tried montelukast, but stopped it" and "Paxil, which she stopped"."""
    for at in _stops_with_no_object(sentence):
        earlier = _drugs(sentence, 0, at)
        if earlier and (len(earlier) == 1 or at - earlier[-1].last < _REACH):
            is_plural = not _PLURALS.isdisjoint(sentence.words[max(0, at - _BEFORE_A_PIVOT) : at + 2])
            stopped = _last_of_a_list(sentence, earlier) if is_plural else earlier[-1:]
            yield from ((drug, DrugChange.STOPPED) for drug in stopped)


def _stops_with_no_object(sentence: Sentence) -> Iterator[int]:
    for at, word in enumerate(sentence.words):
        lead, following = sentence.words[max(0, at - 4) : at], sentence.word(at + 1)
        is_a_stop = word in _STOPS or (word in ("off", "up") and not _BEFORE_A_PARTICLE.isdisjoint(lead[-2:]))
        if not is_a_stop or not {"not", "never", "if", "t"}.isdisjoint(lead):
            continue
        is_passed_over = following == "taking" or (following in ("of", "on") and word not in _STOPS)
        following = sentence.word(at + 2) if is_passed_over else following
        is_passive = following in _NO_OBJECT and not _BEFORE_A_PASSIVE.isdisjoint(lead)
        is_the_drug = following in ("it", "them") or (
            following == "the" and sentence.word(at + 2) in _ANY_DRUG
        )
        is_last = lead[-1:] == ["will"] and following in ("", ".")
        has_no_object = is_passive or is_last or following in ("this", "that")
        if is_the_drug or (has_no_object and not _drugs(sentence, at, at + _BEFORE_A_NAME)):
            yield at


def _of_the_subject(sentence: Sentence, scopes: Scopes) -> Iterator[tuple[EventWords, DrugChange]]:
    """A second verb speaks of the clause's subject: "Ativan was felt to confuse him and was not resumed"."""
    for hit in scopes.hits:
        means = next((cue.means for cue in hit.cues if cue.looks == "back" and cue.means in _ENDS), None)
        if means and (sentence.words[hit.first] == "and" or sentence.word(hit.first - 1) == "but"):
            yield from ((drug, DrugChange(means)) for drug in _clause_subject(sentence, hit.first))


def _clause_subject(sentence: Sentence, verb: int) -> list[EventWords]:
    """The drug that opens the clause, if one does."""
    start = next((at + 1 for at in range(verb, 0, -1) if sentence.words[at] == ";"), 0)
    start += sentence.word(start) in ("the", "his", "her")
    return _drugs(sentence, start, start + 1)[:1]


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
        timed = sum(time.last - time.first for time in sentence.times_within(verb, pivot))
        if not old and pivot - verb - timed <= _BEFORE_A_PIVOT:
            is_a_second_verb = sentence.word(verb - 2) == "and" and sentence.word(verb - 1) in _BE
            old = _clause_subject(sentence, verb) if is_a_second_verb else _subject(sentence, verb)
        is_a_consequence = "so" in sentence.words[max(0, verb - _BEFORE_A_PIVOT) : verb]
        if not old and is_a_consequence and new and pivot - verb - timed <= _BEFORE_A_PIVOT:
            old = _drugs(sentence, 0, verb)[-1:]  # "a cough on ramipril, so change to losartan"
        if not old and word.endswith("ed") and pivot - verb - timed <= _BEFORE_A_PIVOT:
            old = [each for each in _drugs(sentence, 0, verb)[-1:] if _gave_way(sentence, each, new)]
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
    return _last_of_a_list(sentence, drugs)


def _last_of_a_list(sentence: Sentence, drugs: list[EventWords]) -> list[EventWords]:
    first = len(drugs) - 1
    while first and _are_joined(sentence, drugs[first - 1], drugs[first]):
        first -= 1
    return drugs[first:]


def _gave_way(sentence: Sentence, old: EventWords, new: list[EventWords]) -> bool:
    """ "She was changed to B" does not say from what. It is a drug of B's class, or one with a "but"."""
    if new and not {"but", "however"}.isdisjoint(sentence.words[old.last : new[0].first]):
        return True
    first, *others = (
        {id_ for drug in senses(sentence.quote(each.first, each.last), Domain.DRUG) for id_ in drug.broader}
        for each in (old, *new)
    )
    return any(not id_.endswith(_WIDE_CLASSES) for other in others for id_ in first & other)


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
