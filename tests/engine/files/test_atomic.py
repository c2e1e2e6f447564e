import os

import pytest

from engine.files.atomic import replacing, write_bytes


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    write_bytes(tmp_path / "file", b"old")
    with pytest.raises(KeyError), replacing(tmp_path / "file") as scratch:
        scratch.write_bytes(b"half")
        raise KeyError
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"old"}


def test_a_private_write_clears_away_what_a_killed_one_left(tmp_path):
    for name in (".partial-0123456789ab.livpeople", ".partial-notes"):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, 0))
    (tmp_path / ".partial-ffffffffffff.livpeople").touch()
    write_bytes(tmp_path / "export", b"", private=True)
    assert {path.name for path in tmp_path.iterdir()} == {
        "export",
        ".partial-notes",
        ".partial-ffffffffffff.livpeople",
    }
