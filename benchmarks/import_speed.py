"""Times `import` against a bare executemany of the same rows, and at a multiple of the size.

python benchmarks/import_speed.py MEDS_FOLDER [--times 10] [--cpu]

With --cpu it counts processor time over all threads, which other work on the machine disturbs less.
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import polars as pl


def timed_import(folder: Path, database: Path, cpu: bool) -> tuple[float, float]:
    """Seconds for the whole command, and its peak memory in GB."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "chronotale", "import", str(folder), "--db", str(database)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The import failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime if cpu else time.perf_counter() - started, usage.ru_maxrss / 1e6


def timed_executemany(loaded: Path, bare: Path, cpu: bool) -> tuple[float, int]:
    """Only the inserts and the commit are timed. The table and its indexes are the import's own."""
    clock = time.process_time if cpu else time.perf_counter
    seconds, count = 0.0, 0
    with closing(sqlite3.connect(loaded)) as source, closing(sqlite3.connect(bare)) as target:
        for (statement,) in source.execute("SELECT sql FROM sqlite_master WHERE tbl_name = 'coded_events'"):
            target.execute(statement)
        rows = source.execute("SELECT * FROM coded_events")
        insert = f"INSERT INTO coded_events VALUES ({', '.join('?' * len(rows.description))})"
        while some := rows.fetchmany(200_000):
            started = clock()
            target.executemany(insert, some)
            seconds, count = seconds + clock() - started, count + len(some)
        started = clock()
        target.commit()
    return seconds + clock() - started, count


def multiply(folder: Path, times: int, out: Path) -> None:
    (out / "data").mkdir(parents=True)
    for copy in range(times):
        rows = pl.scan_parquet(folder / "data/**/*.parquet")
        rows.with_columns(pl.col("subject_id") + copy * 10**9).sink_parquet(out / "data" / f"{copy}.parquet")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--times", type=int, default=1)
    parser.add_argument("--cpu", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        ours, memory = timed_import(arguments.folder, scratch / "once.db", arguments.cpu)
        bare, rows = timed_executemany(scratch / "once.db", scratch / "bare.db", arguments.cpu)
        print(f"{rows:,} events: import {ours:.1f} s in {memory:.2f} GB, executemany {bare:.1f} s")
        print(f"ratio {ours / bare:.2f} (target: at most 2)")
        if arguments.times > 1:
            multiply(arguments.folder, arguments.times, scratch / "many")
            longer, memory = timed_import(scratch / "many", scratch / "many.db", arguments.cpu)
            print(f"{arguments.times} times the size: {longer / ours:.1f} times as long, in {memory:.2f} GB")


if __name__ == "__main__":
    main()
