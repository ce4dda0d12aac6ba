"""CDA's data types as fields of text."""

from functools import cached_property

from chronotale.core.concepts.systems import LOCAL, URIS, system_named
from chronotale.pipelines.sources.documents.cda.narrative import words_in
from chronotale.pipelines.sources.documents.entries import Coding, Fields, best_coding, iso_time
from chronotale.pipelines.sources.documents.limits import Element

_MAX_WORDS = 500  # characters; a reference may point at a whole section


def attribute(element: Element | None, path: str, name: str) -> str | None:
    """Of the first element on the path that has it."""
    found = () if element is None else element.iterfind(path)
    return next(filter(None, (each.get(name, "").strip() for each in found)), None)


def time_at(element: Element | None, *paths: str) -> str | None:
    return iso_time(next(filter(None, (attribute(element, path, "value") for path in paths)), None))


def start_of(element: Element | None) -> str | None:
    return time_at(element, "effectiveTime/low", "effectiveTime", "effectiveTime/center")


def end_of(element: Element | None) -> str | None:
    return time_at(element, "effectiveTime/high")


def id_at(element: Element | None, path: str = "id") -> str | None:
    """An extension is unique only within its root."""
    ids = () if element is None else element.iterfind(path)
    own = next((each for each in ids if each.get("root") and not each.get("nullFlavor")), None)
    return None if own is None else "^".join(filter(None, [own.get("root"), own.get("extension")]))


def quantity(element: Element | None) -> str | None:
    """UCUM writes the unit of a plain count as 1."""
    if element is None or not element.get("value"):
        return None
    return f"{element.get('value')} {unit_of(element) or ''}".strip()


def unit_of(element: Element | None) -> str | None:
    return None if element is None or element.get("unit") == "1" else element.get("unit")


class Narrative:
    """Entries point into the narrative for their words."""

    def __init__(self, document: Element) -> None:
        self._document = document
        self._words: dict[str, str] = {}

    @cached_property
    def _by_id(self) -> dict[str | None, Element]:
        return {each.get("ID"): each for each in self._document.iterfind(".//*[@ID]")}

    def words(self, text: Element | None) -> str | None:
        if text is None:
            return None
        target = (attribute(text, "reference", "value") or "").removeprefix("#")
        if target not in self._words:
            self._words[target] = words_in(self._by_id.get(target))[:_MAX_WORDS]
        return " ".join("".join(text.itertext()).split()) or self._words[target] or None

    def coded(self, code: Element | None, words: str | None = None) -> Fields:
        if code is None:
            return best_coding([], words)
        codings = (
            Coding(_system(each), each.get("code"), each.get("displayName"))
            for each in (code, *code.iterfind("translation"))
        )
        return best_coding(codings, self.words(code.find("originalText")) or words)


def _system(code: Element) -> str:
    names = (
        system_named(name) for name in (f"urn:oid:{code.get('codeSystem')}", code.get("codeSystemName", ""))
    )
    return next((name for name in names if name in URIS), LOCAL)
