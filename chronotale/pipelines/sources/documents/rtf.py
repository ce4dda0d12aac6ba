"""The words of an RTF document as its page reads."""

import re
from collections.abc import Iterator

from striprtf.striprtf import rtf_to_text

from chronotale.pipelines.formats.decoding import decoded
from chronotale.pipelines.sources.documents.html_pages import BETWEEN_CELLS
from chronotale.pipelines.sources.documents.limits import MAX_DEPTH, UnreadableError, check_length, too_deep

_TOKEN = re.compile(
    r"\\(?P<word>[a-z]{1,32})(?P<number>-?\d{1,10})? ?|\\'[\da-fA-F]{2}|\\.|[{}]|[^\\{}]+", re.S
)
_SYMBOL_FONT = re.compile(r"\\f(\d+)\\[^;]{0,200}?[ }]Symbol;")
_UNSEEN = ("v", "deleted", "strike", "striked", "fldinst", "pict")
_MARGINS = re.compile("(header|footer)[lrf]?")
_PRINTED = ("u", "par", "line", "tab", "emdash", "endash", "bullet", "lquote", "rquote")


def rtf_text(content: bytes) -> str:
    visible = "".join(_visible(content.decode("latin-1")))
    try:
        text: str = rtf_to_text(decoded(visible.encode("latin-1")), errors="replace")
    except (ValueError, LookupError, TypeError, OverflowError):
        raise UnreadableError("it is not well-formed RTF. Save it again") from None
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # \u counts UTF-16 units
    return text.replace(BETWEEN_CELLS + "\n", "\n")


def _visible(rtf: str) -> Iterator[str]:
    """striprtf prints hidden and deleted text, skips page headers, and reads the Symbol font's µ as m."""
    symbol_fonts = set(_SYMBOL_FONT.findall(rtf))
    groups: list[set[str]] = [set()]  # the properties that are on in each open group
    position = length = 0
    while token := _TOKEN.search(rtf, position):
        position, (word, number), on = token.end(), token.groups(), groups[-1]
        if token[0] == "{":
            groups.append(set(on))
            if len(groups) > MAX_DEPTH:
                raise too_deep()
        elif token[0] == "}":
            groups.pop()
            if len(groups) < 2:
                yield "}"
                return
        elif word == "bin":
            position += abs(int(number or 0))
            continue
        elif word in _UNSEEN:
            (on.discard if number == "0" else on.add)(word)
        elif word == "f" and "fonttbl" in on:
            yield "\n"  # striprtf searches each line of the table in quadratic time
        elif word == "f":
            (on.add if number in symbol_fonts else on.discard)("symbol")
        elif word == "plain":
            on.intersection_update({"fldinst", "pict", "fonttbl", "*"})
        elif word == "fonttbl" or token[0] == "\\*":  # the mark of data that is not shown
            on.add(word or "*")
        elif word in ("cell", "nestcell"):
            yield BETWEEN_CELLS
            continue
        elif (word and _MARGINS.fullmatch(word)) or (
            (not word or word in _PRINTED) and on.intersection(_UNSEEN)
        ):
            continue
        elif "symbol" in on and not token[0].startswith("\\"):
            yield token[0].replace("m", r"\'b5")
            continue
        elif token[0][0] != "\\" and not on.intersection({"*", "fonttbl"}):
            check_length(length := length + len(token[0]))
        yield token[0] + " " * bool(word and not token[0].endswith(" "))
    raise UnreadableError("it is not a whole RTF document. Copy or export it again")
