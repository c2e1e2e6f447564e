"""Sample faces in colour: the London Set, fetched from its authors' repository when the user asks."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from engine.files.databases.lists import read_rows
from engine.files.databases.protocol import Protocol
from engine.files.downloads import fetch
from engine.files.locations import cache_folder, resources_folder
from engine.progress import Progress, ProgressStep, silent

CREDIT = "The Face Research Lab London Set, by Lisa DeBruine and Benedict Jones (2017), CC BY 4.0"
SHORT_CREDIT = "London Set: DeBruine and Jones, CC BY 4.0"
BASE_URL = (
    "https://raw.githubusercontent.com/debruine/webmorphR.stim/fa8b78fda2d659bb74ce62fcd99c4407551d2a77/inst"
)
NOT_DOWNLOADED = "The London faces are not here: choose File > Download the London faces."
_SHOTS = {"neutral": "03", "smiling": "08"}
_TABLE_SHA256 = "3cde9e7471b4bb895a78b351eec868298008d61cfe545900b1f7e37a97ed935b"
_AGE_BANDS = ((25, "18 to 24"), (30, "25 to 29"), (200, "30 and over"))  # each holds a fair share of the set


@dataclass(frozen=True)
class Original:
    """One file to download."""

    url: str
    sha256: str
    path: Path
    """Where the file is stored. Pictures are in one folder for each person."""


def london_folder() -> Path:
    return cache_folder() / "london"


@cache
def _checksums() -> dict[str, list[str]]:
    lines = (resources_folder() / "london-checksums.txt").read_text(encoding="ascii").splitlines()
    return {
        person: hashes for person, *hashes in (line.split() for line in lines if not line.startswith("#"))
    }


def people() -> list[str]:
    return list(_checksums())


def originals() -> list[Original]:
    return [
        Original(
            f"{BASE_URL}/{look}_front/{person}_{shot}.jpg", sha256, london_folder() / person / f"{look}.jpg"
        )
        for person, hashes in _checksums().items()
        for (look, shot), sha256 in zip(_SHOTS.items(), hashes, strict=True)
    ]


def table() -> Original:
    """The authors' table of each person's age, gender and ethnicity."""
    url = f"{BASE_URL.removesuffix('/inst')}/data-raw/london_info.csv"
    return Original(url, _TABLE_SHA256, cache_folder() / "london-people.csv")


def is_downloaded() -> bool:
    return all(each.path.is_file() for each in (table(), *originals()))


def person_pictures(person: str) -> list[Path]:
    """The neutral and the smiling picture of a person such as "042"."""
    return [london_folder() / person / f"{look}.jpg" for look in _SHOTS]


def with_attributes(protocol: Protocol) -> Protocol:
    """Add the columns `gender`, `ethnicity` and `age`, if the authors' table has been downloaded."""
    if not table().path.is_file():
        return protocol
    attributes = {
        row["face_id"]: {
            "gender": row["face_gender"],
            "ethnicity": row["face_eth"].replace("_", " "),
            "age": _age_band(row["face_age"]),
        }
        for _, row in read_rows(table().path, ("face_id", "face_age", "face_gender", "face_eth"))
    }
    return protocol.mapped(lambda each: replace(each, metadata=attributes.get(each.subject, {})))


def _age_band(age: str) -> str:
    return next(band for end, band in _AGE_BANDS if int(age) < end) if age.isdecimal() else "unknown"


def download(wanted: list[Original], progress: Progress = silent) -> Path:
    """Fetch the `wanted` files that are missing or damaged, and return the set's folder."""
    done = 0

    def report(*_bytes: int) -> None:
        progress(ProgressStep("Downloading the London faces", done, len(wanted)))

    report()
    for original in wanted:
        fetch(original.url, original.sha256, original.path, report)
        done += 1
        report()
    return london_folder()
