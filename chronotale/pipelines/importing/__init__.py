"""Imports files: reads and checks everything first, then stores it a few patients at a time.

Paths and `ImportOptions` go in. Stored records, an `ImportReport` for each input and a file of rejected rows
come out. The readers are in `pipelines/sources`. Read `importer.py` first.
"""

from chronotale.pipelines.importing.importer import ReadInputs, import_paths, reading
from chronotale.pipelines.importing.inputs import ImportOptions
from chronotale.pipelines.importing.report import ImportReport

__all__ = ["ImportOptions", "ImportReport", "ReadInputs", "import_paths", "reading"]
