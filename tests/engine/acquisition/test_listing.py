from pathlib import Path

import numpy as np
import pytest

from engine import Localiser, NoFaceError, load_system
from engine.acquisition.listing import list_files
from engine.acquisition.pictured import read_faces
from engine.errors import Cancelled
from engine.files.media.images import write_image
from engine.recognition.clustering.album import Album
from engine.recognition.enrolment.files import gather
from engine.recognition.probes import read_probe
from tests.staging import people_folder, pictures, scene, write_clip


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def names(listed):
    return [file.name for file in listed.files]


def test_a_folder_stands_for_its_pictures_and_videos_and_those_below(tmp_path):
    touch(tmp_path, "10.jpg", "2.JPG", "._2.JPG", "a.txt", "in/1.png", "in/clip.mp4", "__MACOSX/1.png")
    assert names(list_files([tmp_path])) == ["2.JPG", "10.jpg", "1.png", "clip.mp4"]
    assert names(list_files([tmp_path], videos=False)) == ["2.JPG", "10.jpg", "1.png"]
    assert names(list_files([tmp_path / "a.txt"])) == ["a.txt"]


def test_a_file_counts_once_and_links_that_circle_end(tmp_path, symlink):
    touch(tmp_path, "a/1.png", "b/2.png")
    symlink(tmp_path / "a" / "to-b", tmp_path / "b")
    symlink(tmp_path / "b" / "to-a", tmp_path / "a")
    symlink(tmp_path / "b" / "up", tmp_path)
    assert names(list_files([tmp_path / "a", tmp_path / "b" / "2.png"])) == ["1.png", "2.png"]


def test_empty_and_unreadable_folders_are_named_and_the_rest_go_in(tmp_path, monkeypatch):
    touch(tmp_path, "full/locked/1.png", "full/z.png", "empty/notes.txt")
    iterdir = Path.iterdir

    def guarded(folder):
        if folder.name == "locked":
            raise PermissionError(13, "Permission denied")
        return iterdir(folder)

    monkeypatch.setattr(Path, "iterdir", guarded)
    listed = list_files([tmp_path / "full", tmp_path / "empty"])
    assert names(listed) == ["z.png"]
    assert list(map(str, listed.left_out)) == [
        f"Cannot read the folder {tmp_path / 'full' / 'locked'}: Permission denied.",
        f"{tmp_path / 'empty'}: There is no picture or video in it.",
    ]


def test_every_reader_takes_the_same_files_and_gives_the_same_reasons(att_faces, tmp_path):
    people_folder(tmp_path, att_faces, {"nested": "s13"})
    write_image(tmp_path / "wall.png", np.full((99, 99, 3), 120, np.uint8))
    (tmp_path / "broken.jpg").write_text("no picture")
    localiser = Localiser.shipped()
    probe = read_probe([tmp_path], load_system(), localiser)
    notes = probe.notes
    pictured, gathered = read_faces([tmp_path], localiser), gather([tmp_path], localiser)
    album = Album().adding([tmp_path], localiser)
    assert len(probe.features) == len(pictured.faces) == len(gathered.samples) == len(album.photos) == 2
    assert "broken.jpg is empty, damaged" in notes[0]
    assert notes[1:] == (f"{tmp_path / 'wall.png'}: No face was found.",)
    assert notes == pictured.left_out == tuple(map(str, gathered.left_out)) == tuple(map(str, album.left_out))
    with pytest.raises(NoFaceError, match=r"wall\.png: No face was found\. Use a sharp"):
        read_faces([tmp_path / "wall.png"], localiser)


def test_a_clip_can_be_cancelled_between_its_frames(att_faces, tmp_path):
    clip = write_clip(tmp_path / "a.avi", [scene(*pictures(att_faces, "s13", 1))], repeat=6)
    steps = []

    def cancel(step):
        steps.append(step)
        if len(steps) == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        gather([clip], Localiser.shipped(), cancel)
