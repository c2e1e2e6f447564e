"""Whatever can show a person is kept from the computer's other users."""

import os
import sys

import numpy as np
import pytest

from engine.files.atomic import write_bytes
from engine.files.cache import Cache
from engine.files.locations import cache_folder, data_folder
from engine.files.media.images import write_image
from engine.files.media.video_writer import write_video
from engine.files.model_file import ModelFile
from liv_gui.cli.main import main
from liv_gui.log import log_path, start_log

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has access lists in place of modes")
PICTURE = np.zeros((16, 16, 3), np.uint8)


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def open_to_others(path):
    return bool(path.stat().st_mode & 0o077)


def test_our_folders_and_their_files_are_private_from_the_start(liv_home):
    Cache.named("faces").put("key", {"image": PICTURE})
    start_log()
    files = [path for path in liv_home.rglob("*") if path.is_file()]
    assert log_path() in files and len(files) == 2
    assert not any(map(open_to_others, [data_folder(), cache_folder(), *files]))


def test_any_command_closes_folders_that_were_left_open():
    for folder in (data_folder(), cache_folder()):
        folder.mkdir(0o755)
    assert main(["people", "list"]) == 0
    assert not any(map(open_to_others, [data_folder(), cache_folder()]))


def test_pictures_videos_and_models_are_private_anywhere_and_tables_are_not(tmp_path):
    (tmp_path / "face.png").touch(0o644)
    write_image(tmp_path / "face.png", PICTURE)
    write_video(tmp_path / "clip.mp4", [PICTURE], 25)
    ModelFile("liv-plda", {"mean": PICTURE}).save(tmp_path / "two-people.livmodel")
    write_bytes(tmp_path / "results.csv", b"")
    assert [path.name for path in tmp_path.iterdir() if open_to_others(path)] == ["results.csv"]
