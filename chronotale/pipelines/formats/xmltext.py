"""Reading XML safely, and writing any text into it without moving an offset."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from chronotale.pipelines.formats.documents import Document
from chronotale.pipelines.formats.remarks import About, about

DECLARATION = '<?xml version="1.0" encoding="UTF-8" ?>'

_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufeff\ufffe\uffff]")
# A parser would turn a bare carriage return into a line feed, and an attribute's line feed into a space.
_IN_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_IN_ATTRIBUTE = _IN_TEXT | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})
# The i2b2 corpus is not well formed: its attributes have bare ampersands.
_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z)|<\?.*?(?:\?>|\Z))|&(?!#?\w+;)", re.DOTALL)


class Xml(NamedTuple):
    root: Element
    about: About  # from the <?chronotale ...?> instruction


def parse(content: bytes) -> Xml:
    instructions = {}

    def keep(target: str, text: str | None = None) -> Element:
        instructions[target] = text or ""
        return Element(target)

    parser = DefusedXMLParser(target=TreeBuilder(pi_factory=keep))
    try:
        parser.feed(_BARE_AMPERSAND.sub(lambda match: match[1] or b"&amp;", content.lstrip()))
        return Xml(parser.close(), About.read(instructions.get("chronotale", "")))
    except (ParseError, LookupError) as error:
        raise ValueError(f"not well-formed XML ({error}). Mend it, or export it again.") from None
    except DefusedXmlException:
        raise ValueError("declares XML entities, which are refused as unsafe. Remove its DOCTYPE.") from None


def blanked(text: str) -> str:
    """The text with a space for each character that XML cannot hold, such as a form feed."""
    return _FORBIDDEN.sub(" ", text)


def escaped(text: str) -> str:
    return blanked(text).translate(_IN_TEXT)


def attributes(values: Mapping[str, object]) -> str:
    return " ".join(
        f'{name}="{blanked(str(value)).translate(_IN_ATTRIBUTE)}"'
        for name, value in values.items()
        if value is not None
    )


def instruction(document: Document, remarks: Mapping[str, str] | None = None) -> str:
    return f"<?chronotale {about(document, _FORBIDDEN, remarks)}?>"


def whole_number(text: str | None) -> int:
    try:
        return int(text or "")
    except ValueError:
        raise ValueError(f"an offset is {(text or '')[:20]!r}. Offsets are whole numbers.") from None
