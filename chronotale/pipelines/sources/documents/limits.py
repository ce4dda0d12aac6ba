"""The limits that hold for every kind of document, and XML that is parsed within them."""

from lxml import etree

from chronotale.core.times import MAX_NOTE_BYTES

MAX_DOCUMENT_BYTES = 50 * 10**6
MAX_DEPTH = 200

Element = etree._Element

_AT_THE_LIMIT = etree.XPath("boolean(" + "/*" * (MAX_DEPTH + 1) + ")")


class UnreadableError(ValueError):
    """Why a document gives no text or record. The message quotes none of it."""


def too_deep() -> UnreadableError:
    return UnreadableError(f"it is nested deeper than the limit of {MAX_DEPTH} levels. Save it as plain text")


def check_size(size: int) -> None:
    if size > MAX_DOCUMENT_BYTES:
        raise UnreadableError(
            f"it is over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB a document. Split it"
        )


def check_length(text: int) -> None:
    if text > MAX_NOTE_BYTES:
        raise UnreadableError(f"its text is over the limit of {MAX_NOTE_BYTES // 10**6} MB a note. Split it")


def check_depth(root: Element) -> None:
    if _AT_THE_LIMIT(root):
        raise too_deep()


def parse_xml(content: bytes) -> Element:
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(content.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise too_deep() from None
        cause = "not in the encoding that it declares" if "ncod" in error.msg else "not well-formed XML"
        raise UnreadableError(f"it is {cause} at line {error.lineno}. Export it again") from None
    if next(root.iter(etree.Entity), None) is not None:
        raise UnreadableError("it uses XML entities, which are refused as unsafe. Remove its DOCTYPE")
    check_depth(root)
    return root
