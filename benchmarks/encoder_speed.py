"""The full `chronotale tag` against a plain fp32 pass of bert-base, on one core.

    python benchmarks/encoder_speed.py NOTES.jsonl

Times are CPU times. `tag` is the real command, and its start-up is measured on one short note.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false", "CUDA_VISIBLE_DEVICES": ""}

BASELINE = "google-bert/bert-base-uncased"
BASELINE_NOTES = 12
WANTED_RATIO, WANTED_BYTES = 15, 5e8


def run_tag(notes: Path, scratch: Path) -> tuple[float, int]:
    """CPU seconds, and peak memory in bytes."""
    command = [sys.executable, "-m", "chronotale", "tag", str(notes), "--out", str(scratch / "tags.jsonl")]
    _, status, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"`{' '.join(command)}` failed. Run it to see why.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def baseline_speed(texts: list[str]) -> float:
    """Words a second, with each note in unpadded windows of up to 512 sub-words."""
    import torch

    from chronotale.core.pretrained import load_pretrained

    tokenizer, bert = load_pretrained(BASELINE)
    with torch.inference_mode():
        bert(**tokenizer("Warm up.", return_tensors="pt"))
        start = time.process_time()
        for text in texts:
            for ids in tokenizer(
                text, truncation=True, max_length=512, return_overflowing_tokens=True
            ).input_ids:
                bert(torch.tensor([ids]))
    return count_words(texts) / (time.process_time() - start)


def count_words(texts: list[str]) -> int:
    return sum(len(text.split()) for text in texts)


def main(notes: Path) -> None:
    with notes.open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        short = scratch / "short.txt"
        short.write_text("Cough for two days.", "utf-8")
        os.environ["CHRONOTALE_CACHE"] = folder
        first_use, first_peak = run_tag(short, scratch)
        start_up, _ = run_tag(short, scratch)
        seconds, peak = run_tag(notes, scratch)
    words = count_words(texts)
    speed, baseline = words / (seconds - start_up), baseline_speed(texts[:BASELINE_NOTES])
    print(f"{len(texts):,} notes, {words:,} words")
    print(f"bert-base, fp32    {baseline:7,.0f} words a second")
    print(f"tag                {speed:7,.0f} words a second, {speed / baseline:.1f} times")
    print(
        f"tag with start-up  {words / seconds:7,.0f} words a second, {words / seconds / baseline:.1f} times"
    )
    print(f"peak memory        {peak / 1e6:7,.0f} MB (wanted: under {WANTED_BYTES / 1e6:,.0f})")
    print(
        f"start-up           {start_up:7.1f} s; on first use {first_use:.1f} s and {first_peak / 1e6:,.0f} MB"
    )
    if speed < WANTED_RATIO * baseline or peak >= WANTED_BYTES:
        sys.exit(
            f"The target is missed: {WANTED_RATIO} times the speed, in under {WANTED_BYTES / 1e6:.0f} MB."
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
