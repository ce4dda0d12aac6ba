"""Turns bytes into text, as Excel and Notepad save it."""

import io
from collections.abc import Iterator
from typing import IO

import chardet

NOT_TEXT = "not text in UTF-8, UTF-16 or code page 1252. Save it as UTF-8."
WINDOWS = "Windows-1252"

_BLOCK = 2**16


def encoding_of(stream: IO[bytes]) -> str:
    """ASCII is the same in UTF-8 and in code page 1252, so the sample is the first block that is not."""
    blocks: Iterator[bytes] = iter(lambda: stream.read(_BLOCK) + stream.readline(_BLOCK), b"")
    sample = next((block for block in blocks if not block.isascii()), b"")
    found = chardet.detect(sample, include_encodings=["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    return found["encoding"] or "utf-8-sig"


def decoded(content: bytes) -> str:
    return content.decode(encoding_of(io.BytesIO(content)))
