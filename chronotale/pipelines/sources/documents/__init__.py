"""Documents and messages as hospitals send them: PDF, Word, RTF, HTML, C-CDA and HL7 v2.

`attachment_text` turns a document's bytes into a note's text. Read `attachments.py` first, then `reader.py`.
"""

from chronotale.pipelines.sources.documents.attachments import attachment_text
from chronotale.pipelines.sources.documents.limits import UnreadableError

__all__ = ["UnreadableError", "attachment_text"]
