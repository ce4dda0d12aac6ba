"""Turns each message of a feed into records, by its type."""

from collections import Counter
from collections.abc import Iterator

from chronotale.pipelines.sources.documents.entries import Entry
from chronotale.pipelines.sources.documents.hl7.admissions import Admissions, admission_records, patient
from chronotale.pipelines.sources.documents.hl7.fields import Context, patient_id, time_in
from chronotale.pipelines.sources.documents.hl7.messages import Message
from chronotale.pipelines.sources.documents.hl7.observations import (
    document_records,
    order_records,
    result_records,
)
from chronotale.pipelines.sources.documents.limits import UnreadableError, check_size

_TYPES = ("ADT", "ORU", "MDM")
_WITHOUT_A_PATIENT = ("A20",)  # a bed's status


def message_records(message: Message, admissions: Admissions, passed_over: Counter[str]) -> Iterator[Entry]:
    msh = message["MSH"]
    type_, trigger = msh(9), msh(9, 2) or message["EVN"](1)
    try:
        check_size(message.size)
        if not type_:
            raise UnreadableError("MSH-9 does not say what type of message it is")
        if type_ not in _TYPES or trigger in _WITHOUT_A_PATIENT:
            passed_over[f"{type_[:10]} messages"] += 1
            return
        groups = message.groups("PID")
        if not groups or not all(map(_patient_of, groups)):
            raise UnreadableError("it names no patient in PID-3")
    except UnreadableError as error:
        yield Entry("messages", msh.line, {}, str(error))
        return
    sent = time_in(msh, 7)
    for group in groups:
        context = Context(_patient_of(group), group["PV1"](19) or group["PID"](18), sent)
        yield from patient(group["PID"], context)
        if type_ == "ADT":
            occurred = time_in(message["EVN"], 6, 2) or sent
            yield from admission_records(group, context, trigger, occurred, admissions)
            yield from result_records(group.groups("OBX"), context, context.visit, {"time": occurred})
        elif type_ == "MDM":
            yield from document_records(group, context, trigger)
        else:
            for order in group.groups("OBR") or [group]:
                if not order["OBX"].line:
                    passed_over["orders with no results"] += 1
                yield from order_records(order, context)


def _patient_of(group: Message) -> str:
    pid = group["PID"]
    return patient_id(pid, 3) or pid(2) or pid(4)
