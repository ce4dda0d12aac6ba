"""The commands for those who answer for a database: audit and erase."""

import csv
from pathlib import Path
from typing import Annotated

import typer

from chronotale.cli.common import Database, output, warn
from chronotale.cli.exports import Source
from chronotale.core.errors import ChronotaleError

commands = typer.Typer()


@commands.command()
def audit(
    database: Database = None,
    patient: Annotated[str | None, typer.Option(metavar="ID", help="Only this patient's entries.")] = None,
    source: Source = None,
    who: Annotated[str | None, typer.Option(metavar="NAME", help="Only this person's entries.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Default: standard output.")] = None,
) -> None:
    """Write who viewed, changed or exported which patient, as CSV. Times are UTC.

    Example: chronotale audit --patient 10014729
    """
    from chronotale.db.audit import AuditEntry, entries
    from chronotale.db.patients import find_patient
    from chronotale.pipelines.export import open_for_export
    from chronotale.pipelines.formats.output import as_text, text_output

    with open_for_export(database, out) as store, text_output(out) as stream:
        key = find_patient(store, patient, source).key if patient else None
        rows = ([as_text(str(cell or "")) for cell in entry] for entry in entries(store, key, who))
        table = csv.writer(stream)
        table.writerow(AuditEntry._fields)
        table.writerows(rows)


@commands.command()
def erase(
    patient: Annotated[str, typer.Argument(metavar="PATIENT", help="The id that the source gave.")],
    database: Database = None,
    source: Source = None,
    rejects: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A file of rejected rows that lies elsewhere. Repeatable."),
    ] = None,
) -> None:
    """Remove a patient for good, with their notes, corrections, risks and rejected rows.

    Example: chronotale erase 10014729
    """
    from chronotale.db.erasing import needs_scrubbing, scrub
    from chronotale.db.patients import find_patient
    from chronotale.db.store import Store
    from chronotale.pipelines.admin import erasing

    with Store.open(database) as store:
        try:
            person = find_patient(store, patient, source)
        except ChronotaleError:
            if not needs_scrubbing(store):
                raise
            scrub(store)
            output.print("Finished the last erasure, which was cut short. Nobody else was erased.")
            return
        erased = erasing.erase(store, person, rejects or ())
    output.print(
        f"Erased the patient {person.patient.id}." + " No model was trained on them." * (not erased.models)
    )
    output.print(f"Rejected rows removed: {erased.rejected_rows:,}. Backups and exports are not touched.")
    if erased.unfound:
        warn(
            f"Delete these files of rejected rows, which are not in this folder: {', '.join(erased.unfound)}."
        )
    if erased.models:
        warn(
            f"These were trained on the patient, and forget only if trained anew: {', '.join(erased.models)}."
        )
