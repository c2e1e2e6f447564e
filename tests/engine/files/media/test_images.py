import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage.data import astronaut

from engine.errors import InputError, StorageError
from engine.files.media.images import PICTURE_SUFFIXES, decode_image, list_pictures, read_image, write_image
from engine.files.media.occasion import picture_occasion
from tests.staging import encode_png

PORTRAIT = astronaut()[20:220, 140:301]


def difference(first, second):
    assert first.shape == second.shape and first.dtype == np.uint8
    return np.abs(first.astype(float) - second).mean()


# How a camera held that way stores an upright scene, by EXIF orientation.
STORED = {
    2: np.fliplr,
    3: lambda image: np.rot90(image, 2),
    4: np.flipud,
    5: lambda image: image.transpose(1, 0, 2),
    6: np.rot90,
    7: lambda image: np.rot90(image, 2).transpose(1, 0, 2),
    8: lambda image: np.rot90(image, -1),
}


@pytest.mark.parametrize("suffix", [".jpg", ".webp", ".tiff", ".heic"])
@pytest.mark.parametrize("orientation", STORED)
def test_phone_photos_come_out_upright(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / f"photo{suffix}"
    small = PORTRAIT[::3, ::3]
    options = {} if suffix == ".tiff" else {"quality": 95}
    Image.fromarray(np.ascontiguousarray(STORED[orientation](small))).save(
        path, exif=exif.tobytes(), **options
    )
    assert difference(read_image(path), small) < 5


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        ("RGBA", "a.png"),
        ("P", "a.png"),
        ("P", "a.gif"),
        ("CMYK", "a.jpg"),
        ("CMYK", "a.tif"),
        ("RGB", "Zoë 张伟.JPG"),
    ],
)
def test_colour_modes_give_the_plain_picture(tmp_path, mode, name):
    Image.fromarray(PORTRAIT).convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / name)
    assert difference(read_image(tmp_path / name), PORTRAIT) < 5


@pytest.mark.parametrize(
    ("name", "top", "dtype"),
    [
        ("a.pgm", 255, np.uint8),
        ("a.png", 65535, np.uint16),
        ("a.pgm", 65535, np.uint16),
        ("a.tif", 4095, np.uint16),
        ("a.tif", 1, np.float32),
    ],
)
def test_grey_of_any_depth_becomes_rgb(tmp_path, name, top, dtype):
    grey = PORTRAIT[..., 1]
    Image.fromarray((grey / 255 * top).astype(dtype)).save(tmp_path / name)
    assert difference(read_image(tmp_path / name), np.dstack([grey] * 3)) < 1


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_huge_picture_is_refused_from_its_header():
    content = bytearray(encode_png(PORTRAIT))
    for side in (13_200, 90_000):
        content[16:24] = struct.pack(">II", side, side)
        content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
        with pytest.raises(InputError, match=r"huge\.png has more than 170 megapixels"):
            decode_image(bytes(content), "huge.png")


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "PPM", "BMP"]), st.floats(0, 0.9))
def test_a_truncated_picture_is_named(kind, share):
    stream = io.BytesIO()
    Image.fromarray(PORTRAIT[:64, :64]).save(stream, kind)
    content = stream.getvalue()
    with pytest.raises(InputError, match=r"holiday photo.*damaged"):
        decode_image(content[: int(len(content) * share)], "holiday photo")


def with_exif(path, image, *tags):
    """Each tag is a number, a type, a count and four bytes of value."""
    entries = b"".join(struct.pack("<HHI4s", *tag) for tag in tags)
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)
    Image.fromarray(np.ascontiguousarray(image)).save(path, quality=95, exif=exif)
    return path


@pytest.mark.filterwarnings("ignore:::PIL.TiffImagePlugin")
@pytest.mark.parametrize("tag", [0x010F, 0x011A, 0x0128, 0x0132, 0x8769, 0x8825])
def test_a_mistyped_tag_costs_neither_the_picture_nor_its_turn(tmp_path, tag):
    for kind, count in ((1, 4), (2, 4), (3, 2), (4, 1), (7, 4), (9, 1), (11, 1)):
        tags = (0x0112, 3, 1, b"\6"), (tag, kind, count, b"ab\xff\xff")
        path = with_exif(tmp_path / "photo.jpg", np.rot90(PORTRAIT), *tags)
        assert difference(read_image(path), PORTRAIT) < 5
        assert picture_occasion(path).time is None


@pytest.mark.parametrize(
    ("name", "tags"), [("a.dng", {}), ("a.tif", {50706: b"\1\4\0\0"}), ("a.tif", {254: 1})]
)
def test_the_thumbnail_of_a_raw_file_never_stands_in_for_it(tmp_path, name, tags):
    Image.fromarray(PORTRAIT).save(tmp_path / name, "TIFF", tiffinfo=tags)
    with pytest.raises(InputError, match=rf"{name} is a camera's raw file"):
        read_image(tmp_path / name)


def test_an_hdr_photograph_is_tone_mapped(tmp_path):
    wall = np.full((64, 64, 3), 148, np.uint8)  # in PQ, 58% is the white of a sheet of paper
    profile = {"transfer_characteristics": 16, "color_primaries": 9, "matrix_coefficients": 9}
    pillow_heif.from_pillow(Image.fromarray(wall)).save(tmp_path / "a.hif", **profile)
    assert read_image(tmp_path / "a.hif").min() > 180


@pytest.mark.parametrize("suffix", sorted(PICTURE_SUFFIXES))
def test_every_format_that_is_read_is_written(tmp_path, suffix):
    write_image(tmp_path / f"a{suffix}", PORTRAIT)
    assert difference(read_image(tmp_path / f"a{suffix}"), PORTRAIT) < 5


def test_no_usual_name_of_a_format_that_is_read_is_passed_over(tmp_path):
    kinds = {"JPEG", "MPO", "PNG", "PPM", "BMP", "DIB", "GIF", "TIFF", "WEBP", "HEIF", "AVIF", "JPEG2000"}
    files = {
        tmp_path / f"a{suffix}" for suffix, kind in Image.registered_extensions().items() if kind in kinds
    }
    for file in files:
        file.touch()
    assert len(files) > 20 and set(list_pictures(tmp_path, unread_too=True)) == files


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.jpg: No such file"):
        read_image(tmp_path / "gone.jpg")


def test_listing_skips_clutter_and_counts_naturally(tmp_path):
    for name in [
        "10.jpg",
        "2.JPG",
        "._2.JPG",
        ".DS_Store",
        "Thumbs.db",
        "a.txt",
        "in/1.png",
        "__MACOSX/1.png",
        "in/@eaDir/SYNOPHOTO_THUMB_M.jpg",
        "#recycle/1.png",
        "@Recycle/1.png",
        "$RECYCLE.BIN/1.png",
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [path.name for path in list_pictures(tmp_path)] == ["2.JPG", "10.jpg"]
    assert [path.name for path in list_pictures(tmp_path, recursive=True)] == ["2.JPG", "10.jpg", "1.png"]


def test_writing_round_trips_and_names_its_failures(tmp_path):
    write_image(tmp_path / "a.png", PORTRAIT)
    assert difference(read_image(tmp_path / "a.png"), PORTRAIT) == 0
    with pytest.raises(InputError, match="format"):
        write_image(tmp_path / "a.doc", PORTRAIT)
    with pytest.raises(StorageError, match="Cannot write"):
        write_image(tmp_path / "a.png" / "b.png", PORTRAIT)
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]
