import struct
import wave
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from engine.errors import InputError, StorageError
from engine.files.media import decoding
from engine.files.media.containers import is_cut_short, is_video
from engine.files.media.images import write_image
from engine.files.media.opening import open_several, open_source
from engine.files.media.video import VideoFile, read_frames
from engine.files.media.video_writer import write_video


def numbered(count, height=48, width=64):
    """Frame i is as bright as 4 i, over noise in its last rows, with a red corner at top left."""
    frames = np.repeat(4 * np.arange(count, dtype=np.uint8), height * width * 3).reshape(
        count, height, width, 3
    )
    frames[:, -8:] = np.random.default_rng(0).integers(0, 256, (count, 8, width, 3))
    frames[:, :16, :16] = (255, 0, 0)
    return frames


def number_of(frame):
    return round(float(frame.image[20:30, 30:50].mean()) / 4)


def write_clip(path, count=60):
    if path.suffix == ".gif":
        first, *rest = map(Image.fromarray, numbered(count))
        first.save(path, save_all=True, append_images=rest, duration=40)
    else:
        write_video(path, numbered(count), 25)
    return path


def test_frames_come_in_order_in_rgb_with_their_times(tmp_path):
    frames = list(read_frames(write_clip(tmp_path / "Zoë 王 100%d.MKV")))
    assert np.array_equal([frame.image for frame in frames], numbered(60))
    assert [frame.index for frame in frames] == list(range(60))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(60) / 25)


def test_every_fifth_frame_and_a_picture_as_one_frame(tmp_path):
    frames = read_frames(write_clip(tmp_path / "clip.mkv", 12), every=5)
    assert [(frame.index, number_of(frame)) for frame in frames] == [(0, 0), (5, 5), (10, 10)]
    write_image(tmp_path / "still.gif", numbered(1)[0])
    assert not is_video(tmp_path / "still.gif")
    assert [frame.index for frame in read_frames(tmp_path / "still.gif")] == [0]


def test_seeking_lands_on_the_frame_asked_for(tmp_path):
    with VideoFile(write_clip(tmp_path / "clip.mkv")) as clip:
        for index in (0, 3, 50, 49, 0, 59):
            clip.seek(index)
            frame = clip.read()
            assert (frame.index, number_of(frame)) == (index, index)
        assert clip.read() is None


DISPLAYED = {
    (0, 1, -1, 0): lambda image: np.rot90(image, -1),
    (-1, 0, 0, -1): lambda image: np.rot90(image, 2),
    (0, -1, 1, 0): np.rot90,
    (-1, 0, 0, 1): np.fliplr,
    (1, 0, 0, -1): np.flipud,
    (0, 1, 1, 0): lambda image: image.transpose(1, 0, 2),
    (0, -1, -1, 0): lambda image: np.rot90(image, 2).transpose(1, 0, 2),
}


@pytest.mark.parametrize("matrix", DISPLAYED)
def test_a_phone_video_is_turned_and_mirrored_as_its_tag_says(tmp_path, matrix):
    path = write_clip(tmp_path / "phone.mp4", 3)
    stored = next(read_frames(path)).image
    content = bytearray(path.read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", content, content.rindex(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(content)
    assert np.array_equal(next(read_frames(path)).image, DISPLAYED[matrix](stored))


def coded_wall(path, yuv, **tags):
    """A clip of one colour, from 8-bit codes of limited range."""
    with av.open(str(path), "w") as video:
        track = video.add_stream("ffv1", 25, width=32, height=32, pix_fmt="yuv444p")
        frame = av.VideoFrame.from_ndarray(np.tile(np.uint8(yuv)[:, None, None], (32, 32)), "yuv444p")
        for name, value in {"color_range": 1, **tags}.items():
            setattr(track.codec_context, name, value)
            setattr(frame, name, value)
        video.mux([*track.encode(frame), *track.encode()])
    return path


def test_the_stated_matrix_gives_the_colour(tmp_path):
    red = coded_wall(tmp_path / "hd.mkv", (63, 102, 240), colorspace=1)
    assert next(read_frames(red)).image[0, 0].tolist() == pytest.approx([255, 0, 0], abs=3)


@pytest.mark.parametrize(("curve", "paper", "shadow"), [(16, 143, 60), (18, 180, 40)], ids=["PQ", "HLG"])
def test_hdr_is_not_washed_out(tmp_path, curve, paper, shadow):
    tags = {"colorspace": 9, "color_primaries": 9, "color_trc": curve}
    light, dark = (
        next(read_frames(coded_wall(tmp_path / "hdr.mkv", (code, 128, 128), **tags))).image.mean()
        for code in (paper, shadow)
    )
    assert light - dark > 1.1 * (paper - shadow) * 255 / 219


@pytest.mark.parametrize("colorspace", [8, 10, 14], ids=["YCgCo", "BT.2020-CL", "ICtCp"])
def test_colours_that_cannot_be_converted_are_named(tmp_path, colorspace):
    with pytest.raises(InputError, match=r"colours of .*odd\.mkv"):
        next(read_frames(coded_wall(tmp_path / "odd.mkv", (90, 128, 128), colorspace=colorspace)))


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".avi", ".gif"])
def test_a_truncated_video_is_named_and_a_whole_one_is_not(tmp_path, suffix):
    path = write_clip(tmp_path / f"clip{suffix}")
    assert len(list(read_frames(path))) == 60
    content = path.read_bytes()
    for kept in (0.3, 0.9):
        path.write_bytes(content[: int(kept * len(content))])
        with pytest.raises(InputError, match=rf"clip\{suffix} is cut short"):
            list(read_frames(path))


def test_data_that_a_phone_appends_is_not_damage(tmp_path):
    path = write_clip(tmp_path / "clip.mp4", 5)
    path.write_bytes(path.read_bytes() + b"\x7fmaker's own trailer")
    assert len(list(read_frames(path))) == 5


@pytest.fixture(scope="module")
def scratch_file(tmp_path_factory):
    return tmp_path_factory.mktemp("containers") / "clip"


@given(
    st.sampled_from([b"", b"RIFF", b"GIF89a", b"\x1a\x45\xdf\xa3", b"\0\0\0\x01mdat"]), st.binary(max_size=60)
)
def test_any_header_gets_an_answer(scratch_file, magic, rest):
    scratch_file.write_bytes(magic + rest)
    assert is_cut_short(scratch_file) in (True, False)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"some text", "not a video"), (None, "Cannot read")]
)
def test_what_is_no_video_is_named(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "clip.mp4").write_bytes(content)
    with pytest.raises(InputError, match=cause) as refusal:
        list(read_frames(tmp_path / "clip.mp4"))
    assert "clip.mp4" in str(refusal.value)


def test_frames_beyond_the_limit_are_refused(tmp_path, monkeypatch):
    path = write_clip(tmp_path / "clip.mkv", 2)
    monkeypatch.setattr(decoding, "MAX_FRAME_PIXELS", 1000)
    with pytest.raises(InputError, match="larger than"):
        VideoFile(path)


def encode(path, codec, images, stamps=None, pixel_shape=1, **options):
    """As another program would write it. `stamps` are in 25ths of a second."""
    with av.open(str(path), "w") as clip:
        track = clip.add_stream(codec, 25, options)
        track.height, track.width = images[0].shape[:2]
        track.pix_fmt = "yuv420p"
        track.codec_context.sample_aspect_ratio = Fraction(pixel_shape)
        for image, stamp in zip(images, stamps or range(len(images)), strict=True):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts = stamp
            clip.mux(track.encode(frame))
        clip.mux(track.encode())
    return path


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.mts", "libx264"),
        ("a.avi", "libx264"),
        ("a.avi", "mpeg4"),
        ("a.mpg", "mpeg2video"),
        ("a.webm", "libvpx-vp9"),
        ("a.wmv", "wmv2"),
        ("a.flv", "libx264"),
    ],
)
def test_seeking_is_exact_among_predicted_frames(tmp_path, name, codec):
    path = encode(tmp_path / name, codec, numbered(60), g="12", bf="0" if codec == "wmv2" else "2")
    in_order = list(read_frames(path))
    assert len(in_order) == 60 and in_order[0].time == 0
    with VideoFile(path) as clip:
        for index in (50, 13, 59, 1, 40, 11, 0):
            clip.seek(index)
            frame = clip.read()
            assert frame.index == index and np.array_equal(frame.image, in_order[index].image)
        clip.seek(500)
        assert clip.read() is None


def test_a_phone_that_varies_its_rate_keeps_its_times_and_its_frame_numbers(tmp_path):
    stamps = [*range(30), *range(30, 120, 3)]
    path = encode(tmp_path / "phone.mp4", "libx264", numbered(60), stamps, g="12")
    assert [frame.time for frame in read_frames(path)] == pytest.approx(np.array(stamps) / 25)
    with VideoFile(path) as clip:
        clip.seek(45)
        assert number_of(clip.read()) == 45


@pytest.mark.parametrize(
    ("name", "codec", "pixel_shape"),
    [
        ("a.mp4", "libx264", "2"),
        ("a.mkv", "libx264", "4/3"),
        ("a.mpg", "mpeg2video", "8/9"),
        ("a.avi", "mpeg4", "1/2"),
    ],
)
def test_pixels_that_are_not_square_are_shown_at_their_shape(tmp_path, name, codec, pixel_shape):
    picture = np.zeros((96, 128, 3), np.uint8)
    picture[24:72, 40:88] = 255
    stored = np.array(Image.fromarray(picture).resize((int(128 / Fraction(pixel_shape)), 96)))
    shown = next(read_frames(encode(tmp_path / name, codec, [stored] * 3, pixel_shape=pixel_shape))).image
    assert shown.shape == picture.shape and np.abs(shown.astype(int) - picture).mean() < 3


def test_a_turned_video_with_wide_pixels_is_stretched_before_it_is_turned(tmp_path):
    path = encode(tmp_path / "a.mp4", "libx264", numbered(3), pixel_shape=2)
    content = bytearray(path.read_bytes())
    struct.pack_into(">5i", content, content.rindex(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0)
    path.write_bytes(content)
    assert next(read_frames(path)).image.shape == (128, 48, 3)


def test_a_recording_is_what_browsers_play(tmp_path):
    path = write_clip(tmp_path / "lecture.mp4")
    with av.open(str(path)) as clip:
        codec = clip.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.profile) == ("h264", "yuv420p", "High")
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")
    assert [number_of(frame) for frame in read_frames(path)] == list(range(60))


def test_video_needs_nothing_of_opencvs_ffmpeg(tmp_path, monkeypatch):
    for name in ("VideoCapture", "VideoWriter"):
        monkeypatch.delattr(f"cv2.{name}")
    assert len(list(read_frames(write_clip(tmp_path / "clip.mp4", 5)))) == 5


def test_a_title_in_an_old_encoding_does_no_harm(tmp_path):
    path = write_clip(tmp_path / "clip.avi", 3)
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"Zo\xeb "))
    assert len(list(read_frames(path))) == 3


def test_sound_alone_is_no_video(tmp_path):
    with wave.open(str(tmp_path / "talk.mp4"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    with pytest.raises(InputError, match="not a video"):
        VideoFile(tmp_path / "talk.mp4")


def test_a_failed_recording_leaves_the_old_file(tmp_path, monkeypatch):
    path = write_clip(tmp_path / "clip.mp4", 2)
    before = path.read_bytes()
    monkeypatch.setattr("engine.files.media.video_writer._CODECS", {".mp4": ("none", "yuv420p", {})})
    with pytest.raises(StorageError, match="Cannot write"):
        write_video(path, numbered(3), 25)
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, before)]


def test_a_folder_is_a_slide_show_that_goes_on_past_a_bad_picture(tmp_path):
    for name in ("10.JPG", "2.png"):
        write_image(tmp_path / name, numbered(1)[0])
    for name in ("3.jpg", "._2.png", "Thumbs.db"):
        (tmp_path / name).write_bytes(b"no picture")
    source = open_source(str(tmp_path))
    assert (source.info.length, source.info.continuous, source.read().name) == (3, False, "2.png")
    with pytest.raises(InputError, match=r"3\.jpg"):
        source.read()
    assert (source.read().name, source.read()) == ("10.JPG", None)
    assert open_several([tmp_path / "2.png", tmp_path / "Thumbs.db"]).info.length == 1


def test_missing_and_empty_sources_are_named(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        open_source(tmp_path / "gone.mp4")
    with pytest.raises(InputError, match="no pictures"):
        open_source(tmp_path)
