"""Which time each event is tied to."""

from dataclasses import dataclass

from chronotale.core.mentions import TimeType
from chronotale.core.timeline.sentences import Sentence, TimeWords


@dataclass(frozen=True, slots=True)
class Link:
    time: TimeWords
    sentence: Sentence


def links(sentences: list[Sentence]) -> list[list[Link | None]]:
    found = []
    for sentence in sentences:
        times = [time for time in sentence.times if time.mention.type is not TimeType.SET]
        row: list[Link | None] = []
        for event in sentence.events:
            time = min(times, key=lambda t: max(t.first - event.last, event.first - t.last), default=None)
            row.append(time and Link(time, sentence))
        found.append(row)
    return found
