"""The words of a Word document as its page reads, with tracked changes accepted."""

import io
import re
import zipfile
import zlib

from lxml import etree

from chronotale.pipelines.sources.documents.html_pages import html_text
from chronotale.pipelines.sources.documents.limits import Element, UnreadableError, check_size, parse_xml

_DAMAGED = "it is not a whole Word document. Save it again as .docx"
_TAB = "\u2409"  # stands in for one, which HTML would make a space
_MARGIN = re.compile(r"word/(header|footer)\d*\.xml")
_HIDDEN_RUNS = etree.XPath(
    "//w:r[w:rPr/*[self::w:vanish or self::w:dstrike][not(@w:val='0' or @w:val='false')]]",
    namespaces={"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"},
)


def word_text(content: bytes) -> str:
    import mammoth  # only when needed, for it is slow to load

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as package:
            entries = [each for each in package.infolist() if each.filename.endswith((".xml", ".rels"))]
            check_size(sum(each.file_size for each in entries))
            parts = {each.filename: parse_xml(package.read(each)) for each in entries if each.file_size}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError):
        raise UnreadableError(_DAMAGED) from None
    try:
        html = mammoth.convert_to_html(_prepared(parts), include_embedded_style_map=False).value
    except Exception:  # a damaged file can make mammoth raise anything
        raise UnreadableError(_DAMAGED) from None
    return html_text(html.replace("\t", _TAB).replace(">↑</a>", "></a>")).replace(_TAB, "\t")


def _prepared(parts: dict[str, Element]) -> io.BytesIO:
    """mammoth shows hidden text, and leaves out page headers, page footers and the results of fields."""
    body = next(body for part in parts.values() for body in part.iterfind("{*}body"))
    seen = {""}
    for name, part in sorted(parts.items()):
        words = "".join(text.text or "" for text in part.iter("{*}t")) if _MARGIN.fullmatch(name) else ""
        if words not in seen:
            seen.add(words)
            at = 0 if "header" in name else len(body)
            body[at:at] = list(part)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as package:
        for name, part in parts.items():
            for run in _HIDDEN_RUNS(part):
                run.clear()
            etree.strip_elements(part, "{*}blip", "{*}imagedata")
            etree.strip_tags(part, "{*}fldSimple", "{*}hyperlink")
            package.writestr(name, etree.tostring(part))
    return packed
