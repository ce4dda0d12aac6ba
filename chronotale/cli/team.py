"""The commands for those who answer for a database: audit and erase."""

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
    """Write who viewed, searched for, loaded, changed or exported which patient, as CSV. Times are UTC.

    Example: chronotale audit --patient 10014729
    """
    from chronotale.db.patients import find_patient
    from chronotale.pipelines.admin.audit import export_audit
    from chronotale.pipelines.export import open_for_export

    with open_for_export(database, out) as store:
        export_audit(store, out, find_patient(store, patient, source).key if patient else None, who)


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
    output.print(erased.in_words(person.patient.id))
    for warning in erased.warnings:
        warn(warning)
