"""Checks a document's offsets against its text, and repairs those that a tool counted in another way."""

import html
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, product

from chronotale.core.mentions import Span
from chronotale.pipelines.formats.documents import Document, Quote

_UNITS = {"": ("utf-32-le", 4), "in UTF-16 units": ("utf-16-le", 2), "in UTF-8 bytes": ("utf-8", 1)}
_AS_LF, _AS_CRLF = "with one character for each CRLF", "with a CRLF for each line end"
_FROM_ONE = "from 1, or after a byte order mark"
_LOST = -1
_FEW = 4


@dataclass(frozen=True, slots=True)
class _Counting:
    how: str  # empty for ours
    ours: Callable[[int], int]

    def span(self, span: Span) -> Span:
        return Span(self.ours(span.start), self.ours(span.end))


def aligned(document: Document, *, exact: bool = False, slips: float = 0.0) -> Document:
    """With offsets that count code points in its text. Unless `exact`, a share of `slips` may misfit.

    The words that the file quotes decide. Where it quotes none, spans are expected to hold whole words.
    """
    text, quotes, spans = document.text, document.quotes, _spans(document)

    def misfits(counting: _Counting) -> int:
        if quotes:
            return sum(not _fits(quote, text, counting) for quote in quotes)
        return sum(_cuts_a_word(counting.span(span), text) for span in spans)

    ours = _Counting("", int)
    wrong = misfits(ours)
    # Our own files may mark parts of words. But another tool may have counted them again since.
    is_as_written = not quotes and document.annotated_length == len(text)
    if not wrong or (is_as_written and wrong <= max(_FEW, len(spans) / 2)):
        return _within(document)
    allowed = slips * len(quotes) * (not exact) if quotes else wrong // 4
    # With no quote to confirm it, one odd span is too little to blame on a cause that the text does not show.
    best = min([ours, *_countings(text, unseen=bool(quotes) or wrong > 1)], key=misfits)
    if misfits(best) <= allowed:
        return _within(replace(moved(document, best.span), recounted=best.how))
    if quotes:
        first = next(quote for quote in quotes if not _fits(quote, text, best))
        raise ValueError(
            f"{first.name} quotes other words than the text has there, whether offsets count characters, "
            "UTF-16 units or bytes, with LF or CRLF. Restore the text that was annotated."
        )
    if exact and not document.scate and wrong > len(spans) / 2:
        raise ValueError("most of its spans cut words in two. Restore the text that was annotated.")
    return _within(document)


def on_text(document: Document, text: str) -> Document | None:
    """The document on another copy of its text, which may differ in white space and nothing else."""
    if text == document.text:
        return document
    theirs, ours = ([at for at, each in enumerate(copy) if _shows(each)] for copy in (document.text, text))
    if [document.text[at] for at in theirs] != [text[at] for at in ours]:
        return None
    rank = [0, *accumulate(map(_shows, document.text))]

    def there(span: Span) -> Span:
        shown = ours[rank[span.start] : rank[span.end]]
        return Span(shown[0], shown[-1] + 1) if shown else Span(0, 0)

    return replace(moved(document, there), text=text)


def moved(document: Document, to: Callable[[Span], Span]) -> Document:
    times, events, scate = document.times, document.events, document.scate
    return replace(
        document,
        times=times
        and tuple(replace(each, start=to(each.span).start, end=to(each.span).end) for each in times),
        events=events
        and tuple(replace(each, start=to(each.span).start, end=to(each.span).end) for each in events),
        scate=scate and tuple(replace(each, spans=tuple(map(to, each.spans))) for each in scate),
        quotes=(),
    )


def _countings(text: str, *, unseen: bool) -> Iterator[_Counting]:
    """The plainest first. With `unseen`, also those that count what is no longer in the text."""
    units = list(_UNITS)[: 1 if text.isascii() else None]
    line_ends = ["", *([_AS_LF] if "\r\n" in text else [_AS_CRLF] * unseen)]
    for origin, line_end, unit in product(["", _FROM_ONE][: 1 + unseen], line_ends, units):
        encoding, size = _UNITS[unit]
        widths = (
            0
            if line_end is _AS_LF and text.startswith("\n", at) and text[at - 1 : at] == "\r"
            else len(each.encode(encoding)) // size + (line_end is _AS_CRLF and each == "\n")
            for at, each in enumerate(text)
        )
        ours = {theirs: at for at, theirs in enumerate(accumulate(widths, initial=int(bool(origin))))}
        if how := " and ".join(filter(None, [unit, line_end, origin])):
            yield _Counting(how, lambda theirs, ours=ours: ours.get(theirs, _LOST))  # type: ignore[misc]


def _fits(quote: Quote, text: str, counting: _Counting) -> bool:
    spans = list(map(counting.span, quote.fragments))
    found = "".join(text[start:end] for start, end in spans)
    return all(0 <= start <= end <= len(text) for start, end in spans) and _plain(found) == _plain(
        quote.words
    )


def _plain(words: str) -> str:
    """The i2b2 corpus escapes its text twice."""
    return "".join(filter(_shows, html.unescape(words))).casefold()


def _shows(character: str) -> bool:
    return character.isprintable() and character not in " \ufffd"


def _cuts_a_word(span: Span, text: str) -> bool:
    if not 0 <= span.start <= span.end <= len(text):
        return True
    words, edges = text[span.start : span.end], (text[at - 1 : at + 1] for at in span if 0 < at < len(text))
    return words != words.strip() or any(pair.isalpha() or pair.isdecimal() for pair in edges)


def _spans(document: Document) -> list[Span]:
    annotations = [*(document.times or ()), *(document.events or ())]
    return [each.span for each in annotations] + [
        span for each in document.scate or () for span in each.spans
    ]


def _within(document: Document) -> Document:
    for start, end in _spans(document):
        if not 0 <= start <= end <= len(document.text):
            raise ValueError(
                f"the span {start}-{end} lies outside the text. Offsets count characters from 0."
            )
    return document
