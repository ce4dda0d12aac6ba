"""The two steps of an import: `reading` reads and checks the inputs, and `store_in` stores them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent
from chronotale.db.jobs import running
from chronotale.db.loading import portions
from chronotale.db.loading.batches import RecordBatch
from chronotale.db.loading.prior_imports import (
    alike_but_for_zeros,
    dry_run,
    origin_of,
    sources_with,
    stored_stays,
    zone_of,
)
from chronotale.db.store import Store
from chronotale.pipelines.importing.code_enrichment import CodeEnricher
from chronotale.pipelines.importing.code_maps import read_maps
from chronotale.pipelines.importing.inputs import ImportOptions, Input, inputs_at
from chronotale.pipelines.importing.known_times import with_known_times
from chronotale.pipelines.importing.report import ImportReport, RejectsFile, counted

REJECTS_FILE = Path("chronotale-rejected.csv")


@dataclass
class ReadInputs:
    inputs: list[Input]
    options: ImportOptions
    rejects: RejectsFile

    def store_in(self, store: Store, progress: Progress = silent) -> list[ImportReport]:
        """If this is cut short, each patient is whole or absent, and a second run does the rest."""
        with running(store, "import", progress) as job:
            for each in self.inputs:
                each.set_clock(zone_of(store, each.report.source))
                if not self.options.source:
                    self._refuse_strangers(store, each)
            for each in self.inputs:
                self._store(store, each, job.progress)
        return [each.report for each in self.inputs]

    def _portions(self, store: Store, each: Input) -> Iterator[tuple[RecordBatch, int]]:
        """With the number of staged records that are done once it is."""
        done = 0
        for batch in each.staging.batches():
            whole = with_known_times(
                each.whole(batch, self.options),
                partial(stored_stays, store, each.report.source),
            )
            part = done
            done += len(batch)
            for portion in portions(whole):
                part += len(portion)
                yield portion, min(part, done)

    def _store(self, store: Store, each: Input, progress: Progress) -> None:
        report = each.report
        loader = each.loader(store.user)
        others: set[str] = set()
        for portion, done in self._portions(store, each):
            with store.writing(bulk=True) as connection:
                counts = loader.add(connection, portion)
            report.add(counts, self.rejects)
            if counts.new_patients and not self.options.source and not others:
                others = sources_with(store, portion.patient_ids().drop_nulls().unique().to_list()) - {
                    report.source
                }
            progress(f"Storing {report.source}", done, each.staging.records)
        report.number = loader.number
        merged = loader.finish(
            store,
            stored=report.stored.total(),
            repeated=report.repeated.total(),
            rejected=report.rejected.total(),
            rejects_file=self._rejects_name() if report.rejected else None,
        )
        report.new_patients = max(0, report.new_patients - merged)
        if others:
            report.advice.append(
                f"Some of these ids are also in the source {min(others)}, and were taken for other people. "
                f'To add to the patients of an earlier import, give --source "{min(others)}".'
            )
        if (report.new_patients or report.changed_patients) and (
            alike := alike_but_for_zeros(store, report.source)
        ):
            report.advice.append(
                "Some patient ids or MRNs in this source differ only in their leading zeros, and were taken "
                f"for different people ({counted(alike, 'number')}). Excel drops such zeros. If they are the "
                "same people, take back the import that lacks them, and export that column again as text."
            )

    def _rejects_name(self) -> str:
        path, here = self.rejects.path.resolve(), Path.cwd().resolve()
        return path.relative_to(here).as_posix() if path.is_relative_to(here) else path.name

    def _refuse_strangers(self, store: Store, each: Input) -> None:
        """Two exports may share a name by chance. One that was only moved or has grown repeats its facts."""
        source = each.report.source
        if origin_of(store, source) in (None, each.origin_digest):
            return
        for portion, _ in self._portions(store, each):
            if source in sources_with(store, portion.patient_ids().drop_nulls().unique().to_list()):
                counts = dry_run(store, each.loader(store.user), portion)
                facts = {
                    table for frame in (portion.events, portion.notes) for table in frame["table"].unique()
                }
                repeats = any(counts.repeated[table] for table in facts) if facts else counts.repeated.total()
                if counts.rejected or not repeats:
                    raise _same_name(each.origin, source)
                return


def _same_name(origin: Path, source: str) -> ChronotaleError:
    return ChronotaleError(
        f"{origin} has the name and some patient ids of another import, but other records.\n"
        f'Give --source "{source}" if they are the same people, or a new name if they are not.'
    )


@contextmanager
def reading(
    paths: Sequence[Path], options: ImportOptions, rejects: Path = REJECTS_FILE, progress: Progress = silent
) -> Iterator[ReadInputs]:
    enricher = CodeEnricher.with_maps(read_maps(options.maps))
    read = ReadInputs(inputs_at(paths, options), options, RejectsFile(rejects))
    names = [each.report.source for each in read.inputs]
    if not options.source and (
        twice := [each for each in read.inputs if names.count(each.report.source) > 1]
    ):
        raise ChronotaleError(
            f"{twice[0].origin} and {twice[1].origin} would share the source {twice[0].report.source}.\n"
            "Give --source if they are about the same people, or import each with its own."
        )
    with ExitStack() as stack:
        stack.callback(read.rejects.close)
        try:
            for each in read.inputs:
                stack.callback(each.staging.close)
                each.read(options, enricher, read.rejects, progress)
        except BaseException:
            read.rejects.discard()
            raise
        yield read


def import_paths(
    store: Store,
    paths: Sequence[Path],
    options: ImportOptions | None = None,
    rejects: Path = REJECTS_FILE,
    progress: Progress = silent,
) -> list[ImportReport]:
    with reading(paths, options or ImportOptions(), rejects, progress) as read:
        return read.store_in(store, progress)
