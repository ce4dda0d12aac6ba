"""Links each event to a time: one in its own clause, or else the one that governs its passage."""

import re
from dataclasses import dataclass

from chronotale.core.mentions import TimeType
from chronotale.core.records import Assertion, EventKind, NoteDates
from chronotale.core.text.sections import DRUG_LISTS, SectionKind
from chronotale.core.timeline.events.assertions import Claim
from chronotale.core.timeline.events.cues import Scopes
from chronotale.core.timeline.events.sentences import EventWords, Sentence, TimeWords

_FURTHEST = 60  # words
_LONGEST_PASSAGE = 14  # sentences
_ACROSS_A_COMMA, _VAGUE = 3, 12  # costs, in words
_GOES_ON = frozenset(["with", "showing", "which", "revealing", "showed", "revealed"])
_LOOSE = 1000  # the cost from which a time in the sentence belongs to another clause
_NARRATIVES = (
    SectionKind.OPENING,
    SectionKind.PRESENT_ILLNESS,
    SectionKind.HOSPITAL_COURSE,
    SectionKind.PROCEDURES,
    SectionKind.RESULTS,
    SectionKind.EXAM,
    SectionKind.FOLLOW_UP,
    SectionKind.OTHER,
)
_OUTSIDE_THE_NARRATIVE = (Assertion.SOMEONE_ELSE, Assertion.ALLERGY)
_AHEAD = (Assertion.PLANNED, Assertion.CONDITIONAL)
_LEADS = frozenset(["on", "in", "at", "by", "the", "after", "within"])
_STARTS = frozenset(["starting", "beginning", "from"])
_FROM = frozenset(["after", "before", "following", "post"])
_FRESH = 3  # sentences for which a passage keeps its time against one that sets no scene
_STALE = 5  # sentences after which even a detail takes the passage over
_ECHO = re.compile(r"(?i)(?:at )?(?:that|this|the) (?:same )?(?:time|point|day)")
_MINUTES = re.compile(r"PT[\d.]+[MS]")
_REPORTS = frozenset(["showed", "revealed", "demonstrated", "confirmed"])


@dataclass(frozen=True, slots=True)
class Link:
    time: TimeWords
    sentence: Sentence  # the time's
    dates_it: bool  # if not, the event only follows that time in the text, and may have come later

    @property
    def lead(self) -> str:
        """The word that brings the time in, such as "since"."""
        at = self.time.first - 1 - (self.sentence.word(self.time.first - 1) == "the")
        return "before" if self.sentence.word(at - 1) == "prior" else self.sentence.word(at)

    @property
    def is_an_end(self) -> bool:
        return self.lead in ("until", "till", "through", "thru")


class Linker:
    """Reads a note's sentences in order, and remembers the time that the passage has reached."""

    def __init__(self, dates: NoteDates) -> None:
        self._dates = dates
        self._passage: Link | None = None
        self._line: Sentence | None = None  # the first sentence of the line

    def links(self, sentence: Sentence, claims: list[Claim], scopes: Scopes) -> list[Link | None]:
        if self._passage and not self._continues(self._passage.sentence, sentence):
            self._passage = None
        if _opens_with_a_stage(scopes):
            self._passage = None
        if sentence.starts_a_line:
            self._line = sentence
        found: list[Link | None] = []
        for event, claim in zip(sentence.events, claims, strict=True):
            costs = [
                (cost, time.first, time)
                for time in sentence.times_near(event, _FURTHEST)
                if (cost := self._cost(sentence, event, claim, time, scopes)) is not None
            ]
            if costs:
                cost, _, time = min(costs)
                if self._passage and _echoes(time, self._passage.time):
                    found.append(Link(self._passage.time, self._passage.sentence, dates_it=cost < _LOOSE))
                    continue
                found.append(Link(_as_a_date(sentence, time), sentence, dates_it=cost < _LOOSE))
            else:
                found.append(self._carried(sentence, claim))
        self._move_on(sentence, claims, found)
        return found

    def _cost(
        self, sentence: Sentence, event: EventWords, claim: Claim, time: TimeWords, scopes: Scopes
    ) -> float | None:
        """How far apart they stand, or None if the time cannot be the event's."""
        if not self._suits(event, claim, time):
            return None
        follows = time.first >= event.last
        first, last = (event.last, time.first) if follows else (min(time.last, event.first), event.first)
        cues, others = scopes.between(first, last), sentence.events_within(first, last)
        commas = sentence.commas(first, last)
        is_next_item = follows and others and commas and not _elaborates(sentence, event)
        if "aside" in cues or (is_next_item and claim.assertion is Assertion.HISTORICAL):
            return None
        if claim.assertion is Assertion.ALLERGY and "and" in sentence.words[first:last] and not others:
            return None  # "came on Monday and reported an allergy to latex"
        if _is_brief(time) and (others or commas or "break" in cues):
            return None  # "a 6-minute walk" is the length of one thing
        if follows and sentence.words[first:last] == [":"]:
            return -1  # "Admitted: 3 May  Discharged: 9 May"
        cost = last - first + _ACROSS_A_COMMA * commas
        new_clause = "clause" in cues or (bool(others) and "verb" in cues)
        if follows:
            if "break" in cues or new_clause or _heads_a_clause(sentence, time):
                return cost + 2 * _LOOSE
        elif (
            _opens_a_scene(sentence, time) and "break" not in cues and not sentence.times_within(first, last)
        ):
            return cost
        elif "break" in cues or _is_the_origin(sentence, event, time):
            return cost + _LOOSE
        elif sentence.events_within(0, time.first) and not _heads_a_clause(sentence, time):
            closed = sentence.word(time.last) == "," and sentence.word(time.last + 1) not in _GOES_ON
            if new_clause or closed:
                return cost + _LOOSE  # the time is an earlier event's
        if claim.assertion not in _AHEAD and is_ahead(time, self._dates) and sentence.narrates and others:
            return None  # "discharged on aspirin, with a scan in two weeks"
        if time.mention.type is TimeType.DURATION and (
            _measures_another(sentence, event, others, time) or (follows and _is_placed(sentence, time))
        ):
            return cost + _LOOSE
        return cost + _VAGUE * (time.mention.value or "").endswith("_REF")

    def _suits(self, event: EventWords, claim: Claim, time: TimeWords) -> bool:
        mention, written = time.mention, self._dates.note_time
        if mention.type is TimeType.SET:
            return False
        if claim.assertion is Assertion.SOMEONE_ELSE and mention.anchor == "birth":
            return False  # the age is the relative's
        if claim.assertion is Assertion.PLANNED and written and mention.latest:
            return mention.latest > written.start or mention.type is TimeType.DURATION
        if event.kind is EventKind.PROBLEM and claim.assertion is not Assertion.CONDITIONAL:
            return not is_ahead(time, self._dates)
        return True

    def _carried(self, sentence: Sentence, claim: Claim) -> Link | None:
        if claim.assertion in _OUTSIDE_THE_NARRATIVE:
            return None
        entry = _date_of_its_entry(sentence, self._line)
        if entry and claim.assertion not in (Assertion.HISTORICAL, *_AHEAD):
            return entry
        if (passage := self._passage) is None:
            return None
        if sentence.present_tense or (claim.assertion in _AHEAD and not sentence.past_tense):
            return None  # the story has reached the present
        next_sentence = sentence.number == passage.sentence.number + 1
        its_result = sentence.word(0) in ("it", "this", "these") and sentence.word(1) in _REPORTS
        return Link(passage.time, passage.sentence, passage.dates_it and next_sentence and its_result)

    def _continues(self, before: Sentence, sentence: Sentence) -> bool:
        return (
            sentence.passage == before.passage
            and sentence.section.kind in _NARRATIVES
            and sentence.number - before.number <= _LONGEST_PASSAGE
        )

    def _move_on(self, sentence: Sentence, claims: list[Claim], links: list[Link | None]) -> None:
        """The passage goes on under the sentence's last point in time, unless that was an aside."""
        asides = {
            link.time.index
            for link, claim in zip(links, claims, strict=True)
            if link and claim.assertion in (Assertion.PLANNED, *_OUTSIDE_THE_NARRATIVE)
        }
        times = [
            time
            for time in sentence.times
            if time.mention.type is not TimeType.SET
            and time.index not in asides
            and not is_ahead(time, self._dates)
        ]
        if self._passage and sentence.number - self._passage.sentence.number <= _STALE:
            times = [t for t in times if not (_ECHO.fullmatch(t.mention.text) or _is_a_detail(sentence, t))]
        best = max(times, key=lambda time: (_sets_the_scene(sentence, time), time.first), default=None)
        stale = not self._passage or sentence.number - self._passage.sentence.number > _FRESH
        if best and (stale or _sets_the_scene(sentence, best)[0]):
            self._passage = Link(
                _as_a_date(sentence, best), sentence, dates_it=best.mention.type is not TimeType.DURATION
            )


def _is_placed(sentence: Sentence, length: TimeWords) -> bool:
    """ "For a week in May 2009" does not run up to the note."""
    following = sentence.times_within(length.last, length.last + 2)
    return sentence.word(length.last) == "in" and any(each.is_a_point for each in following)


def _opens_with_a_stage(scopes: Scopes) -> bool:
    """ "On admission, …" leaves the last date behind."""
    return any(hit.first == 0 and cue.means.startswith("at ") for hit in scopes.hits[:1] for cue in hit.cues)


def _date_of_its_entry(sentence: Sentence, line: Sentence | None) -> Link | None:
    """A date at the head of a line, as in "3 May: …", dates that line. One in a lead-in dates its list."""
    if line and line is not sentence and line.times and (time := line.times[0]).is_a_point:
        after = line.text[time.mention.end : time.mention.end + 2]
        if not any(map(str.isalpha, line.words[: time.first])) and after.startswith(
            (":", " -", " –", "  ", "\t")
        ):
            return Link(time, line, dates_it=True)
    head = sentence.lead_in
    points = (
        [time for time in head.times if time.is_a_point]
        if head and head.section.kind not in DRUG_LISTS
        else []
    )
    return Link(points[0], head, dates_it=True) if head and len(points) == 1 else None


def _sets_the_scene(sentence: Sentence, time: TimeWords) -> tuple[int, bool]:
    """ "Two days later, …" does, and "for ten minutes" does not."""
    return _is_resolved(time) + _heads_a_clause(sentence, time), time.mention.type is not TimeType.DURATION


def is_ahead(time: TimeWords, dates: NoteDates) -> bool:
    """Whether a point in time lies after the note was written."""
    mention, written = time.mention, dates.note_time
    if mention.type is TimeType.DURATION or not (written and mention.earliest):
        return False
    return mention.earliest >= written.end and mention.earliest.date() > written.start.date()


def _echoes(time: TimeWords, earlier: TimeWords) -> bool:
    """ "At that time" is the passage's time, unless it was given a date of its own."""
    a, b = time.mention, earlier.mention
    same = (a.earliest, a.latest, a.offset) == (b.earliest, b.latest, b.offset)
    return bool(_ECHO.fullmatch(a.text)) and (same or not a.earliest)


def _is_a_detail(sentence: Sentence, time: TimeWords) -> bool:
    """As in "a 6-minute walk test" and "(given on day 1)", which do not advance the narrative time."""
    before = sentence.words[: time.first]
    return _is_brief(time) or sum(map(before.count, "([")) > sum(map(before.count, ")]"))


def _is_brief(time: TimeWords) -> bool:
    return time.mention.type is TimeType.DURATION and bool(_MINUTES.fullmatch(time.mention.value or ""))


def _is_resolved(time: TimeWords) -> bool:
    return bool(time.mention.earliest or time.mention.latest or time.mention.offset)


def _heads_a_clause(sentence: Sentence, time: TimeWords) -> bool:
    """As in "…, and on Monday she fell"."""
    before = [word for word in sentence.words[max(0, time.first - 3) : time.first] if word not in _LEADS]
    opens = not before or before[-1] in (";", "and", "but", "then", "however")
    return opens and sentence.word(time.last) not in ("", ".", ")", ";")


def _elaborates(sentence: Sentence, event: EventWords) -> bool:
    """Whether more about the event follows its comma, as in "lymphoma, found on a scan in 2019"."""
    word = sentence.word(event.last + 1)
    is_a_link = word in ("on", "by", "with", "found") or word.endswith("ed")
    return (
        sentence.word(event.last) == ","
        and is_a_link
        and not sentence.events_within(event.last, event.last + 2)
    )


def _opens_a_scene(sentence: Sentence, time: TimeWords) -> bool:
    """As in "two weeks ago, when she fell"."""
    at = time.last + (sentence.word(time.last) == ",")
    return time.is_a_point and (
        sentence.word(at) == "when" or sentence.words[at : at + 3] == ["at", "which", "time"]
    )


def _is_the_origin(sentence: Sentence, event: EventWords, time: TimeWords) -> bool:
    """ "A month after the fall" does not date the fall."""
    counts_from = (
        not _FROM.isdisjoint(sentence.words[time.last - 1 : time.last + 1]) or event.first < time.last
    )
    gap = sentence.words[time.last : event.first]
    return counts_from and len(gap) <= 6 and {",", "he", "she", "patient", "was", "showed"}.isdisjoint(gap)


def _measures_another(sentence: Sentence, event: EventWords, between: range, time: TimeWords) -> bool:
    """In "antibiotics for cough for ten days" and "aspirin, warfarin for a year", one has the length."""
    if time.first < event.last:
        owners = sentence.events_within(time.first - 8, time.first)
        return bool(owners) and sentence.word(time.first - 1) in ("for", "x", "over")
    kinds = {sentence.events[index].kind for index in between}
    if event.kind is EventKind.MEDICATION:
        return EventKind.MEDICATION in kinds and sentence.commas(event.last, time.first) > 0
    return bool(kinds - {event.kind})


def _as_a_date(sentence: Sentence, time: TimeWords) -> TimeWords:
    """The date in "a week later (3 March)" and in "for a week from 3 March" is the surer of the two."""
    for other in sentence.times_within(time.last + 1, time.last + 5):
        before, after = sentence.word(other.first - 1), sentence.word(other.last)
        if time.is_a_point and (before, after) == ("(", ")") and other.mention.anchor == "calendar":
            return other
        if not time.is_a_point and other.is_a_point and sentence.word(time.last) in _STARTS:
            return other
    return time
