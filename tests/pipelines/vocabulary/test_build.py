import gzip

import pytest

from chronotale.core.concepts.normalising import FOLDER


@pytest.mark.slow
def test_the_shipped_tables_are_what_the_command_builds(chronotale, data, tmp_path):
    assert chronotale("build-vocabulary", data / "terms", "--out", "tables").returncode == 0
    shipped = {file.name: file for file in FOLDER.iterdir() if file.name.endswith(".gz")}
    stale = [
        name
        for name, file in shipped.items()
        if gzip.decompress(file.read_bytes()) != gzip.decompress((tmp_path / "tables" / name).read_bytes())
    ]
    assert (len(shipped), stale) == (5, [])


def test_the_tables_are_small():
    assert sum(len(file.read_bytes()) for file in FOLDER.iterdir()) < 5_000_000
