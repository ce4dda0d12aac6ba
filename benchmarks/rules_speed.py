"""`tag --rules-only` against openmed's regex scan on one core, and its time on ever longer lines.

pip install --no-deps openmed==3.1.0
python benchmarks/rules_speed.py NOTES.jsonl
"""

import json
import sys
import time
from pathlib import Path

from openmed.clinical.timeline.timex import detect_timexes

from chronotale import tag


def seconds(work):
    times = []
    for _ in range(3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def main(file):
    notes = [json.loads(line) for line in Path(file).read_text("utf-8").splitlines()]
    words = sum(len(note["text"].split()) for note in notes)
    theirs = seconds(lambda: [detect_timexes(note["text"]) for note in notes])
    ours = seconds(lambda: [tag(note["text"], note.get("note_time"), rules_only=True) for note in notes])
    print(f"openmed {words / theirs:,.0f} words a second, Chronotale {words / ours:,.0f}")
    print(f"ratio {theirs / ours:.2f} (target: at least 0.33)")
    for name, piece in (
        ("one long line", "Seen on 5 March, and again two days later "),
        ("digits", "12 3456 7/8 "),
    ):
        short, long = (seconds(lambda n=n, piece=piece: tag(piece * n, rules_only=True)) for n in (400, 4000))
        print(f"{name}: ten times the text takes {long / short:.1f} times as long")


if __name__ == "__main__":
    main(*sys.argv[1:])
