"""Retrains the encoder's heads from the stored corrections, and adopts them if they are no worse."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from chronotale.core.encoder import Encoder
from chronotale.core.encoder.inference.heads import Heads
from chronotale.core.encoder.training.correction_examples import HELD_ONE_IN, cases_of
from chronotale.core.encoder.training.head_retraining import Verdict, relearn
from chronotale.core.errors import ChronotaleError
from chronotale.core.times import Settings, parse
from chronotale.db.corrections import corrected_notes
from chronotale.db.extractions import latest_settings
from chronotale.db.heads import adopt_heads, adopted_heads
from chronotale.db.store import Store
from chronotale.pipelines.common.text_table import text_table

FEWEST_HELD = 3


@dataclass(frozen=True, slots=True)
class Learned:
    verdict: Verdict
    left_out: int  # corrections that no head decides
    adopted: bool
    decision: str

    def as_text(self) -> str:
        verdict = self.verdict
        counts = f"Trained on {verdict.trained_on:,} corrections, and held {verdict.held:,} to score on."
        if self.left_out:
            counts += f" Left out {self.left_out:,} that the grammar decides, not the encoder."
        rows = [(name, old, verdict.new[name]) for name, old in verdict.old.items()]
        return f"{counts}\n\n{text_table(('', 'in use', 'new'), rows)}\n\n{self.decision}"


def learn(store: Store, encoder_folder: Path | None = None, *, dry_run: bool = False) -> Learned:
    stored = latest_settings(store)
    settings = Settings.from_json(dict(stored)) if stored else Settings()
    found = [
        case for note, log in corrected_notes(store) for case in cases_of(parse(note.text, settings), log)
    ]
    cases = [case for case in found if case]
    held = sum(case.held for case in cases)
    if held < FEWEST_HELD or held == len(cases):
        raise ChronotaleError(
            f"Too few corrections to learn from: {len(cases) - held} to train on and {held} to score on, "
            f"where {FEWEST_HELD} are needed to score.\n"
            f"Correct about {2 * FEWEST_HELD * HELD_ONE_IN} sentences in the app."
        )

    own = Encoder.load(encoder_folder)
    in_use, is_stale = _in_use(store, own)
    verdict = relearn(own, in_use, cases)
    weights = verdict.heads.as_bytes()
    adopted = False
    if verdict.worse:
        decision = f"Kept the heads in use, for the new ones are worse on: {'; '.join(verdict.worse)}."
    elif weights == in_use.as_bytes() and not is_stale:
        decision = "Kept the heads in use: there is nothing more to learn without harm to the shipped checks."
    elif dry_run:
        decision = "The new heads are no worse. Run it without --dry-run to adopt them."
    else:
        report = {
            "trained_on": verdict.trained_on,
            "held": verdict.held,
            "old": verdict.old,
            "new": verdict.new,
        }
        adopt_heads(store, weights, report)
        adopted = True
        decision = (
            "Adopted the new heads. Run `chronotale extract` to use them, or `chronotale learn --undo`."
        )
    return Learned(verdict, len(found) - len(cases), adopted, decision)


def _in_use(store: Store, own: Encoder) -> tuple[Heads, bool]:
    """The heads to beat, and whether the stored ones are damaged or another encoder's."""
    stored = adopted_heads(store)
    if stored:
        with suppress(ChronotaleError):
            heads = Heads.from_bytes(stored)
            heads.check_fit(own.heads.layers_sha256)
            return heads, False
    return own.heads, bool(stored)
