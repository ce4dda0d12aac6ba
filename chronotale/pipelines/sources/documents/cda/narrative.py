"""The narrative of a CDA document: what its author attested, and a reader sees."""

import copy

from lxml import etree

from chronotale.pipelines.sources.documents.html_pages import shown_text
from chronotale.pipelines.sources.documents.limits import Element, UnreadableError, parse_xml

_AS_HTML = {
    "paragraph": "div",
    "list": "ul",
    "item": "li",
    "content": "span",
    "caption": "div",
    "text": "div",
}


def parse_cda(content: bytes) -> Element:
    """With no namespaces in its tags, so that paths read as the standard writes them."""
    root = parse_xml(content)
    for element in root.iter(etree.Element):
        element.tag = str(element.tag).rpartition("}")[2].rpartition(":")[2]
    if root.tag != "ClinicalDocument":
        raise UnreadableError("it is XML, but no CDA document")
    return root


def narrative(document: Element) -> str:
    """Each section under its title."""
    parts = []
    for section in document.iter("section"):
        title, block = words_in(section.find("title")), section.find("text")
        text = "" if block is None else shown_text(_as_html(block)).strip("\n")
        parts.append("\n".join(filter(None, [title and f"{title.removesuffix(':')}:", text])))
    return "\n\n".join(filter(None, parts))


def words_in(element: Element | None) -> str:
    return "" if element is None else " ".join(shown_text(_as_html(element)).split())


def _as_html(block: Element) -> Element:
    page = copy.deepcopy(block)
    page.tail = None
    for element in page.iter(etree.Element):
        if element.get("revised") == "delete":
            element.tag = "del"
        elif element.tag == "footnote":
            element.text, element.tail = " (" + (element.text or ""), ")" + (element.tail or "")
        elif element.get("listType") == "ordered":
            element.tag = "ol"
        element.tag = _AS_HTML.get(str(element.tag), element.tag)
    page.tag = "div"
    return page
