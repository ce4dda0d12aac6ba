"""The peak memory of `train`, for a cohort and for one ten times as large. The target is twice as much.

The cohorts are copies of a MEDS data set, with new ids. Further arguments go to `train`.

python -m benchmarks.risk_memory MEDS_FOLDER PATIENTS --task onset
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

COMMAND = [sys.executable, "-m", "chronotale"]


def write_copies(source, folder, patients):
    events = pl.read_parquet(source / "data" / "*.parquet")
    events = events.with_columns(pl.col("subject_id").rank("dense").cast(pl.Int64) - 1)
    each = events["subject_id"].max() + 1
    shutil.copytree(source / "metadata", folder / "metadata", copy_function=shutil.copyfile)
    (folder / "metadata").chmod(0o700)
    (folder / "data").mkdir()
    for first in range(0, patients, each):
        copy = events.with_columns(pl.col("subject_id") + first).filter(pl.col("subject_id") < patients)
        copy.write_parquet(folder / "data" / f"{first}.parquet")


def peak_bytes(*arguments):
    process = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("Training failed.")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main(source, patients, *arguments):
    peaks = []
    for count in (int(patients), 10 * int(patients)):
        with tempfile.TemporaryDirectory() as folder:
            data, database = Path(folder, "cohort"), ["--db", str(Path(folder, "cohort.db"))]
            write_copies(Path(source), data, count)
            subprocess.run([*COMMAND, "import", data, *database], check=True, capture_output=True, cwd=folder)
            started = time.monotonic()
            peaks.append(peak_bytes("train", "--name", "scale", *database, *arguments))
        minutes = (time.monotonic() - started) / 60
        print(f"{count:,} patients: {peaks[-1] / 1e9:.2f} GB, in {minutes:.0f} minutes", flush=True)
    print(f"Ten times the patients take {peaks[1] / peaks[0]:.2f} times the memory (target 2)")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
