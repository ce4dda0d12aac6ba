"""What users stored with a release opens whole: patients, corrections, sign-offs and trained models."""

import pytest

from tests.releases.records import RELEASES, check_output, includes


@pytest.mark.slow
@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.folder.name)
def test_a_released_database_keeps_everything(release, tmp_path, subtests):
    """The stages run in order on one copy: as it is opened, and after its notes are read again."""
    release.unpack(tmp_path)
    for stage, names in release.expected["stages"].items():
        for name in names:
            with subtests.test(f"{stage}: {name}"):
                check_output(tmp_path, **release.expected["checks"][name])


def test_there_is_a_release_to_check():
    assert RELEASES


@pytest.mark.parametrize(
    ("now", "old", "verdict"),
    [
        ({"a": 1, "b": 2}, {"a": 1}, True),
        ({"b": 2}, {"a": "*"}, False),
        ({"corrected": False}, {"corrected": True}, False),
        ([{"a": 2}, {"a": 1}], [{"a": 1}], True),
        ([{"a": 1}, {"b": 2}], [{"a": 1, "b": 2}], False),
        ("at the weekend", "*weekend*", True),
        ("on Monday", "*weekend*", False),
        (0.250001, 0.25, True),
        (0.2501, 0.25, False),
    ],
)
def test_an_addition_passes_and_a_loss_does_not(now, old, verdict):
    assert includes(now, old) is verdict
