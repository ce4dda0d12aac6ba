"""The resources in FHIR files, with the references that we need looked up. No URL is ever fetched."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import Any, NamedTuple

from chronotale.core.errors import ChronotaleError
from chronotale.pipelines.common.json_types import Json
from chronotale.pipelines.formats.notes import NOT_UTF8
from chronotale.pipelines.sources.fhir.r5 import as_r4
from chronotale.pipelines.sources.files import File
from chronotale.pipelines.sources.sheets import TABLE_SUFFIXES

MAX_BUNDLE_BYTES = 150 * 10**6
MAX_NESTING = 100
TARGET = "#target"  # added to a reference that was found
DELETED = "#deleted"  # marks what stands in for a resource that a bundle deletes
UNNAMED = "#unnamed"  # marks a resource that came without an id
OURS = "urn:chronotale:"

_POINTED_AT = ("Patient", "Encounter", "Medication", "Binary", "Condition", "DocumentReference")
_PLAIN_REFERENCE = re.compile(r"(?:^|/)(Patient|Encounter|DocumentReference)/([^/?]+)(?:/_history/.*)?$")
_ADDRESS = re.compile(r"(?:^|/)([A-Z][A-Za-z]+)/([^/?]+)(?:/_history/([^/]+))?$")
_ESSENTIALS = ("resourceType", "id", "code", "ingredient", "contentType", "data", "verificationStatus")


class BundleEntry(NamedTuple):
    file: str
    row: int  # the line of NDJSON, or the position in a bundle
    resource: Json
    fault: str | None = None
    written: Json | None = None  # before it was given its R4 form

    @property
    def type(self) -> str:
        return str(self.resource.get("resourceType", "unreadable"))


def is_fhir(file: File) -> bool:
    if file.suffix in TABLE_SUFFIXES:
        return False
    head = file.head().lstrip()
    return head.startswith(("{", "[")) and bool(re.search(r'(?<!\\)"resourceType"\s*:', head))


def linked_entries(files: Sequence[File]) -> Iterator[BundleEntry]:
    with closing(_Index(files)) as index:
        for file in files:
            for entries, near in _groups(file):
                for entry in entries:
                    with suppress(
                        AttributeError, TypeError, KeyError
                    ):  # its reader will say that it is misshapen
                        _link(entry.resource, near, index)
                    yield entry


def _groups(file: File) -> Iterator[tuple[list[BundleEntry], dict[str, Json]]]:
    """Each document's entries, and those of them that others may point at, by address."""
    for line, document in _documents(file):
        if isinstance(document, str):
            yield [BundleEntry(str(file), line or 1, {}, document)], {}
            continue
        entries = []
        near: dict[str, Json] = {}
        for position, (url, written) in enumerate(_resources(document, None, file, 0), 1):
            resource = as_r4(written)
            entries.append(BundleEntry(str(file), line or position, resource, written=written))
            near |= dict.fromkeys(_addresses(resource, url), resource)
        yield entries, near


def _documents(file: File) -> Iterator[tuple[int | None, Any]]:
    """Each line of NDJSON or what is wrong with it, or else the whole file."""
    first, *more = re.split(r"\s*[\r\n]\s*", file.head().strip(), maxsplit=1)
    try:
        if more and first.startswith("{") and first.endswith("}"):
            for number, line in enumerate(file.lines(), 1):
                if line := line.strip().lstrip("\ufeff"):
                    try:
                        document = json.loads(line, strict=False)
                    except ValueError:
                        document = None
                    yield (
                        number,
                        document if isinstance(document, dict) else "the line is not one JSON object",
                    )
        else:
            yield from _whole(file)
    except RecursionError:
        raise _too_deep(file) from None


def _whole(file: File) -> Iterator[tuple[None, Any]]:
    with file.opened() as stream:
        content = stream.read(MAX_BUNDLE_BYTES + 1)
    if len(content) > MAX_BUNDLE_BYTES:
        raise ChronotaleError(
            f"{file} is over the limit of {MAX_BUNDLE_BYTES // 10**6} MB a bundle. Export it as bulk NDJSON."
        )
    try:
        text = content.decode("utf-8-sig")
        decoder, position = json.JSONDecoder(strict=False), len(text) - len(text.lstrip())
        while position < len(text):  # NDJSON whose first line is very long comes here too
            document, position = decoder.raw_decode(text, position)
            position = match.start() if (match := re.compile(r"\S").search(text, position)) else len(text)
            yield None, document
    except UnicodeDecodeError:
        raise ChronotaleError(f"{file}: {NOT_UTF8}") from None
    except ValueError as error:
        line = getattr(error, "lineno", 1)
        raise ChronotaleError(
            f"{file}, line {line}: not valid JSON. Check that it was copied whole."
        ) from None


def _too_deep(file: File) -> ChronotaleError:
    return ChronotaleError(
        f"{file} is nested deeper than the limit of {MAX_NESTING} levels. Export it again."
    )


def _resources(
    node: Any, url: object, file: File, depth: int, sent: object = None
) -> Iterator[tuple[object, Json]]:
    if depth > MAX_NESTING:
        raise _too_deep(file)
    if isinstance(node, list):
        for each in node:
            yield from _resources(each, None, file, depth + 1, sent)
    elif isinstance(node, dict):
        if node.get("resourceType") == "Bundle":
            yield from _resources(node.get("entry"), None, file, depth + 1, _sent(node))
        elif "resourceType" in node:
            if url and not node.get("id"):
                node |= {"id": re.split("[/:]", str(url))[-1], UNNAMED: True}
            with suppress(AttributeError, TypeError, KeyError):
                ours = (each for each in node["identifier"] if each.get("system", "").startswith(OURS))
                node["id"] = next(
                    (each["value"] for each in ours), node["id"]
                )  # FHIR may not allow it as one
            yield url, node
        elif deleted := _deleted(node, sent):
            yield None, deleted
        else:
            yield from _resources(node.get("resource"), node.get("fullUrl"), file, depth + 1)


def _sent(bundle: Json) -> object:
    """When its requests were made. A history is put together long after them."""
    meta = bundle.get("meta")
    time = (meta.get("lastUpdated") if isinstance(meta, dict) else None) or bundle.get("timestamp")
    return time if bundle.get("type") in ("transaction", "batch") else None


def _deleted(entry: Json, sent: object) -> Json | None:
    """A history, and the list of deletions of a bulk export, name what is gone by its address alone."""
    request, response = entry.get("request"), entry.get("response")
    if not isinstance(request, dict) or request.get("method") != "DELETE":
        return None
    if not (address := _ADDRESS.search(str(request.get("url")))):
        return {"resourceType": "conditional deletion"}
    response = response if isinstance(response, dict) else {}
    tag = re.search(r"\d+", str(response.get("etag", "")))
    meta = {"lastUpdated": response.get("lastModified", sent), "versionId": address[3] or (tag and tag[0])}
    return {"resourceType": address[1], "id": address[2], "meta": meta, DELETED: True}


def _addresses(resource: Json, url: object) -> Iterator[str]:
    kind, identifiers = resource["resourceType"], resource.get("identifier")
    if kind in _POINTED_AT and DELETED not in resource:
        yield from (str(url), f"{kind}/{resource.get('id')}", f"urn:uuid:{resource.get('id')}")
        for each in identifiers if isinstance(identifiers, list) else []:
            if isinstance(each, dict):
                yield f"{kind}?identifier={each.get('system')}|{each.get('value')}"


def _link(resource: Json, near: dict[str, Json], index: "_Index") -> None:
    contained = {f"#{each.get('id')}": each for each in resource.get("contained", [])}
    context = resource.get("context") or {}

    def inner(name: str, part: str) -> list[Any]:
        return [each.get(part) for each in resource.get(name, [])]

    wanted = {
        "Patient": [resource.get("subject"), resource.get("patient"), *inner("link", "other")],
        "Encounter": [
            resource.get("encounter"),
            resource.get("partOf"),
            context,
            *context.get("encounter", []),
        ],
        "Medication": [resource.get("medicationReference")],
        "Binary": inner("content", "attachment") + resource.get("presentedForm", []),
        "DocumentReference": inner("relatesTo", "target"),
        "Condition": inner("diagnosis", "condition") + resource.get("reasonReference", [])
        if resource["resourceType"] == "Encounter"
        else [],
    }
    for kind, references in wanted.items():
        for reference in (each for each in references if isinstance(each, dict)):
            address = reference.get("reference") or reference.get("url")
            identifier = reference.get("identifier")
            if address in contained and kind in ("Patient", "Encounter"):
                # Its id holds only within this resource, and another's may be the same.
                identifier = _main_identifier(contained[address])
                address = None
            if not address and identifier:
                address = f"{kind}?identifier={identifier.get('system')}|{identifier.get('value')}"
            if not address:
                continue
            if plain := _PLAIN_REFERENCE.search(address):
                target: Json | None = {"resourceType": plain[1], "id": plain[2]}
            else:
                relative = "/".join(address.partition("/_history/")[0].split("/")[-2:])
                target = contained.get(address) or near.get(address) or near.get(relative)
                target = target or index.find(address) or index.find(relative)
            if not target and kind == "Patient" and address.startswith("Patient?identifier="):
                value = re.split("[=|]", address)[-1]  # which the store may know as an MRN
                target = None if value == "None" else {"resourceType": kind, "id": value}
            if target and target.get("resourceType") == kind:
                reference[TARGET] = _essentials(target)


def _main_identifier(resource: Json) -> Json | None:
    identifiers = resource.get("identifier", [])
    mrns = [
        each
        for each in identifiers
        if any(coding.get("code") == "MR" for coding in each.get("type", {}).get("coding", []))
    ]
    return next(iter(mrns or identifiers), None)


def _essentials(target: Json) -> Json:
    return {key: target[key] for key in _ESSENTIALS if key in target}


class _Index:
    """What references point at in other files. It is built on disk, and only once one is asked for."""

    def __init__(self, files: Sequence[File]) -> None:
        self._files = files
        self._database: sqlite3.Connection | None = None

    def find(self, address: str) -> Json | None:
        if self._database is None:
            self._database = sqlite3.connect("")
            self._database.execute("CREATE TABLE targets (address TEXT PRIMARY KEY, resource TEXT)")
            rows = (
                (ascii(address), json.dumps(_essentials(target)))
                for file in self._files
                for _, near in _groups(file)
                for address, target in near.items()
            )
            self._database.executemany("INSERT OR IGNORE INTO targets VALUES (?, ?)", rows)
        query = "SELECT resource FROM targets WHERE address = ?"
        row = self._database.execute(query, [ascii(address)]).fetchone()
        return json.loads(row[0]) if row else None

    def close(self) -> None:
        if self._database:
            self._database.close()
