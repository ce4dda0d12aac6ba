"""C-CDA as record systems write it. All names are made up."""

import base64

import pytest

from chronotale.core.errors import ChronotaleError

pytestmark = pytest.mark.slow  # in all

SNOMED, RXNORM, LOINC = (f'codeSystem="2.16.840.1.113883.6.{end}"' for end in (96, 88, 1))


def document(*sections, number="1", written="20240309113000-0500", header="", body=None):
    body = body or f"<structuredBody>{''.join(sections)}</structuredBody>"
    return f"""<?xml version="1.0" encoding="UTF-8"?><?xml-stylesheet type="text/xsl" href="cda.xsl"?>
    <ClinicalDocument xmlns="urn:hl7-org:v3" xmlns:sdtc="urn:hl7-org:sdtc">
    <id root="1.2" extension="{number}"/><title>Summary</title><effectiveTime value="{written}"/>
    <recordTarget><patientRole><id root="2.16.840.1.113883.4.1" extension="123456789"/>
    <id root="1.3" extension="447"/><patient><name><given>Annika</given><family>Thorvale</family></name>
    <birthTime value="19510614"/></patient></patientRole></recordTarget>
    {header}<component>{body}</component></ClinicalDocument>"""


def section(code, *entries, text="Seen."):
    inside = "".join(f"<entry>{entry}</entry>" for entry in entries)
    return f"""<component><section><code code="{code}"/><title>Part</title><text>{text}</text>{inside}
    </section></component>"""


def related(observation, type_="SUBJ"):
    return f'<entryRelationship typeCode="{type_}">{observation}</entryRelationship>'


def concern(inside, status="active", negated="false"):
    observation = f'<observation moodCode="EVN" negationInd="{negated}">{inside}</observation>'
    return f'<act><statusCode code="{status}"/>{related(observation)}</act>'


def value(code, name):
    return f'<value code="{code}" displayName="{name}" {SNOMED}/>'


def allergen(code):
    return (
        value("416098002", "Drug allergy")
        + f"<participant><participantRole><playingEntity>{code}</playingEntity></participantRole>"
        + "</participant>"
    )


def drug(status, times="", more="", negated="false"):
    return f"""<substanceAdministration moodCode="INT" negationInd="{negated}"><id root="1.4" extension="m1"/>
    <statusCode code="{status}"/><effectiveTime><low value="20240101"/>{times}</effectiveTime>
    <effectiveTime><period value="12" unit="h"/></effectiveTime><doseQuantity value="5" unit="mg"/>
    <consumable><manufacturedProduct><manufacturedMaterial>
    <code code="1364430" displayName="apixaban" {RXNORM}/>
    </manufacturedMaterial></manufacturedProduct></consumable>{more}</substanceAdministration>"""


ASTHMA = '<id root="1.5"/><effectiveTime><low value="2019"/></effectiveTime>' + value("195967001", "Asthma")
PENICILLIN = allergen(f'<code code="7980" displayName="Penicillin G" {RXNORM}/>')
ACTIVE = related(f'<observation><code code="33999-4"/>{value("55561003", "Active")}</observation>', "REFR")
HIVES = related(f"<observation>{value('247472004', 'Hives')}</observation>", "MFST")
BY_REFERENCE = '<code nullFlavor="OTH"><originalText><reference value="#a"/></originalText></code>'
MOTHER = '<subject><relatedSubject><code displayName="Mother"/></relatedSubject></subject>'


@pytest.mark.parametrize(
    ("code", "entry", "expected"),
    [
        ("48765-2", concern(PENICILLIN + HIVES), [("Penicillin G", "allergy", "Hives", False)]),
        ("48765-2", concern(allergen(BY_REFERENCE)), [("Latex gloves", "allergy", None, False)]),
        ("48765-2", concern(PENICILLIN, negated="true"), [("Penicillin G", "negated", None, False)]),
        ("48765-2", concern(PENICILLIN, "completed"), [("Penicillin G", "allergy", None, True)]),
        ("48765-2", concern(PENICILLIN + ACTIVE, "completed"), [("Penicillin G", "allergy", None, False)]),
        (
            "48765-2",
            concern(allergen('<code nullFlavor="NA"/>'), negated="true"),
            [("No known allergy", "present", None, False)],
        ),
        ("48765-2", concern(value("414285001", "Food allergy"), negated="true"), []),
        ("11450-4", concern(ASTHMA + ACTIVE), [("Asthma", "present", None, False)]),
        ("11450-4", concern(ASTHMA, "completed"), [("Asthma", "historical", None, False)]),
        ("11450-4", concern(ASTHMA, negated="true"), [("Asthma", "negated", None, False)]),
        ("11450-4", concern(ASTHMA, "nullified"), []),
        ("11450-4", concern(value("55607006", "Problem"), negated="true"), []),
        (
            "10157-6",
            f"<organizer>{MOTHER}<component><observation>{ASTHMA}</observation></component></organizer>",
            [("Asthma", "someone_else", "Mother", False)],
        ),
        (
            "10160-0",
            drug("active", more=related(f"<observation>{ASTHMA}</observation>", "RSON")),
            [("apixaban", "present", "5 mg every 12 h", False)],
        ),
        ("10160-0", drug("completed", negated="true"), [("apixaban", "negated", "5 mg every 12 h", False)]),
        ("18776-5", drug("active"), []),
    ],
)
def test_what_a_coded_entry_says(load, code, entry, expected):
    load({"a.xml": document(section(code, entry, text='<content ID="a">Latex gloves</content>'))})
    assert [(e.code.description, e.assertion, e.text, bool(e.end)) for e in load.events] == expected


@pytest.mark.parametrize(
    ("code", "entry", "status"),
    [
        ("10160-0", drug("active"), "active"),
        ("10160-0", drug("suspended"), "held"),
        ("10160-0", drug("aborted"), "stopped"),
        ("10160-0", drug("completed", '<high value="20240201"/>'), "completed"),
        ("10160-0", drug("completed", '<high value="20250201"/>'), "active"),
        ("10160-0", drug("completed"), "unknown"),
        ("10183-2", f"<act>{related(drug('completed'))}</act>", "active"),
        ("29549-3", drug("completed"), "inpatient_only"),
    ],
)
def test_a_drugs_status(load, code, entry, status):
    load({"a.xml": document(section(code, entry))})
    assert [(e.code.system, e.status, str(e.time)) for e in load.events] == [("RXNORM", status, "2024-01-01")]


def test_results_take_their_panels_time_and_may_share_an_id(load):
    values = {
        "2823-3": '<value value="5.9" unit="mmol/L"/>',
        "10839-9": '<value><high value="0.01" inclusive="false"/></value>',
    }
    parts = "".join(
        f'<component><observation><id root="1.6"/><code code="{code}" {LOINC}/>{each}'
        "</observation></component>"
        for code, each in values.items()
    )
    load(
        {
            "a.xml": document(
                section("30954-2", f'<organizer><effectiveTime value="20240305"/>{parts}</organizer>')
            )
        }
    )
    assert {(e.code.system, str(e.time), e.value, e.text) for e in load.events} == {
        ("LOINC", "2024-03-05", 5.9, None),
        ("LOINC", "2024-03-05", None, "<0.01"),
    }


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_later_summary_updates_what_it_repeats(load, order):
    allergies = section("48765-2", concern(PENICILLIN))
    summaries = [
        document(allergies, section("10160-0", drug("active"))),
        document(allergies, section("10160-0", drug("aborted")), number="2", written="20240601"),
    ]
    for at in order:
        load({"a.xml": summaries[at]}, f"day{at}", source="clinic")
    assert {(e.code.code, e.status) for e in load.events} == {("7980", None), ("1364430", "stopped")}
    assert (len(load.events), len(load.notes), load.histories[0].patient.id) == (2, 2, "447")


def test_a_replacement_withdraws_its_parent(load):
    replaces = """<relatedDocument typeCode="RPLC"><parentDocument><id root="1.2" extension="1"/>
    </parentDocument></relatedDocument>"""
    later = document(section("1", text="Right hip."), number="2", written="20240310", header=replaces)
    load({"a.xml": document(section("1", text="Left hip.")), "b.xml": later})
    assert [note.text for note in load.notes] == ["Part:\nRight hip."]


def test_the_narrative_reads_as_its_page_and_counts_from_its_stay(load):
    stay = """<componentOf><encompassingEncounter><id root="1.7"/><code code="IMP"/><effectiveTime>
    <low value="20240304"/><high value="20240309"/></effectiveTime></encompassingEncounter></componentOf>"""
    text = """<list><item>Take <content revised="delete">50</content><content revised="insert">5</content>
    mg</item><item>Rest<br/>Walk</item></list><paragraph>WBC 9 x 10<sup>9</sup></paragraph>"""
    load({"a.xml": document(section("1", text=text), header=stay)})
    (note,) = load.notes
    assert note.text.split() == ["Part:", "*", "Take", "5", "mg", "*", "Rest", "Walk", "WBC", "9", "x", "10⁹"]
    assert (str(note.dates.admitted), load.histories[0].encounters[0].kind) == ("2024-03-04", "inpatient")


def test_an_unstructured_body_is_the_note(load):
    packed = base64.b64encode(b"<p>Seen &amp; well.</p>").decode()
    body = f'<nonXMLBody><text mediaType="text/html" representation="B64">{packed}</text></nonXMLBody>'
    load({"a.xml": document(body=body)})
    assert [note.text for note in load.notes] == ["Seen & well."]


ENTITY = '<!DOCTYPE a [<!ENTITY e "x">]><ClinicalDocument><title>&e;</title></ClinicalDocument>'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (document(section("1"))[:-30], "not well-formed XML at line"),
        (document(section("1", text="<content>" * 300 + "</content>" * 300)), "nested deeper"),
        (document(section("1", text="<content>" * 5000 + "</content>" * 5000)), "nested deeper"),
        (document(section("1", text="Café")).encode("cp1252"), "not in the encoding that it declares"),
        (document().replace("recordTarget", "other"), "names no patient"),
        (ENTITY, "entities"),
    ],
    ids=range(6),
)
def test_a_document_that_cannot_be_read_says_why(load, content, cause):
    with pytest.raises(ChronotaleError, match=cause):
        load({"a.xml": content})
