"""Reads and checks the paths that the user named, without touching the database."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

import polars as pl

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress
from chronotale.db.loading import Loader
from chronotale.db.loading.batches import RecordBatch
from chronotale.pipelines.common.format_names import SourceFormat
from chronotale.pipelines.common.workers import map_in_order
from chronotale.pipelines.importing.clocks import Clock
from chronotale.pipelines.importing.code_enrichment import CodeEnricher
from chronotale.pipelines.importing.report import ImportReport, RejectsFile, described
from chronotale.pipelines.importing.staging import Staging
from chronotale.pipelines.sources.fhir.entries import is_fhir
from chronotale.pipelines.sources.files import File, files_at
from chronotale.pipelines.sources.plans import Hints, ParsedChunk, Plan
from chronotale.pipelines.sources.recognising import data_set_in, plans_for

_MODULES = ("hosp", "icu", "ed", "note")  # MIMIC's folders, which do not name their data set


@dataclass(frozen=True)
class ImportOptions:
    format: SourceFormat | None = None
    source: str | None = None
    hints: Hints = field(default_factory=Hints)
    maps: Sequence[Path] = ()
    synthetic: bool = False
    workers: int = 1
    scheduler: str | None = None


@dataclass
class Input:
    """The files that go under one source."""

    origin: Path
    files: list[File]
    plans: dict[SourceFormat, Plan]
    report: ImportReport
    staging: Staging = field(default_factory=Staging)
    clock: Clock = field(default_factory=Clock)
    last_time: datetime | None = None  # at which something happened
    newest: datetime | None = None  # at which something was recorded
    only_corrections: bool = True

    @property
    def origin_digest(self) -> str:
        """It tells one path from another, and gives neither away."""
        return hashlib.sha256(str(self.origin.resolve()).encode(errors="replace")).hexdigest()

    def loader(self, who: str) -> Loader:
        name = _printable(self.origin.resolve().name)
        zone = self.clock.zone.key if self.clock.zone else None
        return Loader(
            self.report.source,
            who,
            name,
            self.report.formats[0],
            self.origin_digest,
            self.newest,
            zone,
            self.only_corrections,
        )

    def set_clock(self, earlier_zone: str | None) -> None:
        """Times in UTC are brought to the zone that this input, or else an earlier one, points to."""
        self.clock.choose(earlier_zone)
        if self.clock.moves_times:
            times = (self.clock.applied(batch).newest() for batch in self.staging.batches())
            self.newest = max(filter(None, times), default=None)

    def read(
        self, options: ImportOptions, enricher: CodeEnricher, rejects: RejectsFile, progress: Progress
    ) -> None:
        step = f"Reading {self.origin.name}"
        for plan in self.plans.values():
            convert = _Conversion(plan.convert, enricher)
            for parsed in map_in_order(
                convert, plan.chunks, workers=options.workers, scheduler=options.scheduler
            ):
                self._stage(parsed.batch)
                self.report.read.update(parsed.read)
                self.report.warnings.update(parsed.warnings)
                self.report.reject(parsed.rejects, rejects)
                if plan.followed_to_the_end:
                    self._see_times(parsed.batch)
                progress(step, self.report.read.total(), None)
            self.report.advice += plan.advice
            self.report.unread += [
                f"{part} ({n:,})" if n > 1 else part for part, n in plan.passed_over.items()
            ]
        progress(step, self.report.read.total(), self.report.read.total())
        if not self.staging.records:
            if first := self.report.first_reject:
                raise ChronotaleError(f"{described(first)}\nNo row could be read, and nothing was stored.")
            raise ChronotaleError(
                f"{self.origin} is empty of records. Check that it is the export you meant."
            )

    def _stage(self, batch: RecordBatch) -> None:
        self.newest = max(filter(None, [self.newest, batch.newest()]), default=None)
        self.only_corrections = self.only_corrections and batch.corrections().all()
        self.clock.see(batch)
        # Whoever takes a merged patient's place must exist, though the input may say nothing else of them.
        survivors = batch.patients.drop_nulls("replaced_by").select("file", "row", patient_id="replaced_by")
        self.staging.add(
            RecordBatch.joined([batch, RecordBatch.of(patients=survivors)]) if survivors.height else batch
        )

    def whole(self, batch: RecordBatch, options: ImportOptions) -> RecordBatch:
        """A staged batch, with all that could not be known until the whole input was read."""
        for plan in self.plans.values():
            batch = plan.complete(batch) if plan.complete else batch
        return self._marked(self._with_short_names(self.clock.applied(batch)), options)

    def _with_short_names(self, batch: RecordBatch) -> RecordBatch:
        """Files are named from the imported file or folder down, for no absolute path is stored."""

        def shortened(frame: pl.DataFrame) -> pl.DataFrame:
            names = {name: self._short_name(name) for name in frame["file"].drop_nulls().unique()}
            return frame.with_columns(pl.col("file").replace(names)) if names else frame

        return batch.map(shortened)

    def _short_name(self, written: str) -> str:
        """A reader may have added a sheet's name to the file's."""
        ends = (end for end in range(len(written), 0, -1) if written[:end] in self._names)
        end = next(ends, None)
        return self._names[written[:end]] + written[end:] if end else PurePath(written).name

    @cached_property
    def _names(self) -> dict[str, str]:
        return {str(file): _printable(str(file.name)) for file in self.files}

    def _marked(self, batch: RecordBatch, options: ImportOptions) -> RecordBatch:
        """With what holds for every patient of the input."""
        if not (options.synthetic or any(plan.synthetic for plan in self.plans.values())):
            return batch
        everyone = batch.patient_ids().drop_nulls().unique(maintain_order=True).to_frame()
        facts = everyone.with_columns(synthetic=True, followed_until=pl.lit(self.last_time))
        own = batch.patients.with_columns(
            synthetic=True, followed_until=pl.col("followed_until").fill_null(pl.lit(self.last_time))
        )
        return replace(batch, patients=pl.concat([own, RecordBatch.of(patients=facts).patients]))

    def _see_times(self, batch: RecordBatch) -> None:
        times = [self.last_time, batch.events["time"].max(), batch.encounters["start"].max()]
        self.last_time = max((time for time in times if isinstance(time, datetime)), default=None)


@dataclass(frozen=True)
class _Conversion:
    convert: Callable[[Any], ParsedChunk]
    enricher: CodeEnricher

    def __call__(self, chunk: Any) -> ParsedChunk:
        return self.enricher(self.convert(chunk))


def inputs_at(paths: Sequence[Path], options: ImportOptions) -> list[Input]:
    """Each path is an input, but the parts of one export go together."""
    groups: dict[object, tuple[Path, list[File]]] = {}
    for path in dict.fromkeys(paths):
        files = files_at(path)
        if not any(file.packed_size for file in files):
            raise ChronotaleError(f"{path} is empty. Check that it is the export you meant.")
        key, origin = _belonging(path, files) if len(paths) > 1 else (path, path)
        groups.setdefault(key, (origin, []))[1].extend(files)
    return [_input(origin, files, options) for origin, files in groups.values()]


def _belonging(path: Path, files: Sequence[File]) -> tuple[object, Path]:
    data_set = data_set_in(files)
    if data_set is SourceFormat.MIMIC:  # its modules are separate downloads, which share their ids
        return data_set, path.parent if path.is_file() and len(files) == 1 else path
    if path.is_file() and len(files) == 1 and (data_set or is_fhir(files[0])):
        return (data_set, path.resolve().parent), path.resolve().parent
    return path, path


def _input(origin: Path, files: list[File], options: ImportOptions) -> Input:
    plans = plans_for(files, options.format, options.hints)
    if not plans:
        as_named = f" as {options.format}" if options.format else ""
        raise ChronotaleError(
            f"{origin} holds nothing that Chronotale can read{as_named}.\n"
            "Give MIMIC-IV, PIC, OMOP, FHIR, MEDS, Synthea, HL7 v2 or C-CDA files, a table, or notes."
        )
    own_names = (plan.name.strip() for plan in plans.values() if plan.name)
    report = ImportReport(
        options.source or next(own_names, None) or _named_after(origin), list(map(str, plans))
    )
    taken = {file for plan in plans.values() for file in plan.files}
    report.unread = [str(file.name) for file in files if file not in taken]
    return Input(origin, files, plans, report)


def _printable(name: str) -> str:
    """A file's name need not be UTF-8."""
    return name.encode(errors="replace").decode()


def _named_after(origin: Path) -> str:
    path = origin.resolve()
    if not path.is_dir():
        return re.sub(r"(?i)(?<=.)(\.[a-z]{2,7})?(\.gz)?$", "", path.name, count=1)
    return path.parent.name if path.name in _MODULES and path.parent.name else path.name
