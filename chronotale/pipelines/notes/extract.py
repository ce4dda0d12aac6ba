"""Finds times and events in the stored notes that are new or out of date."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from chronotale.core.mentions import Reading, Tagging
from chronotale.core.progress import Progress, silent
from chronotale.core.tagging import Tagger
from chronotale.core.times import Settings
from chronotale.db.extractions import latest_settings, notes_to_extract, register_extractor, save_extractions
from chronotale.db.heads import adopted_heads
from chronotale.db.jobs import running
from chronotale.db.notes import StoredNote, ever_stood, notes_by_key
from chronotale.db.store import Store
from chronotale.pipelines.common.workers import map_in_order

_NOTES_A_BATCH = 16  # all that a kill can cost
_OUTDATED_HEADS = (
    "The learned heads belong to another encoder, so they are not in use. Your corrections are kept. "
    "Run `chronotale learn` to teach them to this one."
)


@dataclass
class Extracted:
    notes: int = 0
    times: int = 0
    events: int = 0
    failures: list[str] = field(default_factory=list)
    caution: str = ""

    def __str__(self) -> str:
        counts = f"Notes read: {self.notes:,}. Times: {self.times:,}. Events: {self.events:,}."
        outcome = counts if self.notes or self.failures else "No note is new or out of date."
        return f"{self.caution}\n{outcome}".lstrip()


def chosen_settings(store: Store, words: Path | None, day_first: bool | None) -> Settings:
    """What is not given stays as it last was, or a forgotten flag would change every date."""
    stored = latest_settings(store)
    settings = Settings.from_json(dict(stored)) if stored else Settings()
    if words:
        settings = Settings.load(words, day_first=settings.day_first)
    return settings if day_first is None else replace(settings, day_first=day_first)


def extract(
    store: Store,
    settings: Settings,
    *,
    rules_only: bool = False,
    encoder_folder: Path | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Extracted:
    heads = None if rules_only else adopted_heads(store)
    outdated = heads is not None and not _fit(heads, encoder_folder)
    reader = _Reader(settings, rules_only, encoder_folder, None if outdated else heads)
    extractor = register_extractor(store, _tagger(reader).fingerprint, settings.as_json())
    keys = notes_to_extract(store, extractor)
    total = Extracted(caution=_OUTDATED_HEADS if outdated else "")
    if not keys:
        return total
    with running(store, "extract", progress) as job:
        job.progress("Reading notes", 0, len(keys))
        for batch in map_in_order(reader, _batches(store, keys), workers=workers, scheduler=scheduler):
            read = [(stored, *result) for stored, result in batch if not isinstance(result, str)]
            save_extractions(store, extractor, read)
            total.notes += len(read)
            total.times += sum(len(tagging.times) for *_, tagging in read)
            total.events += sum(len(tagging.events) for *_, tagging in read)
            total.failures += [
                f"Note {stored.note.id} was left out. {result}"
                for stored, result in batch
                if isinstance(result, str)
            ]
            job.progress("Reading notes", total.notes + len(total.failures), len(keys))
    return total


def _fit(heads: bytes, encoder_folder: Path | None) -> bool:
    """An upgrade may bring new layers, which heads that were learned on the old ones cannot read."""
    from chronotale.core.encoder import Encoder

    return Encoder.can_use(heads, encoder_folder)


@dataclass(frozen=True)
class _Reader:
    """Goes to the workers in place of a tagger, which does not pickle."""

    settings: Settings
    rules_only: bool
    encoder_folder: Path | None
    heads: bytes | None

    def __call__(self, batch: Sequence[StoredNote]) -> list[tuple[StoredNote, tuple[Reading, Tagging] | str]]:
        results = _tagger(self).read_each([(stored.note.text, stored.note.dates) for stored in batch])
        return list(zip(batch, results, strict=True))


@lru_cache(maxsize=1)
def _tagger(reader: _Reader) -> Tagger:
    return Tagger.load(
        reader.settings,
        rules_only=reader.rules_only,
        encoder_folder=reader.encoder_folder,
        heads=reader.heads,
    )


def _batches(store: Store, keys: Sequence[int]) -> Iterator[list[StoredNote]]:
    for first in range(0, len(keys), _NOTES_A_BATCH):
        yield notes_by_key(store, keys[first : first + _NOTES_A_BATCH], among=ever_stood)
