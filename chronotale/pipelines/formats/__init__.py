"""File formats for notes and their annotations: JSON Lines, TimeML, i2b2 XML, Anafora and brat.

`read_corpus` turns files into `Document`s, and `write_documents` turns those back into files. The MEDS row
format, which import and export share, is here too. Read `documents.py` first.
"""

from chronotale.pipelines.common.format_names import Format
from chronotale.pipelines.formats.documents import Document, EventAnnotation, TimeAnnotation
from chronotale.pipelines.formats.reading import read_corpus
from chronotale.pipelines.formats.writing import write_documents

__all__ = ["Document", "EventAnnotation", "Format", "TimeAnnotation", "read_corpus", "write_documents"]
