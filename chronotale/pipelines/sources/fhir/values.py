"""FHIR's data types as fields of text."""

import base64
import binascii
import math
from typing import Any
from urllib.parse import unquote

from chronotale.core.concepts.systems import LOCAL, URIS, system_named
from chronotale.pipelines.common.json_types import Json
from chronotale.pipelines.sources.documents import UnreadableError, attachment_text
from chronotale.pipelines.sources.fhir.entries import OURS, TARGET

Fields = dict[str, Any]

UNITS_OF_TIME = {"h": "hours", "d": "days", "wk": "weeks", "mo": "months", "a": "years"}  # by UCUM's code

_OUR_SYSTEMS = f"{OURS}system:"
_NO_CODES = ("NullFlavor", "data-absent-reason", "2.16.840.1.113883.5.1008")
_GROUPS = ("8716-3", "85353-1")  # LOINC's codes for vital signs as a whole, which servers add to each


class UnusableError(Exception):
    """The message says why a resource gives no record."""


def first(items: list[Json] | None) -> Json:
    return items[0] if items else {}


def listed(element: list[Json] | Json | None) -> list[Json]:
    """An element that repeats in one type of resource may be single in another."""
    return element if isinstance(element, list) else [element] if element else []


def target_id(*references: Json | None) -> str | None:
    return next((each[TARGET].get("id") for each in references if each and TARGET in each), None)


def codes_in(*concepts: Json | None) -> set[str]:
    return {coding.get("code") for concept in concepts if concept for coding in concept.get("coding", [])}


def words_for(concept: Json | None) -> str | None:
    codings = (concept or {}).get("coding", [])
    return (concept or {}).get("text") or next((c["display"] for c in codings if c.get("display")), None)


def coded(concept: Json | None) -> Fields:
    """A coding of a system that we know, and of those the one that the text names, else the text alone."""
    codings = [
        (system_named(unquote(coding.get("system", LOCAL).removeprefix(_OUR_SYSTEMS))), coding)
        for coding in (concept or {}).get("coding", [])
        if coding.get("code") and not coding.get("system", "").endswith(_NO_CODES)
    ]
    if not codings:
        return {"system": LOCAL, "code": words_for(concept), "description": words_for(concept)}
    text = str((concept or {}).get("text")).lower()
    system, coding = min(
        codings,
        key=lambda each: (
            each[0] not in URIS,
            each[1]["code"] in _GROUPS,
            not each[1].get("userSelected"),
            str(each[1].get("display", "")).lower() != text,
        ),
    )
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


def has_value(quantity: Json) -> bool:
    """Scripts that write FHIR from a table leave null or NaN in place of a missing number."""
    value = quantity.get("value")
    return math.isfinite(value) if isinstance(value, float) else value is not None


def quantity_in(holder: Json, name: str) -> Json:
    """A range is given as a quantity whose value is in words."""
    if ends := holder.get(f"{name}Range"):
        return {**ends.get("high", {}), **ends.get("low", {}), "value": _pair(ends, ("low", "high"), " to ")}
    return holder.get(f"{name}Quantity") or {}


def in_words(resource: Json, name: str) -> str | None:
    """The same choice, where it is an age or words."""
    age = resource.get(f"{name}Age") or quantity_in(resource, name)
    words: str | None = resource.get(f"{name}String")
    unit = age.get("unit") or UNITS_OF_TIME.get(age.get("code", ""), "")
    return f"at age {age['value']} {unit}".strip() if has_value(age) else words


def result(holder: Json) -> Fields:
    """An observation's or a component's value[x], with its range."""
    quantity, bounds = (
        quantity_in(holder, "value"),
        first(
            [each for each in holder.get("referenceRange", []) if codes_in(each.get("type")) <= {"normal"}]
        ),
    )
    value = quantity.get("value", holder.get("valueInteger"))
    text = holder.get("valueString") or coded(holder.get("valueCodeableConcept"))["code"]
    text = words_for(holder.get("valueCodeableConcept")) or text
    if value is not None and quantity.get("comparator"):
        value, text = None, f"{quantity['comparator']}{value}"
    elif "valueBoolean" in holder:
        text = "yes" if holder["valueBoolean"] else "no"
    elif holder.get("valueRange"):
        value, text = None, value
    elif ratio := holder.get("valueRatio"):
        text = _pair(ratio, ("numerator", "denominator"), ":")
    text = text or words_for(holder.get("dataAbsentReason")) or first(holder.get("note")).get("text")
    return {
        "value": _exact(value),
        "text": text or holder.get("valueDateTime") or holder.get("valueTime"),
        "unit": quantity.get("unit") or quantity.get("code"),
        "low": _exact(bounds.get("low", {}).get("value")),
        "high": _exact(bounds.get("high", {}).get("value")),
    }


def _pair(pair: Json, parts: tuple[str, str], between: str) -> str:
    return between.join(str(pair[part]["value"]) if has_value(pair.get(part, {})) else "?" for part in parts)


def _exact(number: object) -> str | None:
    return None if number is None else str(number)


def narrative(xhtml: str) -> str:
    try:
        return attachment_text(xhtml.encode(errors="replace"), "text/html; charset=utf-8")
    except UnreadableError as error:
        raise UnusableError(str(error)) from None


def attached_text(attachments: list[Json]) -> str:
    """All the parts of one type, which is plain text where there is a choice."""
    parts: dict[str, list[str]] = {}
    reason = "it has no text"
    for attachment in sorted(attachments, key=lambda each: "text/plain" not in each.get("contentType", "")):
        content = attachment.get(TARGET, {}) | attachment
        kind = content.get("contentType", "").partition(";")[0]
        if parts and kind not in parts:
            continue
        if not content.get("data"):
            reason = "its text lies at a URL, and nothing is fetched"
            continue
        try:
            text = attachment_text(base64.b64decode(content["data"]), content.get("contentType"))
        except binascii.Error:
            raise UnusableError("its attachment is not base64") from None
        except UnreadableError as error:
            reason = str(error)
            if parts:  # the rest would pass for the whole
                raise UnusableError(reason) from None
        else:
            parts.setdefault(kind, []).append(text)
    if not parts:
        raise UnusableError(reason)
    return "\n\n".join(dict.fromkeys(*parts.values()))
