"""Reads FHIR R4 and R5, as bundles, single resources or bulk NDJSON, in files of any name.

Files go in, and a `Plan` that yields their records comes out. Read `reader.py` first. `resources.py` has a
function for each resource type.
"""

from chronotale.pipelines.sources.fhir.reader import plan

__all__ = ["plan"]
