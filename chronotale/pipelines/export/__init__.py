"""Writes what the database holds to files.

An open database goes in. A patient's timeline (CSV, JSON or FHIR), the cohort (MEDS) or the annotated notes
come out. Read `timeline.py` first.
"""

from chronotale.pipelines.export.opening import open_for_export

__all__ = ["open_for_export"]
