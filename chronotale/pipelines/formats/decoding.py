"""Turns bytes into text, as Excel and Notepad save it."""

import io
from itertools import chain
from typing import IO

import chardet

NOT_TEXT = "not text in UTF-8, UTF-16 or code page 1252. Save it as UTF-8."
WINDOWS = "Windows-1252"

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
_BLOCK = 2**16


def encoding_of(stream: IO[bytes]) -> str:
    """ASCII fits several of them, so the sample is the first block that holds anything else."""
    blocks = iter(lambda: stream.read(_BLOCK) + stream.readline(_BLOCK), b"")
    first = next(blocks, b"")
    sample = next((block for block in chain([first], blocks) if not block.isascii()), first)
    return chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"] or "utf-8-sig"


def decoded(content: bytes) -> str:
    return content.decode(encoding_of(io.BytesIO(content)))
