"""Forms: an event that is ticked, signed with a plus or a minus, or answered with yes or no."""

import re
from bisect import bisect_right
from typing import NamedTuple

from chronotale.core.records import EventKind
from chronotale.core.timeline.events.sentences import EventWords, Sentence

_TICKED = r"(?:[☑☒✓✔✅■●◉⊠]|\[[ ]?[xX*✓✔√Yy][ ]?\]|\([ ]?[xX✓✔√][ ]?\)|_+[xX✓]_+)"
_EMPTY = r"(?:[☐□○◯⬜❏▢]|\[[ _]{0,3}\]|\([ _]{1,3}\)|(?<!\w)_{2,5}+(?=\s?[A-Za-z]))"
_MARK = re.compile(
    rf"""(?P<yes>{_TICKED}|[(\[]\ ?(?:\+{{1,3}}|pos)\ ?[)\]]|(?<![\w/])\+(?:ve\b|(?=[A-Za-z]))|(?<=[a-z])\ ?\+{{1,3}}(?=[,;.]|$)
        |(?:^|(?<=[,;:]\ ))\+(?=\ ))
      |(?P<no>{_EMPTY}|[(\[]\ ?(?:[-–−]|neg)\ ?[)\]]|[-–−]ve\b|[Ø∅ø°⊖](?<![\d ]°)(?=\ ?[A-Za-z]{{2}})|\[N\])
      |(?P<minus>(?:^|(?<=[\s,;:]))[-–−](?=[A-Za-z]))
      |(?P<dash>(?:^|(?<=[,;:]\ ))[-–−](?=\ )|(?<=[a-z])\ ?[-–−](?=[,;.]|$))""",
    re.VERBOSE,
)
_YES = r"(?:yes|y|present|positive|pos|true|reported|endorse[sd]|confirmed|\+)"
_NO = r"""(?:no|n|none|nil|never|absent|false|denie[sd]|not(?:\ \w+)?|declined|refused|[-–−]
    |(?P<negative>neg(?:ative)?))"""
_OF_A_HISTORY = r"(?:(?:the|patient|pt|personal|past|prior|previous|known|medical|history|hx|h/o|is|was|has|says|states|reports|answers)\b'?s?\ ?)"
_IDLE = r"(?:(?:or|and|family|of|this|it|any|by|per|reported|noted|seen|detected|documented|today|for)\b\ ?)"
# The rest of the question, what parts it from its answer, and an answer that nothing follows.
_QUESTION = r"(?:[^:=|?\t\n.;,]{0,60}?|[^:=|?\n.;]{0,60}?(?=\?))(?:\??[ ]*(?:[:=|?\t]|[ ][-–—]+[ ]|[–—]|[ ][ ]|\.{3,}|->|→)[ \t|]*+(?:A:[ ])?|\?\s*+(?:A:[ ])?)"
_ANSWER = re.compile(
    rf"""(?:{_QUESTION}|(?=\ (?:history|hx)\b|\ \([^()]{{0,20}}history)\ \(?){_OF_A_HISTORY}*+(?:(?P<yes>{_YES})|{_NO})(?![\w/])\ ?
        (?:{_OF_A_HISTORY}|{_IDLE})*+(?=[ ]?(?:[.,;|()\t\r\n]|$)|[ ][-–]|(?<=[ ])(?:[ ]|(?-i:[A-Z])[\w ]{{1,30}}[:?]))""",
    re.VERBOSE | re.IGNORECASE,
)
_CHOICE = re.compile(
    rf"""[^☐☑☒\[\n]{{0,60}}?(?:(?P<before>(?:(?:{_TICKED}|{_EMPTY})\ ?(?:yes|no|y|n)\b[\s/|]*){{2}})
        |(?P<after>(?:\b(?:yes|no|y|n)\ ?(?:{_TICKED}|{_EMPTY})[\s/|]*){{2}}))""",
    re.VERBOSE | re.IGNORECASE,
)
_CHOSEN = {
    "before": re.compile(rf"{_TICKED} ?([yn])", re.IGNORECASE),
    "after": re.compile(rf"\b([yn])(?:es|o)? ?{_TICKED}", re.IGNORECASE),
}
_BOX = re.compile(f"{_TICKED}|{_EMPTY}")
_NEAR = 70  # characters
_CLOSES = re.compile(r"\s*(?:[,;.]|$)")


class Answer(NamedTuple):
    is_yes: bool | None  # None where neither "yes" nor "no" is ticked
    words: str


class Form:
    """The marks and answers of one sentence."""

    def __init__(self, sentence: Sentence) -> None:
        self._sentence, self._start = sentence, sentence.spans[0].start
        said = sentence.text[self._start : sentence.spans[-1].end]
        marks = list(_MARK.finditer(said))
        # A dash is a minus only beside other signs, and one that stands apart only beside a plus.
        has_a_plus = any(mark["yes"] for mark in marks)
        marks = [mark for mark in marks if has_a_plus or not mark["dash"]]
        self._marks = marks if len(marks) > 1 else [mark for mark in marks if not mark["minus"]]
        # "Fever (-) cough (+)" has its marks after the terms, as its last one shows.
        self._marks_follow = bool(self._marks and _CLOSES.match(said, self._marks[-1].end()))
        self._said = said

    def answer(self, event: EventWords) -> Answer | None:
        return self._chosen(event) or self._written(event) or self._marked(event)

    def _chosen(self, event: EventWords) -> Answer | None:
        """As in "Seizures: ☐ Yes ☑ No", or with the boxes first."""
        text = self._sentence.text
        choice = _BOX.search(text, max(0, event.guess.span.start - _NEAR), event.guess.span.end + _NEAR) and (
            _CHOICE.match(text, event.guess.span.end)
            or _CHOICE.match(text, self._start, event.guess.span.start)
        )
        if not choice:
            return None
        boxes = str(choice.lastgroup)
        chosen = _CHOSEN[boxes].search(choice[boxes])
        return Answer(chosen[1].lower() == "y" if chosen else None, " ".join(choice[boxes].split()))

    def _written(self, event: EventWords) -> Answer | None:
        """As in "Fever? No" and "Porphyria: history negative"."""
        end = event.guess.span.end
        answer = _ANSWER.match(self._sentence.text, end)
        if not answer or (answer["negative"] and event.kind is EventKind.TEST):  # the test was done
            return None
        return Answer(
            bool(answer["yes"]), " ".join(self._sentence.text[event.guess.span.start : answer.end()].split())
        )

    def _marked(self, event: EventWords) -> Answer | None:
        start, end = (edge - self._start for edge in event.guess.span)
        index = bisect_right(self._marks, start, key=lambda mark: mark.start())
        following = self._marks[index] if index < len(self._marks) else None
        if following and (self._marks_follow or _CLOSES.match(self._said, following.end())):
            mark = None if re.search(r"[,;]", self._said[end : following.start()]) else following
            if event.kind is EventKind.TEST:
                return None  # the sign is its result
        elif index and not (self._marks_follow or _CLOSES.match(self._said, self._marks[index - 1].end())):
            mark = self._marks[index - 1]
        else:
            mark = None
        return Answer(bool(mark["yes"]), mark[0].strip()) if mark else None
