"""Notes and their annotations as files: JSON Lines, TimeML, i2b2 XML, Anafora and brat."""

from chronotale.pipelines.common.format_names import Format
from chronotale.pipelines.formats.documents import Document, EventAnnotation, TimeAnnotation
from chronotale.pipelines.formats.reading import read_corpus
from chronotale.pipelines.formats.writing import write_documents

__all__ = ["Document", "EventAnnotation", "Format", "TimeAnnotation", "read_corpus", "write_documents"]
