"""The extension in which an export keeps what FHIR has no element for, so that it loads back the same."""

import re
from collections.abc import Mapping

from chronotale.pipelines.common.json_types import Json
from chronotale.pipelines.sources.fhir.entries import OURS
from chronotale.pipelines.sources.fhir.values import Fields

URL = f"{OURS}record"
FLAGS = ("synthetic", "principal", "billing", "lifelong", "ended_in_death")
_WORDS = (
    "kind assertion status system code description group_system group_code group_description encounter_id "
    "part_of time known start end born died followed_until value text unit low high reason"
)
FIELDS = (*FLAGS, *_WORDS.split())

_OFFSET = re.compile(r"(?<=T\d\d:\d\d:\d\d)(Z|[+-]\d\d:\d\d)$")
_TIMES = ("time", "known", "start", "end", "died", "note_time")


def is_ours(resource: Json) -> bool:
    return any(tag.get("system", "").startswith(OURS) for tag in resource.get("meta", {}).get("tag", []))


def extension(fields: Mapping[str, str | bool | None]) -> list[Json]:
    """A field that is blank has the value false."""
    parts = [
        {"url": name} | ({"valueString": value} if isinstance(value, str) else {"valueBoolean": bool(value)})
        for name, value in fields.items()
    ]
    return [{"url": URL, "extension": parts}] if parts else []


def exported_fields(resource: Json) -> Fields:
    parts = (
        part for each in resource.get("extension", []) if each.get("url") == URL for part in each["extension"]
    )
    return {
        part["url"]: part.get("valueString") or part.get("valueBoolean") or None
        for part in parts
        if part["url"] in FIELDS
    }


def with_exported_fields(resource: Json, records: list[tuple[str, Fields]]) -> list[tuple[str, Fields]]:
    """An export's times are the record's own wall clock, and its ids and `issued` are of our making."""
    kind, fields = records[0]
    fields |= {name: _OFFSET.sub("", fields[name]) for name in _TIMES if fields.get(name)}
    return [
        (kind, fields | exported_fields(resource) | {"counter": True, "changed": None, "withdrawn": False})
    ]
