"""The protocols behind our own results. Their lists come with the program, and the pictures do not."""

from pathlib import Path

from engine.errors import InputError
from engine.files.databases import london, samples
from engine.files.databases.lists import read_protocol_folder
from engine.files.databases.protocol import Protocol
from engine.files.locations import resources_folder

# By name: a description of the root folder, and the subfolder into which the database often unpacks.
PROTOCOLS = {
    "cfp-days": ("CFP's folder Data/Images", "Data/Images"),
    "georgia-tech": ("Georgia Tech's folder of s01 to s50", "gt_db"),
    "lfw-days": ("LFW's folder of people", "lfw"),
    "london": ("the London set, with a folder per person", "london"),
    "muct-light": ("the folder that holds MUCT's jpg", "muct"),
    "muct-pose": ("the folder that holds MUCT's jpg", "muct"),
    "orl": ("AT&T's folder of s1 to s40", "ORL_faces"),
    "yale-b": ("the folder CroppedYale", "CroppedYale"),
}


def shipped_protocol(name: str, root: Path | None = None) -> Protocol:
    """Without a `root`, `orl` takes the sample faces and `london` the downloaded set."""
    if name not in PROTOCOLS:
        raise InputError(f"No protocol called {name!r} is shipped. Choose from: {', '.join(PROTOCOLS)}.")
    about, inner = PROTOCOLS[name]
    if root is None and name == "orl":
        root = samples.sample_folder()
    elif root is None and name == "london" and london.london_folder().is_dir():
        root = london.london_folder()
    elif root is None:
        raise InputError(f"The lists of {name} come without the pictures. Give --root: {about}.")
    elif (root / inner).is_dir():
        root = root / inner
    elif inner == "muct" and root.resolve().name == "jpg":
        root = root.resolve().parent
    protocol = read_protocol_folder(resources_folder() / "protocols" / name, root)
    return london.with_attributes(protocol) if name == "london" else protocol
