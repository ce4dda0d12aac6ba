"""The text layer of a PDF, and what was typed into its form."""

import io
import logging

from pypdf import PageObject, PdfReader
from pypdf.errors import FileNotDecryptedError, LimitReachedError

from chronotale.core.times import MAX_NOTE_BYTES
from chronotale.pipelines.sources.documents.limits import UnreadableError, check_size, too_deep

MAX_PAGES = 2000
SCANNED_PAGE = r"\[Page \d+ is a picture with no text layer"

_SCAN = "it is a scan with no text layer. Run it through text recognition (OCR) first"
_WORDS_OF_A_STAMP = 25  # a fax machine or an archive prints a line on each page that it scans
_PIXELS_OF_A_SCAN = 10**6

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings quote the file


def pdf_text(content: bytes) -> str:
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


def _read(reader: PdfReader) -> str:
    if len(reader.pages) > MAX_PAGES:
        raise UnreadableError(f"it is over the limit of {MAX_PAGES:,} pages. Split it")
    parts, unpacked, has_words = [], 0, False
    for number, page in enumerate(reader.pages, 1):
        drawing = page.get_contents()
        check_size(unpacked := unpacked + (len(drawing.get_data()) if drawing is not None else 0))
        text = page.extract_text().strip()
        if _is_scan(page, text):
            text += f"\n[Page {number} is a picture with no text layer, and was not read.]"
        else:
            has_words |= bool(text)
        parts.append(text.strip())
        if sum(map(len, parts)) > MAX_NOTE_BYTES:
            break  # which is enough to be refused as too long
    typed = [f"{name}: {value}" for name, value in reader.get_form_text_fields().items() if value]
    if not (has_words or typed):
        raise UnreadableError(_SCAN)
    return "\n".join(parts + typed)


def _is_scan(page: PageObject, text: str) -> bool:
    if not text:
        return bool(page.images.keys())
    drawn = page["/Resources"].get("/XObject") if "/Resources" in page else None  # type: ignore[attr-defined]
    pictures = (each.get_object() for each in drawn.get_object().values()) if drawn else ()
    return len(text.split()) < _WORDS_OF_A_STAMP and any(
        "/Width" in each and each["/Width"] * each["/Height"] > _PIXELS_OF_A_SCAN for each in pictures
    )
