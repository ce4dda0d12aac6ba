"""Turns a document's bytes into the text of a note, whatever its format."""

import base64
import binascii
import re
import unicodedata
from email.message import Message

from chronotale.pipelines.formats.decoding import NOT_TEXT, decoded
from chronotale.pipelines.sources.documents.cda.narrative import narrative, parse_cda
from chronotale.pipelines.sources.documents.html_pages import html_text
from chronotale.pipelines.sources.documents.limits import Element, UnreadableError, check_length, check_size
from chronotale.pipelines.sources.documents.pdf import pdf_text
from chronotale.pipelines.sources.documents.rtf import rtf_text
from chronotale.pipelines.sources.documents.word import word_text

CDA = re.compile(r"<(\w+:)?ClinicalDocument[\s>]")

_RTF = re.compile(rb"(\xef\xbb\xbf)?\s*(?=\{\\rtf)")
_HTML = re.compile(r"(?i)\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)")
_DECLARED_CHARSET = re.compile(
    rb"(?i)<meta[^>]{1,200}charset\s*=\s*[\"']?(?!utf|unicode|iso-8859-1\b)([\w-]+)"
)
_PICTURE = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_SCAN = "it is a scan or a picture, with no text layer. Run it through text recognition (OCR) first"
# Typesetting that would break a word in two, and the Symbol font's signs as Word and PDFs number them.
_PLAIN = str.maketrans(
    {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
    | dict.fromkeys("\xad\u200b\ufeff\0", "")
    | dict(zip("\xa0\u2011\uf06d\uf0b0\uf0b1\uf0b3\uf0a3\uf0b7", " -µ°±≥≤•", strict=True))
)


def attachment_text(content: bytes, content_type: str | None = None) -> str:
    """Plain text is kept as it is. The bytes outrank the type, which senders often get wrong."""
    check_size(len(content))
    header = Message()
    header["Content-Type"] = " ".join((content_type or "").split())
    text = _text(content, header)
    if not text.strip():
        raise UnreadableError("it has no text. If it is a scan, run it through text recognition (OCR) first")
    check_length(len(text.encode(errors="replace")))
    return text


def cda_text(document: Element) -> str:
    body = document.find("component/nonXMLBody/text")
    if body is None:
        return _tidied(narrative(document))
    content = "".join(map(str, body.itertext()))
    if not content.strip():
        raise UnreadableError("its text lies in another file or at a URL, and nothing is fetched")
    if body.get("compression"):
        raise UnreadableError("its body is compressed. Export it without compression")
    packed = from_base64(content) if body.get("representation") == "B64" else content.encode()
    if CDA.search(packed[:5000].decode("latin-1")):
        raise UnreadableError("it holds another CDA document. Import that one itself")
    return attachment_text(packed, body.get("mediaType"))


def from_base64(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()) + "==")
    except (binascii.Error, ValueError):
        raise UnreadableError("its attachment is not whole base64. Export it again") from None


def _text(content: bytes, header: Message) -> str:
    kind = header.get_content_subtype()
    if content.startswith(b"PK\3\4"):
        return _tidied(word_text(content))
    if rtf := _RTF.match(content):
        return _tidied(rtf_text(content[rtf.end() :]))
    if b"%PDF-" in content[:1024] or kind == "pdf":
        return _tidied(pdf_text(content))
    if content.startswith(_PICTURE) or header.get_content_maintype() == "image":
        raise UnreadableError(_SCAN)
    if content.startswith(_OLD_OFFICE):
        raise UnreadableError("it is in Word's old format, or has a password. Save it as .docx without one")
    if "word" in kind and not _HTML.match(content[:1024].decode("utf-8-sig", "replace")):
        raise UnreadableError("it is not a whole Word document. Save it again as .docx")
    if header.get_content_maintype() != "text" and not re.search("ml|rtf|word|octet-stream", kind):
        raise UnreadableError(f"its attachment is {header.get_content_type()}, which holds no text")
    text = _decoded(content, header.get_content_charset())
    if CDA.search(text[:5000]):
        return cda_text(parse_cda(content))
    if "html" in kind or _HTML.match(text):
        return _tidied(html_text(text))
    if "xml" in kind:
        raise UnreadableError("it is XML, but no CDA document")
    return text


def _decoded(content: bytes, charset: str | None) -> str:
    declared = _DECLARED_CHARSET.search(content[:2048])
    charset = charset or (declared[1].decode() if declared else None)
    try:
        return content.decode(charset).removeprefix("\ufeff") if charset else decoded(content)
    except (ValueError, LookupError):
        raise UnreadableError(
            "it is not text in its stated charset" if charset else f"it is {NOT_TEXT}"
        ) from None


def _tidied(text: str) -> str:
    lines = (line.rstrip() for line in text.translate(_PLAIN).splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
