"""The text layer of a PDF, and what was typed into its form."""

import io
import logging
import re
from typing import TYPE_CHECKING

from chronotale.pipelines.sources.documents.html_pages import BETWEEN_CELLS
from chronotale.pipelines.sources.documents.limits import UnreadableError, check_length, check_size, too_deep

if TYPE_CHECKING:
    from pypdf import PageObject, PdfReader

MAX_PAGES = 2000
SCANNED_PAGE = r"\[Page \d+ is a picture with no text layer"

_SCAN = "it is a scan with no text layer. Run it through text recognition (OCR) first"
_WORDS_OF_A_STAMP = 25  # a fax machine or an archive prints a line on each page that it scans
_WORDS_OF_PROSE = 4  # in a line of each column, where a page has several
_PIXELS_OF_A_SCAN = 10**6

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings quote the file


def pdf_text(content: bytes) -> str:
    from pypdf import PdfReader  # only when needed, for it is slow to load
    from pypdf.errors import FileNotDecryptedError, LimitReachedError

    try:
        return _read(PdfReader(io.BytesIO(content)))
    except UnreadableError:
        raise
    except FileNotDecryptedError:
        raise UnreadableError("it has a password. Save a copy without one") from None
    except RecursionError:
        raise too_deep() from None
    except LimitReachedError:
        raise UnreadableError(
            "it unpacks or nests past the limits for a PDF. Print it to a new one"
        ) from None
    except Exception:  # a damaged file can make pypdf raise anything
        raise UnreadableError("it is not a whole PDF. Copy or export it again") from None


def _read(reader: "PdfReader") -> str:
    if len(reader.pages) > MAX_PAGES:
        raise UnreadableError(f"it is over the limit of {MAX_PAGES:,} pages. Split it")
    parts, unpacked, has_words = [], 0, False
    for number, page in enumerate(reader.pages, 1):
        drawing = page.get_contents()
        check_size(unpacked := unpacked + (len(drawing.get_data()) if drawing is not None else 0))
        text = _in_reading_order(page) if drawing is not None else ""
        if _is_scan(page, text):
            text += f"\n[Page {number} is a picture with no text layer, and was not read.]"
        else:
            has_words |= bool(text)
        parts.append(text.strip())
        check_length(sum(map(len, parts)))
    typed = [f"{name}: {value}" for name, value in reader.get_form_text_fields().items() if value]
    if not (has_words or typed):
        raise UnreadableError(_SCAN)
    return "\n".join(parts + typed)


def _in_reading_order(page: "PageObject") -> str:
    """Most programs draw a page in the order that it reads. Report writers draw a table column by column."""
    drawn, placed = page.extract_text().strip(), page.extract_text(extraction_mode="layout")
    letters, placed_letters = ("".join(text.split()) for text in (drawn, placed))
    lines = [re.split(r" {3,}", line.strip()) for line in placed.splitlines()]
    rows = [cells for cells in lines if cells[1:]]
    is_drawn_by_row = any("".join("".join(cells).split()) in letters for cells in rows)
    is_prose = sum(min(len(cell.split()) for cell in cells) >= _WORDS_OF_PROSE for cells in rows) * 2 > len(
        rows
    )
    if letters == placed_letters or len(letters) != len(placed_letters) or is_drawn_by_row or is_prose:
        return drawn
    return "\n".join(map(BETWEEN_CELLS.join, lines)).strip()


def _is_scan(page: "PageObject", text: str) -> bool:
    if not text:
        return bool(page.images.keys())
    drawn = page["/Resources"].get("/XObject") if "/Resources" in page else None  # type: ignore[attr-defined]
    pictures = (each.get_object() for each in drawn.get_object().values()) if drawn else ()
    return len(text.split()) < _WORDS_OF_A_STAMP and any(
        "/Width" in each and each["/Width"] * each["/Height"] > _PIXELS_OF_A_SCAN for each in pictures
    )
