"""Retrains the encoder's heads from corrected notes, and adopts each that errs less on notes kept aside."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from chronotale.core.agreement import Pair
from chronotale.core.encoder import Encoder
from chronotale.core.encoder.data.tasks import EVENTS, NEGATION, TIME_TYPES
from chronotale.core.encoder.inference.heads import Heads
from chronotale.core.encoder.training.correction_examples import TAUGHT_BY, CorrectedNote
from chronotale.core.errors import ChronotaleError
from chronotale.core.learning import Trial, trials
from chronotale.core.progress import Progress, silent
from chronotale.core.times import Settings, parse
from chronotale.db.corrections import corrected_keys, in_force
from chronotale.db.extractions import extractions_of
from chronotale.db.heads import adopt_heads, adopted_heads, adopted_report
from chronotale.db.layers import SHARED_LAYER
from chronotale.db.notes import notes_by_key
from chronotale.db.review import sign_offs_of, signed_layers
from chronotale.db.store import Store
from chronotale.pipelines.common.text_table import text_table
from chronotale.pipelines.notes.timeline import tagged_notes

FEWEST_CORRECTIONS = 10
MOST_NOTES = 400  # the newest, since their states are all held in memory

_NAMES = {TIME_TYPES: "times and their types", EVENTS: "events and their kinds", NEGATION: "negation"}


@dataclass(frozen=True, slots=True)
class Learned:
    notes: int
    corrections: int
    trials: Sequence[Trial]
    adopted: bool
    decision: str

    def as_text(self) -> str:
        counts = f"Learned from {self.corrections:,} corrections in {self.notes:,} notes."
        rows = [
            (
                _NAMES[each.task],
                _counted(each.before),
                _counted(each.after),
                "new" if each.is_better else "in use",
            )
            for each in self.trials
        ]
        table = text_table(("errors in notes kept aside", "before", "after", "better"), rows)
        return f"{counts}\n\n{table}\n\n{self.decision}"


def _counted(errors: Sequence[Pair]) -> str:
    """A head that marks less errs less in one way and more in another, so misses are told apart."""
    missed = sum(found is None for found, _ in errors)
    return f"{len(errors):,}" + f" ({missed:,} missed)" * bool(missed)


def learn(
    store: Store, encoder_folder: Path | None = None, *, dry_run: bool = False, progress: Progress = silent
) -> Learned:
    notes = _corrected_notes(store)
    counts = [sum(each.field.decides in TAUGHT_BY.values() for each in n.corrections) for n in notes.values()]
    if sum(counts) < FEWEST_CORRECTIONS or len(notes) < 2:
        raise ChronotaleError(
            f"Too few corrections to learn from: {sum(counts)} of a type, kind or assertion. "
            f"Notes corrected or signed off: {len(notes)}.\n"
            f"Make at least {FEWEST_CORRECTIONS} in the app, in two notes or more."
        )
    own = Encoder.load(encoder_folder)
    in_use, studied = _in_use(store, own)
    # The heads in use know the notes that they learned from, so only the others can judge between them.
    fresh = notes.keys() - studied
    heads = in_use if fresh else own.heads
    tried = trials(own, heads, notes, fresh or notes.keys(), progress)
    for each in tried:
        heads = heads.taking(each.task, each.heads) if each.is_better else heads

    weights, adopted = heads.as_bytes(), False
    is_stale = (
        in_use is own.heads and adopted_heads(store) is not None
    )  # which the encoder's own then replace
    if not (is_stale or any(each.is_better for each in tried)):
        decision = "Kept the heads in use, for the new ones are no better."
    elif weights == in_use.as_bytes() and not is_stale:
        decision = "Kept the heads in use, which have learned all this already."
    elif dry_run:
        decision = "Run it without --dry-run to adopt the heads that are better."
    else:
        errors = {each.task.name: [len(each.before), len(each.after)] for each in tried}
        adopt_heads(store, weights, {"notes": sorted({*notes, *studied}), "errors": errors})
        adopted = True
        decision = (
            "Adopted the better heads. Run `chronotale extract` to use them, or `chronotale learn --undo`."
        )
    return Learned(len(notes), sum(counts), tried, adopted, decision)


def _corrected_notes(store: Store) -> dict[int, CorrectedNote]:
    signed = {key for key, layers in signed_layers(store).items() if SHARED_LAYER in layers}
    keys = sorted({*signed, *corrected_keys(store)})[-MOST_NOTES:]
    extractions, found = extractions_of(store, keys), {}
    for note in tagged_notes(store, notes_by_key(store, keys)):
        key, log = note.stored.key, in_force(note.log)
        if key in extractions and (log or key in signed):
            sign_offs = sign_offs_of(store, key, SHARED_LAYER)
            found[key] = CorrectedNote(
                parse(note.stored.note.text, Settings.from_json(dict(extractions[key].settings))),
                note.stored.note.dates,
                sign_offs[0].tagging if sign_offs else note.tagging,
                log,
                is_signed=bool(sign_offs),
                showed_events=bool(extractions[key].reading.events),
            )
    return found


def _in_use(store: Store, own: Encoder) -> tuple[Heads, Collection[int]]:
    """The heads to beat, and the notes that they learned from. Damaged or foreign ones do not count."""
    if stored := adopted_heads(store):
        with suppress(ChronotaleError):
            heads = Heads.from_bytes(stored)
            heads.check_fit(own.heads.layers_sha256)
            return heads, adopted_report(store).get("notes", ())
    return own.heads, ()
