"""The counts behind each figure, and the mistakes behind the counts."""

import json
from collections import defaultdict
from dataclasses import asdict, dataclass, field

from chronotale.core.mentions import Span, TimeType
from chronotale.pipelines.formats import Document

_CONTEXT = 40  # characters on each side of a mistake


@dataclass(slots=True)
class Count:
    right: int = 0
    gold: int = 0
    found: int = 0

    def add(self, *, gold: bool = True, found: bool = True, right: bool) -> None:
        self.right += right
        self.gold += gold
        self.found += found

    @property
    def precision(self) -> float:
        return self.right / max(1, self.found)

    @property
    def recall(self) -> float:
        return self.right / max(1, self.gold)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(1, self.gold + self.found)


@dataclass(frozen=True, slots=True)
class Mistake:
    id: str
    start: int
    end: int
    what: str
    text: str
    gold: str | None
    found: str | None
    context: str

    def __str__(self) -> str:
        sides = [f"{side} {said}" for side, said in (("gold", self.gold), ("found", self.found)) if said]
        location = f"{self.id}:{self.start}-{self.end}"
        return f"{location}: {self.what} {self.text!r}: {', '.join([*sides, f'in {self.context!r}'])}"


@dataclass(frozen=True, slots=True)
class Figure:
    name: str
    value: float
    support: int  # how many it rests on
    meaning: str


# A figure's name, its count, the measure taken of that, and what it means.
_FIGURES = (
    ("span_f1", "span", "f1", "times found, whatever their type"),
    ("span_precision", "span", "precision", "found times that the gold has"),
    ("span_recall", "span", "recall", "gold times that were found"),
    ("type", "type", "recall", "gold times found with the right type"),
    ("value", "value", "recall", "gold times found with a right value"),
    ("cases", "cases", "recall", "notes with every time right and no false alarm"),
    ("event_f1", "event", "f1", "events found with the right kind"),
    ("event_recall", "event span", "recall", "gold events that were found, whatever their kind"),
    ("negation_f1", "negation", "f1", "negation, on found events"),
    ("link", "link", "recall", "found events tied to the right time"),
    ("order", "order", "recall", "pairs of found events in the right order"),
    ("scate_f1", "entity", "f1", "SCATE entities with the right span, type and properties"),
    ("scate_precision", "entity", "precision", "found entities that the gold has"),
    ("scate_recall", "entity", "recall", "gold entities that were found"),
    ("scate_span_f1", "entity span", "f1", "SCATE entities with the right span and type"),
)


@dataclass(slots=True)
class Tally:
    notes: int = 0
    counts: defaultdict[str, Count] = field(default_factory=lambda: defaultdict(Count))
    mistakes: list[Mistake] = field(default_factory=list)

    def note(
        self, document: Document, span: Span, what: str, gold: str | None = None, found: str | None = None
    ) -> None:
        start, end = span
        context = " ".join(document.text[max(0, start - _CONTEXT) : end + _CONTEXT].split())
        self.mistakes.append(
            Mistake(document.id, start, end, what, document.text[start:end], gold, found, context)
        )

    def figures(self) -> list[Figure]:
        """Those for which the gold has something to say."""
        figures = [
            Figure(name, getattr(self.counts[count], measure), self.counts[count].gold, meaning)
            for name, count, measure, meaning in _FIGURES
            if self.counts[count].gold
        ]
        classes = self.counts[TimeType.DATE], self.counts[TimeType.DURATION]
        if total := sum(count.gold for count in classes):
            weighted = sum(count.f1 * count.gold for count in classes) / total
            figures.append(
                Figure("relative_f1", weighted, total, "DATE against DURATION on relative phrases")
            )
        return figures

    def as_json(self, *, errors: bool) -> str:
        record = {"notes": self.notes} | {figure.name: round(figure.value, 3) for figure in self.figures()}
        return json.dumps(record | {"errors": list(map(asdict, self.mistakes))} if errors else record)

    def as_text(self, *, errors: bool) -> str:
        rows = (f"{f.name:<16}{f.value:.3f}{f.support:>9,}  {f.meaning}" for f in self.figures())
        table = [f"{'figure':<16}score{'of':>9}", *rows]
        return "\n".join([*map(str, self.mistakes), "", *table] if errors and self.mistakes else table)
