"""What a format has no field for, kept where its own tools will pass over it.

A mark's remark is a few words such as `kind=medication order=3`. A note's is one JSON object.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from chronotale.core.mentions import TimeType
from chronotale.core.records import Assertion, EventKind
from chronotale.pipelines.formats.dates import read_dates, written_dates
from chronotale.pipelines.formats.documents import Document, Mark

M = TypeVar("M", bound=Mark)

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


def remark(mark: M, plain: M) -> str:
    """How a mark differs from `plain`, which is what the format's own fields say of it."""
    words = [
        f"{name}={_word(getattr(mark, name))}"
        for name in _READERS
        if getattr(mark, name, None) != getattr(plain, name, None)
    ]
    if (values := getattr(mark, "values", ())) != getattr(plain, "values", ()):
        words.insert(0, "value=" + "|".join(map(_word, values)))
    return " ".join(words)


def remarked(plain: M, words: str | None, own_fields: Callable[[M], object]) -> M:
    """The mark with its remark laid over, unless someone has since changed the format's own fields."""
    changes: dict[str, Any] = {}
    try:
        for name, equals, word in (pair.partition("=") for pair in (words or "").split()):
            if equals and name == "value" and hasattr(plain, "values"):
                changes["values"] = tuple(_read(value, str) for value in word.split("|") if value)
            elif equals and name in _READERS and hasattr(plain, name):
                changes[name] = _read(word, _READERS[name])
    except ValueError:  # a person's comment, and not one of ours
        return plain
    mark = replace(plain, **changes)
    return mark if own_fields(mark) == own_fields(plain) else plain


def about(document: Document, **more: object) -> str:
    """The note's remark, in characters that are safe in any file."""
    kinds = None if document.events is None else sorted(document.event_kinds)
    facts = {"id": document.id, "patient_id": document.patient_id, "title": document.title}
    known = {name: fact for name, fact in (facts | written_dates(document.dates) | more).items() if fact}
    return json.dumps(known if kinds is None else known | {"event_kinds": kinds}).replace(">", r"\u003e")


def read_about(text: str) -> dict[str, Any]:
    try:
        return dict(json.loads(text or "{}"))
    except (ValueError, TypeError, RecursionError):
        raise ValueError(
            "what Chronotale wrote about the note is damaged. Remove it, or export again."
        ) from None


def with_about(document: Document, facts: Mapping[str, Any]) -> Document:
    if not facts:
        return document
    labels: dict[str, Any] = {
        name: str(facts[name]) for name in ("id", "patient_id", "title") if facts.get(name)
    }
    document = replace(document, dates=read_dates({**facts, **written_dates(document.dates)}), **labels)
    if "event_kinds" not in facts:
        return document
    return replace(
        document, events=document.events or (), event_kinds=frozenset(map(EventKind, facts["event_kinds"]))
    )


def _word(value: object) -> str:
    return _NONE if value is None else quote(str(value), safe=":+/")


def _read(word: str, reader: Callable[[str], Any]) -> Any:
    return None if word == _NONE else reader(unquote(word))
