"""Feeds as interface engines write them. All names are made up."""

import base64

import pytest

from chronotale.core.errors import ChronotaleError
from chronotale.db.patients import record_counts
from chronotale.pipelines.sources.documents.hl7 import messages

pytestmark = pytest.mark.slow  # in all

PID = "PID|1||123456789^^^SSA^SS~447^^^ELM^MR||Quillon^Boris||19461102000000|M"


def segment(name, **fields):
    given = {int(key[1:]): value for key, value in fields.items()}
    return "|".join([name, *(given.get(number, "") for number in range(1, max(given) + 1))])


def message(type_, sent, *segments, pid=PID):
    return "\r".join([f"MSH|^~\\&|APP|ELM|||{sent}||{type_}|{sent}|P|2.5.1", pid, *segments, ""])


def obx(value, type_="NM", code="2823-3^Potassium^LN", status="F", **more):
    return segment("OBX", f2=type_, f3=code, f5=value, f11=status, **more)


def oru(sent, *observations, order="L-1", status="F"):
    obr = segment("OBR", f3=order, f4="BMP^Basic panel", f7="202403132340", f22=sent, f25=status)
    return message("ORU^R01", sent, obr, *observations)


def adt(trigger, sent, *segments, pid=PID, **visit):
    return message(
        f"ADT^{trigger}", sent, segment("PV1", **{"f2": "I", "f19": "V-1"} | visit), *segments, pid=pid
    )


def mdm(trigger, sent, *lines, number="D-1", **more):
    txa = segment("TXA", f2="PN^Progress note", f4="202403131530", f12=number, **more)
    return message(f"MDM^{trigger}", sent, txa, *(obx(line, "TX", "11506-3^Note^LN") for line in lines))


@pytest.fixture(params=[1, -1], ids=["in order", "reversed"])
def feed(request):
    """Imports a file a night."""

    def import_each(load, *sent):
        for night, text in enumerate(sent[:: request.param]):
            load({"feed.hl7": text}, f"night{night}", source="ward")

    return import_each


def stays(load):
    return [(s.kind, str(s.start), s.end and str(s.end)) for h in load.histories for s in h.encounters]


RESULT = oru("202403140810", obx("5.9", f6="mmol/L", f7="3.5-5.1"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.hl7", RESULT),
        ("a.txt", RESULT.replace("\r", "\r\n\r\n")),
        ("a", RESULT.replace("\r", "\n")),
        ("a.dat", f"\x0b{RESULT}\x1c\r"),
        ("a.hl7", f"FHS|^~\\&|APP\rBHS|^~\\&|APP\r{RESULT}BTS|1\rFTS|1\r"),
        ("a.hl7", RESULT.replace("|", "!").replace("^", "$")),
        ("a.hl7", RESULT.encode("utf-16")),
    ],
)
def test_how_a_feed_was_framed_changes_nothing(load, name, content):
    load({name: content})
    ((event,), (history,)) = load.events, load.histories
    assert (history.patient.id, history.patient.name, str(history.patient.born)) == (
        "447",
        "Boris Quillon",
        "1946-11-02",
    )
    assert (event.code.system, event.value, event.unit, event.low, event.high) == (
        "LOINC",
        5.9,
        "mmol/L",
        3.5,
        5.1,
    )
    assert (str(event.time), str(event.known)) == ("2024-03-13T23:40", "2024-03-14 08:10:00")


@pytest.mark.parametrize(
    ("observation", "value", "text"),
    [
        (obx(">^1000", "SN"), None, ">1000"),
        (obx("^1^:^80", "SN"), None, "1:80"),
        (obx("^4.2", "SN"), 4.2, None),
        (obx("260373001^Detected^SCT", "CWE"), None, "Detected"),
        (obx("Negative", "TX"), None, "Negative"),
        (obx("0") + "\rNTE|1||Haemolysed", 0, "Haemolysed"),
    ],
)
def test_each_type_of_value(load, observation, value, text):
    load({"a.hl7": oru("202403140810", observation, obx("", code="X^Pending", status="I"))})
    assert [(event.value, event.text) for event in load.events] == [(value, text)]


def test_a_series_and_two_patients_in_one_message_stay_apart(load):
    series = [obx(value, f14=time) for value, time in (("4", "202403130800"), ("5", "202403131200"))]
    other = (
        "PID|2||448||Thorvale^Annika||19510614|F\r"
        + segment("OBR", f3="L-2", f7="20240313")
        + "\r"
        + obx("6")
    )
    load({"a.hl7": oru("202403140810", *series, other)})
    assert [(e.patient_id, e.value) for e in load.events] == [("447", 4), ("447", 5), ("448", 6)]


@pytest.mark.parametrize(
    ("later", "values"),
    [
        (oru("202403150900", obx("4.9", status="C"), status="C"), {4.9, 140}),
        (oru("202403150900", obx("", status="D")), {140}),
        (oru("202403150900", obx("5.9", status="W")), {140}),
        (oru("202403150900", obx("", status="U")), {5.9, 140}),
        (oru("202403150900", obx("4.9"), order="L-2"), {5.9, 4.9, 140}),
    ],
    ids=["corrected", "deleted", "wrong", "made final", "another order"],
)
def test_a_later_message_about_one_result(load, feed, later, values):
    feed(load, oru("202403140810", obx("5.9", status="P"), obx("140", code="2951-2^Sodium^LN")), later)
    assert sorted(event.value for event in load.events) == sorted(values)


def test_the_text_of_an_order_is_one_report(load):
    lines = [
        obx(text, "TX", "CXR^Findings")
        for text in ("Left base\\.br\\opacity", "", "No effusion \\T\\ no\nCHF\nor mass")
    ]
    load({"a.hl7": oru("202403140810", *lines, obx("Pneumonia", "TX", "IMP^Impression"))})
    (note,) = load.notes
    assert (
        note.text == "Findings:\nLeft base\nopacity\n\nNo effusion & no\nCHF\nor mass\nImpression:\nPneumonia"
    )
    assert load.events == []


def test_an_attachment_may_come_in_pieces(load):
    packed = base64.b64encode(rb"{\rtf1\ansi The drain came out.\par}").decode()
    pieces = [obx(f"^TEXT^RTF^Base64^{piece}", "ED") for piece in (packed[:20], packed[20:])]
    load({"a.hl7": oru("202403140810", *pieces)})
    assert [note.text for note in load.notes] == ["The drain came out."]


ADMITTED = adt("A01", "202403040820", f44="202403040815")
DISCHARGED = adt("A03", "202403091105", f44="202403040815", f45="202403091100")


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ([ADMITTED, adt("A11", "202403040900")], []),
        ([adt("A05", "202403010900", f44="20240401")], []),
        (
            [ADMITTED, DISCHARGED, adt("A13", "202403091200", f44="202403040815")],
            [("inpatient", "2024-03-04T08:15", None)],
        ),
        (
            [ADMITTED, DISCHARGED, adt("A08", "202403100900", f44="202403040700")],
            [("inpatient", "2024-03-04T07:00", "2024-03-09T11:00")],
        ),
        (
            [adt("A04", "202403040600", f2="E"), adt("A06", "202403040900", f44="202403040600")],
            [("inpatient", "2024-03-04T06:00", None)],
        ),
    ],
    ids=["cancelled", "planned", "discharge cancelled", "start corrected", "admitted from emergency"],
)
def test_what_becomes_of_a_stay(load, feed, sent, expected):
    feed(load, *sent)
    assert stays(load) == expected


def test_a_discharge_without_times_ends_its_stay_when_it_occurred(load, feed):
    feed(load, adt("A01", "202403040820"), adt("A03", "202403091105", f36="20"))
    assert stays(load) == [("inpatient", "2024-03-04T08:20", "2024-03-09T11:05")]
    assert load.histories[0].encounters[0].ended_in_death


def test_what_every_message_repeats_is_stored_once(load, feed):
    repeated = [
        "AL1|1|DA|2670^codeine^RXNORM|MO|Hives~Itch",
        "DG1|1||J18.9^Pneumonia^I10|||F",
        "DG1|2||I26.99^Embolism^I10|||W",
    ]
    feed(load, *(adt("A08", sent, *repeated, f44="20240304") for sent in ("202403050900", "202403060900")))
    assert sorted((e.code.code, e.assertion, e.text) for e in load.events) == [
        ("2670", "allergy", "Hives, Itch"),
        ("I2699", "possible", None),
        ("J189", "present", None),
    ]


def test_an_allergy_can_be_deleted(load, feed):
    feed(
        load,
        *(
            adt("A60", sent, f"IAM|1|DA|^Penicillin|||{act}")
            for sent, act in (("20240305", "A"), ("20240306", "D"))
        ),
    )
    assert load.events == []


def test_nkda_is_no_allergen(load):
    load({"a.hl7": adt("A08", "202403050900", "AL1|1|DA|^NKDA")})
    assert [(e.code.description, e.assertion) for e in load.events] == [("NKDA", "present")]


def test_a_merge_moves_the_record(load, feed):
    survivor = PID.replace("447^", "500^")
    feed(load, RESULT, message("ADT^A40", "202403150900", "MRG|447^^^ELM^MR", pid=survivor))
    assert [(each.patient.id, len(each.events)) for each in load.histories] == [("500", 1)]


@pytest.mark.parametrize(
    ("later", "texts"),
    [
        (mdm("T08", "202403150900", "Right hip."), ["Right hip."]),
        (mdm("T10", "202403150900", "Right hip.", number="D-2", f13="D-1"), ["Right hip."]),
        (mdm("T06", "202403150900", "And the knee.", f13="D-1"), ["And the knee.", "Left hip."]),
        (mdm("T03", "202403150900", f17="LA"), ["Left hip."]),
        (mdm("T11", "202403150900"), []),
    ],
    ids=["edited", "replaced", "added to", "signed", "cancelled"],
)
def test_a_later_message_about_a_document(load, feed, later, texts):
    feed(load, mdm("T02", "202403140900", "Left hip."), later)
    assert sorted(note.text for note in load.notes) == texts


def test_escapes_are_decoded_and_a_stray_backslash_stays(load):
    load({"a.hl7": mdm("T02", "202403140900", r"\H\BP\N\ 120\S\80 \F\ 5 \XB5\g \E\ s\p fall~Next^line")})
    assert load.notes[0].text == "BP 120^80 | 5 µg \\ s\\p fall\nNext^line"


def test_what_is_not_read_is_named(load):
    scan = oru("202403140810", obx("^IM^TIFF^Base64^SUkqAAAA", "ED"), order="L-2")
    report = load(
        {
            "a.hl7": RESULT
            + message("SIU^S12", "20240314")
            + message("ORU^R01", "20240314", pid="PID|1")
            + scan
        }
    )
    assert (report.unread, record_counts(load.store)["coded_events"]) == (["SIU messages"], 1)
    rejected = load.rejects.read_text()
    assert "a.hl7,7,it names no patient in PID-3" in rejected
    assert "no text layer" in rejected


def test_a_message_past_the_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr(messages, "MAX_DOCUMENT_BYTES", 100)
    monkeypatch.setattr("chronotale.pipelines.sources.documents.limits.MAX_DOCUMENT_BYTES", 100)
    with pytest.raises(ChronotaleError, match="over the limit"):
        load({"a.hl7": RESULT})
