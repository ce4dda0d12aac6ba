"""The results and reports of an ORU message, and the document of an MDM (HL7 v2, chapters 7 and 9)."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from chronotale.core.records import EventKind
from chronotale.pipelines.sources.documents.attachments import attachment_text, from_base64
from chronotale.pipelines.sources.documents.entries import Entry, Fields, identity
from chronotale.pipelines.sources.documents.hl7.fields import Context, coded, time_in
from chronotale.pipelines.sources.documents.hl7.messages import Message, Segment
from chronotale.pipelines.sources.documents.limits import UnreadableError

_WITHDRAWN = ("D", "W", "X")  # table 0085: deleted, posted in error, cannot be obtained
_NO_RESULT = ("I", "O", "N")  # pending, a detail of the order, not asked
_ORDER_CANCELLED = "X"  # table 0123
_GONE = ("CA", "OB")  # table 0273: deleted, obsolete
_CANCEL, _REPLACEMENTS, _ADDENDA = "T11", ("T09", "T10"), ("T05", "T06")
_WORDS_OF_A_RESULT = 6
_MEDIA = {"PDF": "application/pdf", "HTML": "text/html", "XML": "text/xml"}


def order_records(order: Message, context: Context) -> Iterator[Entry]:
    """An order's lines of text are one report, and each of its other observations is a result."""
    obr, observations = order["OBR"], order.groups("OBX")
    taken, reported = time_in(obr, 7), time_in(obr, 22) or context.sent
    own = identity(obr(3) or obr(2) or taken, obr(4) or obr(4, 2))
    shared: Fields = {"changed": reported, "withdrawn": obr(25) == _ORDER_CANCELLED}
    in_report = _lines_of_a_report([each["OBX"] for each in observations])
    results = [each for each in observations if each["OBX"].line not in in_report]
    yield from result_records(results, context, own, {"time": taken, "known": reported} | shared)
    if in_report:
        lines = [each["OBX"] for each in observations if each["OBX"].line in in_report]
        about: Fields = {"id": own, "title": obr(4, 2) or lines[0](3, 2), "note_time": reported}
        yield _note(obr, lines, context, about | shared, [nte.text(3) for nte in order.all("NTE")])


def result_records(
    observations: Sequence[Message], context: Context, order: str, shared: Fields
) -> Iterator[Entry]:
    """OBX-3 and OBX-4 identify a result within its order. A series of one test also needs its times."""
    named = Counter((each["OBX"](3), each["OBX"](4)) for each in observations)
    seen: Counter[str] = Counter()
    for each in observations:
        obx, code = each["OBX"], coded(each["OBX"], 3)
        value, withdrawn = _value(obx), shared.get("withdrawn") or _status(obx) in _WITHDRAWN
        if not withdrawn and (_status(obx) in _NO_RESULT or not any(value.values())):
            continue
        own = identity(
            "OBX", context.patient, order, code["code"], obx(4), named[obx(3), obx(4)] > 1 and obx(14)
        )
        seen[own] += 1
        remarks = (" ".join(nte.text(3).split()) for nte in each.all("NTE"))
        fields: Fields = {
            "id": identity(own, str(seen[own])),
            "kind": EventKind.TEST,
            "time": time_in(obx, 14) or shared["time"] or context.sent,
            "text": "; ".join(filter(None, [value["text"], *remarks])),
            "value": value["value"],
            "unit": obx(6) or obx(6, 2),
            "range": obx(7),
            "withdrawn": withdrawn,
        }
        yield context.event("results", obx, shared | code | fields)


def document_records(group: Message, context: Context, trigger: str) -> Iterator[Entry]:
    txa, lines = group["TXA"], list(group.all("OBX"))
    own, parent = txa(12) or txa(12, 3) or txa(16), txa(13) or txa(13, 3)
    if trigger in _REPLACEMENTS and parent not in ("", own):
        yield context.entry("notes", txa, {"id": parent, "withdrawn": True})
    if trigger in _ADDENDA and parent in ("", own):  # it must not replace the text that it adds to
        own = identity(own, "addendum", txa(6) or txa(7) or context.sent)
    fields: Fields = {
        "id": own,
        "title": txa(25) or txa(2, 2) or group["OBX"](3, 2) or txa(2),
        "note_time": time_in(txa, *((6, 7, 4) if trigger in _ADDENDA else (4, 6, 7))) or context.sent,
        "admitted": time_in(group["PV1"], 44),
        "discharged": time_in(group["PV1"], 45),
        "withdrawn": trigger == _CANCEL or txa(19) in _GONE,
    }
    if lines or fields["withdrawn"]:  # any other only announces a document, or a change of its status
        yield _note(txa, lines, context, fields)


def _status(obx: Segment) -> str:
    return obx(11)[:1]


def _value(obx: Segment) -> dict[str, str | None]:
    if obx(2) in ("CE", "CWE", "CNE"):
        words = zip(obx.repetitions(5, 2), obx.repetitions(5, 9), obx.repetitions(5), strict=True)
        return {"value": None, "text": ", ".join(filter(None, (a or b or c for a, b, c in words)))}
    if obx(2) == "SN":  # a comparator, a number, a separator and a second number
        return {"value": "".join(obx(5, part) for part in range(1, 5)).removeprefix("="), "text": None}
    return {"value": " ".join(obx.text(5).split()), "text": None}


def _lines_of_a_report(observations: Sequence[Segment]) -> set[int | None]:
    """Senders also give a result of a word or two as text, and a report as a run of plain strings."""
    counts = Counter((obx(2), obx.subcomponent(3)) for obx in observations)
    lines = [
        obx
        for obx in observations
        if obx(2) in ("ED", "RP")
        or (
            obx(2) in ("TX", "FT", "ST") and counts[obx(2), obx.subcomponent(3)] > 1 and not _is_numbered(obx)
        )
        or (obx(2) in ("TX", "FT") and _is_prose(obx.text(5)))
    ]
    only_text = all(obx(2) in ("TX", "FT", "ED", "RP") for obx in observations)
    return {obx.line for obx in (observations if lines and only_text else lines)}


def _is_numbered(obx: Segment) -> bool:
    """As the organisms of a culture are."""
    return obx(2) == "ST" and bool(obx(4)) and not _is_prose(obx.text(5)) and bool(obx.text(5))


def _is_prose(text: str) -> bool:
    return len(text.split()) > _WORDS_OF_A_RESULT or "\n" in text or text.rstrip().endswith((".", "}"))


def _note(
    head: Segment, lines: Sequence[Segment], context: Context, fields: Fields, remarks: Sequence[str] = ()
) -> Entry:
    standing = [obx for obx in lines if _status(obx) not in _WITHDRAWN]
    if fields["withdrawn"] or not standing:
        return context.entry(
            "notes",
            head,
            {"id": fields["id"], "changed": fields.get("changed") or context.sent, "withdrawn": True},
        )
    try:
        text = "\n".join([_text(standing), *remarks])
    except UnreadableError as error:
        return Entry("notes", head.line, {}, str(error))
    own = fields["id"] or hashlib.sha256(f"{fields['note_time']}{text}".encode()).hexdigest()[:12]
    return context.entry("notes", head, fields | {"id": own, "text": text, "encounter_id": context.visit})


def _text(observations: Sequence[Segment]) -> str:
    """Where there are lines of text, an attachment that has none is taken for their picture."""
    written = [obx for obx in observations if obx(2) not in ("ED", "RP")]
    parts = [
        (name, "\n".join(obx.text(5) for obx in own)) for name, own in groupby(written, lambda obx: obx(3, 2))
    ]
    lines = "\n".join(f"{name}:\n{text}" if name and parts[1:] else text for name, text in parts).strip()
    if lines.startswith(("{\\rtf", "<html", "<HTML", "<!DOCTYPE")):
        lines = attachment_text(lines.encode(), "text/html; charset=utf-8")
    texts = [lines] if lines else []
    for pieces in _attachments([obx for obx in observations if obx(2) == "ED"]):
        try:
            texts.append(_attached(pieces))
        except UnreadableError:
            if not lines:
                raise
    if not texts and any(obx(2) == "RP" for obx in observations):
        raise UnreadableError("its text lies in another file or at a URL, and nothing is fetched")
    return "\n\n".join(texts)


def _attachments(observations: Sequence[Segment]) -> list[list[Segment]]:
    """A long one comes in pieces, of which only the first begins as a file does."""
    attachments: list[list[Segment]] = []
    for obx in observations:
        first, last = (attachments[-1][at](5, 5) if attachments else "=" for at in (0, -1))
        if last.endswith("=") or obx(5, 5)[:6] == first[:6] or obx(3) != attachments[-1][0](3):
            attachments.append([])
        attachments[-1].append(obx)
    return attachments


def _attached(pieces: Sequence[Segment]) -> str:
    subtype, encoding, data = (
        pieces[0](5, 3).upper(),
        pieces[0](5, 4).upper(),
        "".join(obx(5, 5) for obx in pieces),
    )
    if encoding == "HEX":
        try:
            content = bytes.fromhex(data)
        except ValueError:
            raise UnreadableError("its attachment is not whole hexadecimal. Export it again") from None
    else:
        content = data.encode() if encoding == "A" else from_base64(data)
    return attachment_text(content, _MEDIA.get(subtype.rpartition("/")[2]))
