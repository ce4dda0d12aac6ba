"""The words of an HTML page as a browser shows them, with each row of a table on one line."""

import re

from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.html_engine import Inscriptis
from inscriptis.model.config import ParserConfig
from lxml import etree

from chronotale.pipelines.sources.documents.limits import Element, check_depth, check_length

BETWEEN_CELLS = " | "

_CONFIG = ParserConfig(css=CSS_PROFILES["strict"])
_UNSEEN = ("head", "template", "noscript", "del", "s", "strike")
_UNSEEN_STYLE = re.compile(r"(?i)display\s*:\s*none|visibility\s*:\s*hidden|line-through")
_NOT_IN_XML = re.compile("[\0-\x1f\ufffe\uffff]")
_OF_A_LAYOUT = ("table", "pre", "h1", "h2", "h3", "h4", "h5", "h6")
_LINES_IN_A_CELL = 4  # a cell with more is a column of the page
_MAX_SPAN, _LETTERS_REPEATED = 50, 100
_RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")


def html_text(html: str) -> str:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(html.encode(errors="replace"), parser)
    if root is None:
        return ""
    check_depth(root)
    etree.strip_elements(root, "script", "style", with_tail=False)
    check_length(int(root.xpath("string-length(normalize-space())")))
    return shown_text(root)


def shown_text(root: Element) -> str:
    """Changes the tree."""
    for element in list(root.iter(etree.Element)):
        _simplify(element)
    for row in list(root.iter("tr")):
        _repeat_spanning_cells(row)
    for row in reversed(list(root.iter("tr"))):  # the innermost first
        _to_line(row)
    for element in root.iter("table", "thead", "tbody", "tfoot", "caption", "tr", "td", "th", "dt", "dd"):
        element.tag = "div"
    return _rendered(root)


def _rendered(element: Element) -> str:
    return str(Inscriptis(element, _CONFIG).get_text())


def _simplify(element: Element) -> None:
    style = element.attrib.pop("style", "")  # its margins could ask for any number of blank lines
    if element.tag in _UNSEEN or "hidden" in element.attrib or _UNSEEN_STYLE.search(style):
        _replace(element, "")
    elif element.tag == "input":
        _replace(element, _entered(element))
    elif element.tag == "select":
        options = element.findall(".//option[@selected]") or element.findall(".//option")[:1]
        _replace(element, ", ".join(option.text or "" for option in options))
    elif element.tag == "sup" and re.fullmatch(r"-?\d+", element.text or ""):  # 10⁹ is not 109
        element.text = (element.text or "").translate(_RAISED)
    elif re.search(r"(?i)white-space\s*:\s*pre", style):
        element.set("style", "white-space: pre")


def _entered(field: Element) -> str:
    kind = field.get("type", "text").lower()
    if kind in ("checkbox", "radio"):
        return "☒ " if "checked" in field.attrib else "☐ "
    return "" if kind in ("hidden", "password", "submit", "button", "reset") else field.get("value", "")


def _replace(element: Element, text: str) -> None:
    element.clear(keep_tail=True)
    element.text = _NOT_IN_XML.sub(" ", text)
    if element.tag not in ("td", "th"):
        element.tag = "span"


def _repeat_spanning_cells(row: Element) -> None:
    """So that each row of a drug's doses names the drug."""
    below = next(row.itersiblings("tr"), None)
    for place, cell in enumerate(row.iterchildren("td", "th")):
        if below is not None and (rows := _span(cell, "rowspan")) > 1 and place < _MAX_SPAN:
            repeated = row.makeelement("td")
            _replace(repeated, " ".join(cell.itertext())[:_LETTERS_REPEATED])
            repeated.set("rowspan", str(rows - 1))
            below.insert(place, repeated)


def _span(cell: Element, name: str) -> int:
    span = cell.get(name, "")
    return min(int(span[:3]), _MAX_SPAN) if span.isdecimal() else 1


def _to_line(row: Element) -> None:
    """A table that only lays the page out keeps its cells' own lines."""
    cells = [cell for cell in row if cell.tag in ("td", "th")]
    if len(cells) < 2 or next(row.iter(*_OF_A_LAYOUT), None) is not None:
        return
    contents = [_lines(cell) for cell in cells]
    if max(map(len, contents)) <= _LINES_IN_A_CELL:
        texts = (
            " ".join(lines) + BETWEEN_CELLS * (_span(cell, "colspan") - 1)
            for lines, cell in zip(contents, cells, strict=True)
        )
        _replace(row, BETWEEN_CELLS.join(texts).rstrip(BETWEEN_CELLS))
        row.tag = "div"


def _lines(cell: Element) -> list[str]:
    tag, cell.tag = cell.tag, "div"
    text, cell.tag = _rendered(cell), tag
    return [line.strip() for line in text.splitlines() if line.strip()]
