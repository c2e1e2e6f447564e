"""Reading, writing and listing picture files."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from engine.arrays import Pixels
from engine.errors import InputError
from engine.files.atomic import replacing
from engine.files.guard import note_inputs

MAX_PIXELS = 170_000_000
PICTURE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"}
    | {".apng", ".j2c", ".j2k", ".jpc", ".jpf", ".jpx", ".mpo"}
    | {".pbm", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)
_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "HEIF", "AVIF", "JPEG2000")
UNREAD_SUFFIXES = frozenset(
    {".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dng", ".erf", ".iiq", ".kdc", ".mrw", ".nef", ".nrw", ".orf"}
    | {".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"}
    | {".bpg", ".dcm", ".exr", ".hdr", ".jxl", ".jxr", ".pcx", ".psd", ".qoi", ".ras", ".tga", ".wdp", ".xcf"}
    | {".avifs", ".dcr", ".dib", ".fff", ".gpr", ".heics", ".heifs", ".mef", ".mos", ".pam", ".pfm", ".sgi"}
)
"""Cameras' raw files and other pictures that cannot be read. They are named wherever they are left out."""
_CLUTTER = re.compile(
    r"\..*|(eh)?thumbs\.db|desktop\.ini|__macosx|\$recycle\.bin|recycler|system volume information"
    r"|@eadir|@tmp|@sharebin|#recycle|#snapshot"  # Synology
    r"|@__thumb|@recycle|@recently-snapshot|@transcode"  # QNAP
    r"|lost\+found|~snapshot|network trash folder|temporary items",
    re.IGNORECASE | re.DOTALL,
)
_Turn = Image.Transpose
_UPRIGHT_BY_TAG = {
    2: _Turn.FLIP_LEFT_RIGHT,
    3: _Turn.ROTATE_180,
    4: _Turn.FLIP_TOP_BOTTOM,
    5: _Turn.TRANSPOSE,
    6: _Turn.ROTATE_270,
    7: _Turn.TRANSVERSE,
    8: _Turn.ROTATE_90,
}

pillow_heif.register_heif_opener()
# MAX_PIXELS is checked below; Pillow would otherwise warn about every 100-megapixel photo.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")  # about mistyped tags, which are harmless


def read_image(path: Path) -> Pixels:
    """Read a picture as upright 8-bit RGB, whatever its format, depth and orientation tag.

    Parameters
    ----------
    path : Path or str
        A JPEG, PNG, HEIC, AVIF, WebP, TIFF, BMP, GIF, PNM or JPEG 2000 file.

    Returns
    -------
    ndarray of uint8, shape (height, width, 3)
        Grey pictures have three equal channels, and transparent areas become white.

    Raises
    ------
    InputError
        If the file is missing, damaged, in another format, or larger than 170 megapixels.

    Examples
    --------
    >>> from engine import read_image, sample_folder
    >>> image = read_image(sample_folder() / "s3" / "1.pgm")
    >>> image.shape, image.dtype.name
    ((112, 92, 3), 'uint8')
    """
    note_inputs(path)
    try:
        with Path(path).open("rb") as stream:
            return _decode(stream, str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


def decode_image(content: bytes, name: str) -> Pixels:
    """As `read_image`, for a picture in memory. Errors call it `name`."""
    return _decode(io.BytesIO(content), name)


def open_picture(file: Path | IO[bytes]) -> Image.Image:
    """Open a file with Pillow, in the supported formats only, without decoding its pixels yet."""
    Image.preinit()  # loads the first five formats; Pillow imports the others only if none of these fits
    return Image.open(file, formats=_FORMATS)


def write_image(path: Path, image: Pixels, description: str = "") -> None:
    """Write in the format that the suffix names. A `description` in ASCII goes into its EXIF."""
    if (form := Image.registered_extensions().get(path.suffix.lower())) not in (*_FORMATS, "MPO"):
        raise InputError(f"Cannot tell a picture format from the name {path.name}. End it in .png or .jpg.")
    if description and form not in ("JPEG", "PNG", "WEBP"):
        raise InputError(f"{path.name} could not hold the picture's description. End it in .png or .jpg.")
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = description
    with replacing(path, private=True) as scratch:
        Image.fromarray(image).save(scratch, None, quality=95, **({"exif": exif} if description else {}))


def is_clutter(path: Path) -> bool:
    """Whether this is something that an operating system or a NAS left in a folder."""
    return _CLUTTER.fullmatch(path.name) is not None


def is_picture(path: Path) -> bool:
    """Whether the name is that of a supported picture. The content is not read."""
    return path.suffix.lower() in PICTURE_SUFFIXES and not is_clutter(path)


def is_unread_picture(path: Path) -> bool:
    """Whether the name is that of a picture in an unsupported format, such as a camera's raw file."""
    return path.suffix.lower() in UNREAD_SUFFIXES and not is_clutter(path)


def natural_key(path: Path) -> list[tuple[str, int]]:
    """A sort key that puts 2.jpg before 10.jpg."""
    pieces = re.findall(r"([^0-9]*)([0-9]*)", path.as_posix().casefold())
    return [(text, int(digits or -1)) for text, digits in pieces]


def folder_entries(folder: Path) -> list[Path]:
    """What a folder holds, in natural order, without clutter."""
    try:
        return sorted((entry for entry in folder.iterdir() if not is_clutter(entry)), key=natural_key)
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror or error}.") from error


def subfolders(folder: Path) -> list[Path]:
    return [entry for entry in folder_entries(folder) if entry.is_dir()]


def files_below(
    folder: Path, unreadable: Callable[[Path, InputError], None] | None = None, above: Sequence[Path] = ()
) -> Iterator[Path]:
    """The files in and below a folder. Links are followed, unless they lead to a folder above.

    An unreadable folder is passed to `unreadable`, or raises `InputError` without that callback.
    """
    above = [*above, folder.resolve(), *folder.resolve().parents]
    try:
        for entry in folder_entries(folder):
            if not entry.is_dir():
                yield entry
            elif entry.resolve() not in above:
                yield from files_below(entry, unreadable, above)
    except InputError as error:
        if unreadable is None:
            raise
        unreadable(folder, error)


def list_pictures(folder: Path, *, recursive: bool = False, unread_too: bool = False) -> list[Path]:
    entries = files_below(folder) if recursive else folder_entries(folder)
    pictures = (entry for entry in entries if is_picture(entry) or (unread_too and is_unread_picture(entry)))
    return [entry for entry in pictures if not entry.is_dir()]


def _decode(stream: IO[bytes], name: str) -> Pixels:
    unread = (
        f"{name} is a camera's raw file, or in another format that is not read. Export it as JPEG or PNG."
    )
    named_unread = is_unread_picture(Path(name))
    try:
        with open_picture(stream) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if picture.format == "TIFF" and (named_unread or _is_preview(picture)):
                raise InputError(unread)
            return _tone_mapped(_to_rgb(_upright(picture)), picture.info.get("nclx_profile") or {})
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(
            f"{name} has more than {MAX_PIXELS // 1_000_000} megapixels. Reduce it first."
        ) from None
    except UnidentifiedImageError:
        unknown = f"{name} is empty, damaged or not a picture. Use JPEG, PNG, HEIC, WebP, TIFF, BMP or PGM."
        raise InputError(unread if named_unread else unknown) from None
    except Exception as error:  # Pillow can raise any kind of error for a damaged file
        raise InputError(f"{name} is cut short or damaged ({error}). Copy it again.") from error


def _is_preview(tiff: Image.Image) -> bool:
    """Whether a TIFF is a raw file, whose first picture (the one that Pillow reads) is only a thumbnail."""
    tags = tiff.getexif()
    return ExifTags.Base.DNGVersion in tags or bool(tags.get(ExifTags.Base.NewSubfileType, 0) & 1)


def _upright(picture: Image.Image) -> Image.Image:
    """Apply the orientation tag. Pillow's `exif_transpose` rewrites all tags, and fails on a mistyped one."""
    picture.load()  # loading already turns a TIFF upright, and drops its tag
    turn = None
    with suppress(Exception):
        turn = _UPRIGHT_BY_TAG.get(int(picture.getexif()[ExifTags.Base.Orientation]))
    return picture if turn is None else picture.transpose(turn)


def _tone_mapped(image: Pixels, profile: dict[str, int]) -> Pixels:
    if not profile:
        return image
    from engine.files.media import colours  # loads FFmpeg, which most pictures do not need

    curve = profile["transfer_characteristics"]
    return (
        colours.tone_mapped(image, curve, profile["color_primaries"])
        if curve in colours.HDR_CURVES
        else image
    )


def _to_rgb(picture: Image.Image) -> Pixels:
    if picture.mode in ("I", "F") or picture.mode.startswith("I;"):
        return np.repeat(_to_eight_bits(np.asarray(picture, np.float32))[..., None], 3, axis=2)
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return np.array(picture if picture.mode == "RGB" else picture.convert("RGB"))


def _to_eight_bits(grey: np.ndarray) -> Pixels:
    """Scale by the smallest usual range that holds the values, since files seldom state the bits in use."""
    grey = np.nan_to_num(grey, posinf=0.0)
    brightest = float(grey.max())
    full = next((top for top in (1, 255, 1023, 4095, 65535) if brightest <= top), brightest)
    return np.rint(np.clip(grey, 0, None) * (255 / full)).astype(np.uint8)
