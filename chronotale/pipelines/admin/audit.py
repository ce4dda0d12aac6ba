"""Writes the audit log as CSV."""

import csv
from pathlib import Path

from chronotale.db.audit import AuditEntry, entries
from chronotale.db.store import Store
from chronotale.pipelines.formats.output import as_text, text_output


def export_audit(store: Store, out: Path | None, patient_key: int | None, who: str | None) -> None:
    with text_output(out) as stream:
        table = csv.writer(stream)
        table.writerow(AuditEntry._fields)
        table.writerows(
            [as_text(str(cell or "")) for cell in entry] for entry in entries(store, patient_key, who)
        )
