import os
import shutil
import time
from datetime import UTC, datetime

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

from engine import Gallery, Localiser, load_system
from engine.files.media.occasion import Occasion, picture_occasion, video_occasion
from engine.files.media.opening import open_source
from engine.recognition.clustering.album import Album
from engine.recognition.enrolment.files import enrol_folders
from engine.recognition.probes import read_probe
from tests.staging import scene

pytest_plugins = ["tests.fake_camera"]

NOON = datetime(2024, 5, 6, 12, tzinfo=UTC).timestamp()
CANON = {
    "Make": "Canon\0\0",
    "Model": "Canon EOS 5D ",
    "BodySerialNumber": "042",
    "DateTimeOriginal": "2024:05:06 14:00:00",
    "OffsetTimeOriginal": "+02:00",
}
GREY = np.full((32, 32, 3), 99, np.uint8)


def photo(path, image=GREY, **tags):
    exif = Image.Exif()
    for name, value in tags.items():
        folder = exif if name in ("Make", "Model", "DateTime") else exif.get_ifd(ExifTags.IFD.Exif)
        folder[ExifTags.Base[name]] = value
    exif[ExifTags.IFD.Exif] = exif.get_ifd(ExifTags.IFD.Exif)  # Pillow 11.0 would not write it otherwise
    Image.fromarray(image).save(path, exif=exif.tobytes())
    return path


def clip(path, image=GREY, **tags):
    with av.open(
        str(path), "w", options={"movflags": "use_metadata_tags"} if path.suffix == ".mov" else {}
    ) as video:
        video.metadata.update(tags)
        stream = video.add_stream(
            "mpeg4", 10, width=image.shape[1], height=image.shape[0], bit_rate=4_000_000
        )
        for frame in [*(av.VideoFrame.from_ndarray(image, "rgb24") for _ in range(6)), None]:
            video.mux(stream.encode(frame))
    return path


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_a_photograph_names_its_camera_and_moment(tmp_path, suffix):
    assert picture_occasion(photo(tmp_path / f"a.{suffix}", **CANON)) == Occasion(
        "Canon EOS 5D, serial 042", NOON
    )


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({}, Occasion()),
        ({"DateTime": "2024:05:06 14:00:00"}, Occasion()),  # when it was last edited
        (
            {"Make": "Apple", "Model": "iPhone", "DateTimeOriginal": "0000:00:00 00:00:00"},
            Occasion("Apple iPhone"),
        ),
        ({"DateTimeOriginal": "    :  :     :  :  "}, Occasion()),
        (
            {**CANON, "OffsetTimeOriginal": "   :  "},
            Occasion("Canon EOS 5D, serial 042", datetime(2024, 5, 6, 14).timestamp()),
        ),
    ],
)
def test_what_a_photograph_does_not_say_is_unknown(tmp_path, tags, expected):
    assert picture_occasion(photo(tmp_path / "a.jpg", **tags)) == expected


def test_a_video_names_its_camera_or_else_itself(tmp_path):
    apple = {"make": "Apple", "model": "iPhone", "creationdate": "2024-05-06T14:00:00+0200"}
    tags = {f"com.apple.quicktime.{name}": value for name, value in apple.items()}
    assert video_occasion(clip(tmp_path / "a.mov", **tags)) == Occasion("Apple iPhone", NOON)
    for suffix in ("mp4", "mkv"):
        assert (
            video_occasion(clip(tmp_path / f"b.{suffix}", creation_time="2024-05-06T12:00:00Z")).time == NOON
        )
    bare, other = clip(tmp_path / "c.mp4"), clip(tmp_path / "d.mp4", GREY + 50)
    os.utime(shutil.copy(bare, tmp_path / "copy.mp4"), (NOON, NOON))
    assert video_occasion(bare) == video_occasion(tmp_path / "copy.mp4") != video_occasion(other)
    assert video_occasion(bare).time is None and video_occasion(bare).source.startswith("video ")


def test_a_camera_names_its_device_and_the_present(fake_camera):
    before = time.time()
    with open_source("0") as camera:
        occasion = camera.read().occasion
    assert occasion.source == f"Lecture camera, {fake_camera.path}" and before <= occasion.time <= time.time()


def test_every_way_from_a_file_to_a_face_carries_its_occasion(att_faces, tmp_path):
    (folder := tmp_path / "Ann").mkdir()
    first, second = (scene(att_faces / "s3" / f"{number}.pgm") for number in (1, 2))
    files = (
        photo(folder / "1.png", first, **CANON),
        clip(folder / "2.mp4", second, creation_time="2024-05-06T12:00:00Z"),
    )
    expected, localiser = (picture_occasion(files[0]), video_occasion(files[1])), Localiser.shipped()
    assert [each.time for each in expected] == [NOON, NOON]
    with Gallery() as gallery:
        enrol_folders(gallery, tmp_path, localiser)
        assert tuple(dict.fromkeys(record.occasion for record in gallery.records())) == expected
    probe = read_probe([folder], load_system(), localiser)
    sources, minutes = probe.features.occasions.T
    assert sources[0] > 0 > sources[1] and minutes[0] == minutes[1] > 0
    assert Album().adding([folder], localiser).photos[files[0]].occasion == expected[0]
    for path, occasion in zip(files, expected, strict=True):
        with open_source(path) as source:
            assert source.read().occasion == occasion


def test_a_cameras_photographs_and_videos_count_as_one_camera(att_face):
    system, face = load_system("liv-landmarks"), att_face("s3", 1)
    photograph, video, other = (
        system.describe(face, Occasion(name, NOON)) for name in ("EOS 5D, serial 042", "EOS 5D", "EOS 6D")
    )
    assert photograph.tolist() == video.tolist() != other.tolist()
