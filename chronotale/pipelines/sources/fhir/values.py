"""FHIR's data types as fields of text."""

import base64
import binascii
from email.message import Message
from html.parser import HTMLParser
from typing import Any
from urllib.parse import unquote

from chronotale.core.concepts.systems import LOCAL, URIS, system_named
from chronotale.pipelines.common.json_types import Json
from chronotale.pipelines.sources.fhir.entries import TARGET

Fields = dict[str, Any]

_OUR_SYSTEMS = "urn:chronotale:system:"
_BLOCKS = {"p", "div", "br", "tr", "li", "h1", "h2", "h3", "h4", "h5", "h6"}


class UnusableError(Exception):
    """The message says why a resource gives no record."""


def first(items: list[Json] | None) -> Json:
    return items[0] if items else {}


def target_id(*references: Json | None) -> str | None:
    return next((each[TARGET].get("id") for each in references if each and TARGET in each), None)


def codes_in(*concepts: Json | None) -> set[str]:
    return {coding.get("code") for concept in concepts if concept for coding in concept.get("coding", [])}


def words_for(concept: Json | None) -> str | None:
    codings = (concept or {}).get("coding", [])
    return (concept or {}).get("text") or next((c["display"] for c in codings if c.get("display")), None)


def coded(concept: Json | None) -> Fields:
    """The first coding of a system that we know, else the first, else the text alone."""
    codings = [
        (system_named(unquote(coding.get("system", LOCAL).removeprefix(_OUR_SYSTEMS))), coding)
        for coding in (concept or {}).get("coding", [])
        if coding.get("code") and "NullFlavor" not in coding.get("system", "")
    ]
    if not codings:
        return {"system": LOCAL, "code": words_for(concept), "description": words_for(concept)}
    system, coding = min(codings, key=lambda each: each[0] not in URIS)
    return {
        "system": system,
        "code": coding["code"],
        "description": coding.get("display") or words_for(concept),
    }


def timed(resource: Json, name: str) -> Fields:
    """A choice of types, such as effective[x]."""
    period = resource.get(f"{name}Period") or {}
    time = resource.get(f"{name}DateTime") or resource.get(f"{name}Instant") or period.get("start")
    return {"time": time, "end": period.get("end")}


def in_words(resource: Json, name: str) -> str | None:
    """The same choice, where it is an age or words."""
    age = resource.get(f"{name}Age", {})
    words: str | None = resource.get(f"{name}String")
    return f"at age {age['value']} {age.get('unit', '')}".strip() if "value" in age else words


def result(holder: Json) -> Fields:
    """An observation's or a component's value[x], with its range."""
    quantity, bounds = holder.get("valueQuantity") or {}, first(holder.get("referenceRange"))
    value = quantity.get("value", holder.get("valueInteger"))
    text = holder.get("valueString") or words_for(holder.get("valueCodeableConcept"))
    if value is not None and quantity.get("comparator"):
        value, text = None, f"{quantity['comparator']}{value}"
    elif "valueBoolean" in holder:
        text = "yes" if holder["valueBoolean"] else "no"
    for name, parts, between in (
        ("Range", ("low", "high"), " to "),
        ("Ratio", ("numerator", "denominator"), ":"),
    ):
        if pair := holder.get(f"value{name}"):
            text = between.join(str(pair.get(part, {}).get("value", "?")) for part in parts)
    text = text or words_for(holder.get("dataAbsentReason")) or first(holder.get("note")).get("text")
    return {
        "value": _exact(value),
        "text": text or holder.get("valueDateTime") or holder.get("valueTime"),
        "unit": quantity.get("unit") or quantity.get("code"),
        "low": _exact(bounds.get("low", {}).get("value")),
        "high": _exact(bounds.get("high", {}).get("value")),
    }


def _exact(number: object) -> str | None:
    return None if number is None else str(number)


def dose(dosage: Json) -> str | None:
    amount = first(dosage.get("doseAndRate")).get("doseQuantity") or dosage.get("dose") or {}
    has_both = amount.get("unit") and "value" in amount
    return dosage.get("text") or (f"{amount['value']} {amount['unit']}" if has_both else None)


def attached_text(attachments: list[Json]) -> str:
    """All the parts of one type, which is plain text where there is a choice."""
    parts: dict[str, list[str]] = {}
    reason = "it has no text"
    for attachment in sorted(attachments, key=lambda each: "text/plain" not in each.get("contentType", "")):
        content = attachment.get(TARGET, {}) | attachment
        header = Message()
        header["Content-Type"] = content.get("contentType", "text/plain")
        if not content.get("data"):
            reason = "its text lies at a URL, and nothing is fetched"
        elif header.get_content_subtype() not in ("plain", "markdown", "html", "xhtml+xml"):
            reason = f"its attachment is {header.get_content_type()}, not text"
        else:
            try:
                text = base64.b64decode(content["data"]).decode(header.get_content_charset("utf-8-sig"))
            except (binascii.Error, UnicodeError, LookupError):
                raise UnusableError("its attachment is not base64 of text in the stated charset") from None
            kind = header.get_content_subtype()
            parts.setdefault(kind, []).append(_Page.text_of(text) if "html" in kind else text)
    if not parts:
        raise UnusableError(reason)
    return "\n\n".join(dict.fromkeys(next(iter(parts.values()))))


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    @classmethod
    def text_of(cls, html: str) -> str:
        page = cls()
        page.feed(html)
        page.close()
        return "".join(page.parts).strip()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.parts.append("\n" if tag in _BLOCKS else " " if tag in ("td", "th") else "")

    def handle_data(self, data: str) -> None:
        if not self.cdata_elem:  # a script or a style
            self.parts.append(data)
