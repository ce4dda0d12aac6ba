import io
import zipfile

import pytest
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DecodedStreamObject, DictionaryObject, NameObject, NumberObject

from chronotale.core.errors import ChronotaleError
from chronotale.pipelines.sources.documents import UnreadableError, attachment_text, limits


def entries(**pairs):
    named = {key: NameObject(value) if isinstance(value, str) else value for key, value in pairs.items()}
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in named.items()})


def pdf(*pages, password=None):
    """A page is its words, or else its words and a picture that fills it."""
    writer = PdfWriter()
    for words, *is_scan in ([page] if isinstance(page, str) else page for page in pages):
        page, drawing = writer.add_blank_page(600, 800), ContentStream(None, None)
        resources = entries(Font=entries(F=entries(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")))
        if is_scan:
            picture = DecodedStreamObject()
            picture.update(entries(Subtype="/Image", Width=NumberObject(1700), Height=NumberObject(2200)))
            resources.update(entries(XObject=entries(I=writer._add_object(picture))))
        page[NameObject("/Resources")] = resources
        drawing.set_data(f"{'/I Do' * bool(is_scan)} BT /F 12 Tf 50 700 Td ({words}) Tj ET".encode("latin-1"))
        page.replace_contents(drawing)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(packed := io.BytesIO())
    return packed.getvalue()


def docx(body, header=""):
    namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("word/document.xml", f"<w:document {namespace}><w:body>{body}</w:body></w:document>")
        package.writestr("word/header1.xml", f"<w:hdr {namespace}>{header}</w:hdr>")
    return packed.getvalue()


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs):
    return f"<w:p>{''.join(runs)}</w:p>"


def rtf(body):
    return (
        rb"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0\fswiss Arial;}{\f1\froman\fcharset2 Symbol;}}\f0 "
        + body
        + b"}"
    )


CHANGED = "<w:del><w:r><w:delText>50</w:delText></w:r></w:del><w:ins>" + run("5") + "</w:ins>"
FIELD = f'<w:fldSimple w:instr="DATE">{run("3 May 2024")}</w:fldSimple>'
ROW = "".join(f"<w:tc>{paragraph(run(cell))}</w:tc>" for cell in ("Aspirin", "", "daily"))
READ_AS = [
    (pdf(r"A \256ne scar", "Page two"), "A fine scar\nPage two"),
    (
        pdf("Aspirin) Tj 0 -20 Td (Digoxin) Tj 200 20 Td (81 mg) Tj 0 -20 Td (1 mg"),
        "Aspirin | 81 mg\nDigoxin | 1 mg",
    ),
    (pdf("Only printing is barred", password=""), "Only printing is barred"),
    (docx(paragraph(run("Take "), CHANGED, run(" mg"))), "Take 5 mg"),
    (docx(paragraph(run("Stop"), run(" not", "<w:vanish/>"), run(" never", "<w:strike/>"))), "Stop"),
    (docx(paragraph(run("Seen")), header=paragraph(run("Date: "), FIELD)), "Date: 3 May 2024\n\nSeen"),
    (docx(f"<w:tbl><w:tr>{ROW}</w:tr></w:tbl>"), "Aspirin | | daily"),
    (docx(paragraph(run("75 "), '<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>', run("g"))), "75 μg"),
    (rtf(rb"Take {\deleted 50}5 mg\v  hidden\v0 .\par Next"), "Take 5 mg.\nNext"),
    (rtf(rb"75 {\f1 m}g, 5 mg, \u8805?2, \u-10179?\u-8704?, caf" + b"\xe9"), "75 µg, 5 mg, ≥2, 😀, café"),
    (rtf(rb"{\header Date: 3 May\par}\trowd Aspirin\cell 81 mg\cell\row"), "Date: 3 May\nAspirin | 81 mg"),
    (rtf(rb'{\field{\*\fldinst{HYPERLINK "x"}}{\fldrslt Seen}}{\pict\bin3 }}}} \{well\}'), "Seen {well}"),
    (
        b"<html><title>T</title><script>x()</script><p hidden>a<p style=display:none>b<p>Seen <s>no</s>well",
        "Seen well",
    ),
    (
        b"<html><table><tr><th>Drug<th>Dose<tr><td>Aspirin<br>EC<td><p>81 mg</p></table>",
        "Drug | Dose\nAspirin EC | 81 mg",
    ),
    (b"<html><table><tr><td><h2>Plan</h2>Rest<td>Walk</table>", "Plan\n\nRest\nWalk"),
    (
        b"<html><input type=checkbox checked>Cough <input type=checkbox>Fever 10<sup>9</sup> 3<sup>rd</sup>",
        "☒ Cough ☐ Fever 10⁹ 3rd",
    ),
    (
        b"<html><table><tr><td rowspan=2>Warfarin<td>5 mg<tr><td>3 mg</table>",
        "Warfarin | 5 mg\nWarfarin | 3 mg",
    ),
    (b"<html><pre>Na  138\nK   4.1</pre>", "Na  138\nK   4.1"),
    ("<html><meta charset=windows-1251><p>Боль".encode("cp1251"), "Боль"),
    ("<html><meta charset=iso-8859-1><p>Ménière’s".encode("cp1252"), "Ménière’s"),
    ("<html><p>38 °C".encode("utf-16"), "38 °C"),
    (rtf("Ménière".encode()), "Ménière"),
    (b" Plain <b> text\r\n", " Plain <b> text\r\n"),
]


@pytest.mark.parametrize(("content", "text"), READ_AS, ids=range(len(READ_AS)))
def test_a_document_reads_as_its_page_does(content, text):
    assert attachment_text(content) == text


def test_the_bytes_outrank_the_type_and_a_stated_charset_is_used():
    assert attachment_text(rtf(b"Seen"), "application/msword") == "Seen"
    assert attachment_text("Łódź".encode("iso-8859-2"), "text/plain; charset=ISO-8859-2") == "Łódź"


REFUSED = [
    (pdf(("", "scan")), "scan with no text layer"),
    (pdf(("Fax from the ward, page 1", "scan")), "scan with no text layer"),
    (b"II*\0", "no text layer"),
    (pdf("Seen", password="secret"), "password"),
    (pdf("Seen")[:200], "not a whole PDF"),
    (docx(paragraph(run("Seen")))[:200], "not a whole Word document"),
    (docx(paragraph()), "no text"),
    (b"\xd0\xcf\x11\xe0", "old format"),
    (rtf(b"Seen")[:-1], "not a whole RTF"),
    (rtf(b"{" * 300 + b"}" * 300), "nested deeper"),
    (b"<html>" + b"<div>" * 300 + b"Seen", "nested deeper"),
    (b"<html>" + b"<div>" * 50_000 + b"Seen", "nested deeper"),
    (docx("<w:sdt>" * 300 + "</w:sdt>" * 300), "nested deeper"),
    (docx(" " * (limits.MAX_DOCUMENT_BYTES + 1)), "limit of 50 MB"),
    (rtf(b"x" * (5 * 10**6 + 1)), "limit of 5 MB"),
    (b"<html>" + b"x" * (5 * 10**6 + 1), "limit of 5 MB"),
    (b"x" * (5 * 10**6 + 1), "limit of 5 MB"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSED, ids=range(len(REFUSED)))
def test_what_cannot_be_read_says_why(content, cause):
    with pytest.raises(UnreadableError, match=cause):
        attachment_text(content)


def test_a_folder_of_documents_names_its_scans(load):
    report = load(
        {
            "a.pdf": pdf("Seen", ("", "scan")),
            "a.rtf": rtf(b"Well"),
            "b.pdf": pdf(("", "scan")),
            "c.txt": rtf(b"Home"),
        },
        workers=1,
    )
    assert {note.id: note.text for note in load.notes} == {
        "a.pdf": "Seen\n[Page 2 is a picture with no text layer, and was not read.]",
        "a.rtf": "Well",
        "c": "Home",
    }
    assert any("some pages are scans" in each for each in report.cautions())
    assert "b.pdf: it is a scan with no text layer" in report.cautions()[-1]


def test_a_picture_alone_is_named_as_a_scan(load):
    with pytest.raises(ChronotaleError, match="no text layer"):
        load({"letter.png": b"\x89PNG\r\n"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_text_file_reads_alike_as_notepad_saves_it(load, encoding):
    text = "Ménière’s disease, 38 °C.\r\n"
    load({"a.txt": text.encode(encoding)})
    assert [note.text for note in load.notes] == [text]
