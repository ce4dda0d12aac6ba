"""Keeps what a format has no field for in comments, which the format's own tools ignore.

An annotation's remark is a few words such as `kind=medication order=3`. A note's is one JSON object.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar
from urllib.parse import quote, unquote

from chronotale.core.mentions import TimeType
from chronotale.core.records import Assertion, EventKind
from chronotale.pipelines.formats.dates import read_dates, written_dates
from chronotale.pipelines.formats.documents import Annotation, Document

M = TypeVar("M", bound=Annotation)

_NONE = "none"
_READERS: dict[str, Callable[[str], Any]] = {
    "start": int,
    "end": int,
    "type": TimeType,
    "mod": str,
    "freq": str,
    "kind": EventKind,
    "assertion": Assertion,
    "order": int,
    "optional": lambda word: word == "True",
    "relative": lambda word: word == "True",
}


def remark(annotation: M, plain: M) -> str:
    """How an annotation differs from `plain`, which is what the format's own fields say of it."""
    words = [
        f"{name}={_word(getattr(annotation, name))}"
        for name in _READERS
        if getattr(annotation, name, None) != getattr(plain, name, None)
    ]
    if (values := getattr(annotation, "values", ())) != getattr(plain, "values", ()):
        words.insert(0, "value=" + "|".join(map(_word, values)))
    return " ".join(words)


def remarked(plain: M, words: str | None, own_fields: Callable[[M], object]) -> M:
    """The annotation with its remark applied, unless someone has changed the format's own fields."""
    changes: dict[str, Any] = {}
    try:
        for name, equals, word in (pair.partition("=") for pair in (words or "").split()):
            if equals and name == "value" and hasattr(plain, "values"):
                changes["values"] = tuple(_read(value, str) for value in word.split("|") if value)
            elif equals and name in _READERS and hasattr(plain, name):
                changes[name] = _read(word, _READERS[name])
    except ValueError:  # a person's comment, and not one of ours
        return plain
    annotation = replace(plain, **changes)
    return annotation if own_fields(annotation) == own_fields(plain) else plain


def about(document: Document, blanked: re.Pattern[str], remarks: Mapping[str, str] | None = None) -> str:
    """The note's remark, in characters that are safe in any file.

    `blanked` matches what the file cannot hold, and has a space for. `remarks` are by annotation id.
    """
    facts = {
        "id": document.id,
        "patient_id": document.patient_id,
        "title": document.title,
        **written_dates(document.dates),
        "blanked": {match.start(): match[0] for match in blanked.finditer(document.text)},
        "remarks": {name: words for name, words in (remarks or {}).items() if words},
        "length": len(document.text),
        "times_unmarked": document.times is None and document.scate is None,
    }
    known: dict[str, object] = {name: fact for name, fact in facts.items() if fact}
    if document.events is not None:
        known["event_kinds"] = sorted(document.event_kinds)
    return json.dumps(known).replace(">", r"\u003e")


@dataclass(frozen=True, slots=True)
class About:
    """A note's remark as it was read. It is empty for another program's file."""

    labels: Mapping[str, Any] = field(default_factory=dict)
    dates: Mapping[str, str] = field(default_factory=dict)
    blanked: Mapping[int, str] = field(default_factory=dict)
    remarks: Mapping[str | None, str] = field(default_factory=dict)
    times_unmarked: bool = False
    event_kinds: frozenset[EventKind] | None = None
    length: int | None = None  # of the text

    @classmethod
    def read(cls, text: str) -> Self:
        try:
            facts = json.loads(text or "{}")
            return cls(
                {name: str(facts[name]) for name in ("id", "patient_id", "title") if facts.get(name)},
                written_dates(read_dates(facts)),
                {int(offset): chr(ord(character)) for offset, character in facts.get("blanked", {}).items()},
                {name: str(words) for name, words in facts.get("remarks", {}).items()},
                bool(facts.get("times_unmarked")),
                frozenset(map(EventKind, facts["event_kinds"])) if "event_kinds" in facts else None,
                facts.get("length"),
            )
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise ValueError(
                "what Chronotale wrote about the note is damaged. Remove it, or export again."
            ) from None

    def laid_over(self, document: Document) -> Document:
        """The document as it was before it was written. What the format's own fields say wins."""
        document = replace(
            document,
            text=self._unblanked(document.text),
            dates=read_dates({**self.dates, **written_dates(document.dates)}),
            times=None if self.times_unmarked and not document.times else document.times,
            annotated_length=self.length,
            **self.labels,
        )
        if self.event_kinds is None:
            return document
        return replace(document, events=document.events or (), event_kinds=self.event_kinds)

    def _unblanked(self, text: str) -> str:
        return re.sub(" ", lambda space: self.blanked.get(space.start(), " "), text) if self.blanked else text


def _word(value: object) -> str:
    return _NONE if value is None else quote(str(value), safe=":+/")


def _read(word: str, reader: Callable[[str], Any]) -> Any:
    return None if word == _NONE else reader(unquote(word))
