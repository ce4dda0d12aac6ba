"""Adds to a resource whatever `import` would not read from it, so that an export loads back the same."""

from contextlib import suppress
from dataclasses import fields
from datetime import datetime

from chronotale.core.concepts.systems import plain_code
from chronotale.core.intervals import Moment
from chronotale.core.records import Code, CodedEvent, Encounter, Patient
from chronotale.pipelines.common.json_types import Json
from chronotale.pipelines.sources.fhir.extensions import FIELDS, extension
from chronotale.pipelines.sources.fhir.resources import records_of
from chronotale.pipelines.sources.fhir.values import UnusableError

_Written = str | bool | None


def with_extension(resource: Json, record: Patient | Encounter | CodedEvent) -> Json:
    wanted, read = _fields(record), {}
    if resource["resourceType"] != "Encounter" or isinstance(record, Encounter):
        with suppress(UnusableError):
            read = records_of(resource)[0][1]
    if isinstance(record, CodedEvent) and read.get("code"):
        read["code"] = plain_code(read["system"], read["code"])
        with suppress(ValueError):
            read["known"] = Moment.parse(read.get("known") or read.get("time") or "").known.isoformat()
    lacking = {name: value for name, value in wanted.items() if (read.get(name) or None) != (value or None)}
    if isinstance(record, CodedEvent):
        lacking["kind"] = wanted["kind"]  # which marks it as a coded event, whatever its type of resource
    return resource | {"extension": extension(lacking)} if lacking else resource


def _fields(record: Patient | Encounter | CodedEvent) -> dict[str, _Written]:
    values = {field.name: getattr(record, field.name) for field in fields(record)}
    if isinstance(record, CodedEvent):
        values |= {"known": record.known_since, "lifelong": record.known_since is None}
        for prefix, code in (("", record.code), ("group_", record.group)):
            values |= {prefix + part.name: code and getattr(code, part.name) for part in fields(Code)}
    return {name: _written(value) for name, value in values.items() if name in FIELDS}


def _written(value: object) -> _Written:
    if value is None or isinstance(value, bool):
        return value
    return value.isoformat() if isinstance(value, datetime) else str(value)
