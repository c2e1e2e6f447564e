"""`liv doctor` and `liv desktop`: the state of the installation, and its place in the desktop's menu."""

import argparse
import os
import platform
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from engine import __version__
from liv_gui.cli.common import Subparsers, add_json_option, print_json

_PACKAGES = (
    "numpy",
    "scipy",
    "numba",
    "opencv-python-headless",
    "av",
    "pillow",
    "PySide6-Essentials",
    "pyqtgraph",
)
_WINDOWED_OPENCV = ("opencv-python", "opencv-contrib-python")


class Diagnosis(NamedTuple):
    topic: str
    text: str
    ok: bool = True
    """False for a fault. A missing optional part is not a fault."""


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("doctor", help="report versions, cameras and what is missing")
    add_json_option(parser)
    parser.set_defaults(run=_doctor)

    parser = subparsers.add_parser("desktop", help="add LIV Studio to the desktop's list of programs (Linux)")
    parser.add_argument("--remove", action="store_true", help="take it out again")
    parser.set_defaults(run=_desktop)


def _desktop(arguments: argparse.Namespace) -> None:
    from liv_gui import desktop

    if arguments.remove:
        desktop.remove()
        print("Removed the desktop entry.")
    else:
        print(f"Installed {desktop.install()}.")


def _doctor(arguments: argparse.Namespace) -> None:
    checks = {
        "Versions": _versions,
        "Window": _window,
        "Cameras": _cameras,
        "Video": _video,
        "Models": _models,
        "Files": _files,
    }
    findings = [finding for topic, check in checks.items() for finding in _run_check(topic, check)]
    faults = [finding.topic for finding in findings if not finding.ok]
    if arguments.json:
        print_json({"ok": not faults, "findings": [finding._asdict() for finding in findings]})
        return
    width = max(len(finding.topic) for finding in findings) + 2
    for topic, text, ok in findings:
        print(f"{' ' if ok else '!'} {topic:<{width}}{textwrap.indent(text, ' ' * (width + 2)).lstrip()}")
    print(f"\nNeeds attention: {', '.join(faults)}." if faults else "\nNo faults found.")


def _run_check(topic: str, check: Callable[[], Iterator[Diagnosis]]) -> Iterator[Diagnosis]:
    """Run a check. An exception becomes a finding, since the doctor must work on a broken installation."""
    try:
        yield from check()
    except Exception as error:
        yield Diagnosis(
            topic, f"Cannot be checked ({type(error).__name__}: {error}). Install LIV Studio again.", False
        )


def _version(package: str) -> str | None:
    from importlib import metadata

    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _versions() -> Iterator[Diagnosis]:
    yield Diagnosis("LIV Studio", __version__)
    yield Diagnosis("Python", f"{platform.python_version()} on {platform.platform()}, {os.cpu_count()} cores")
    for package in _PACKAGES:
        version = _version(package)
        yield Diagnosis(package, version or f"Not installed. Run: pip install {package}", version is not None)
    for package in filter(_version, _WINDOWED_OPENCV):
        remedy = f"pip uninstall {package} && pip install --force-reinstall opencv-python-headless"
        yield Diagnosis(package, f"It brings a second Qt, which breaks the window. Run:\n    {remedy}", False)


def _window() -> Iterator[Diagnosis]:
    from liv_gui.qt_check import window_problem

    problem = window_problem()
    yield Diagnosis("Window", problem or "Qt has its libraries and a display.", problem is None)


def _cameras() -> Iterator[Diagnosis]:
    from engine.files.media.cameras import list_cameras

    cameras = list_cameras()
    names = "\n".join(f"{camera.index}: {camera.name}" for camera in cameras)
    if any(camera.path is None for camera in cameras):
        names = "They cannot be listed on this computer. Try them by number: liv open 0"
    yield Diagnosis("Cameras", names or "None found. Videos and pictures work without one.")
    if forbidden := [
        str(path) for path in Path("/dev").glob("video*") if not os.access(path, os.R_OK | os.W_OK)
    ]:
        remedy = "Run `sudo usermod -aG video $USER` and log in again."
        yield Diagnosis("Camera access", f"You may not use {', '.join(forbidden)}. {remedy}", False)


def _video() -> Iterator[Diagnosis]:
    """Record a clip and play it, since a library that imports may still lack its codecs."""
    from tempfile import TemporaryDirectory

    import numpy as np

    from engine.errors import LivError
    from engine.files.media.video import read_frames
    from engine.files.media.video_writer import write_video

    with TemporaryDirectory() as folder:
        clip = Path(folder, "trial.mp4")
        try:
            write_video(clip, np.zeros((2, 16, 16, 3), np.uint8), 25)
            works = len(list(read_frames(clip))) == 2
        except LivError:
            works = False
    remedy = "FFmpeg cannot record and play H.264. Run: pip install --force-reinstall --only-binary av av"
    yield Diagnosis("Video", "H.264 is recorded and played." if works else remedy, works)


def _models() -> Iterator[Diagnosis]:
    from engine.errors import LivError
    from engine.files.databases.samples import samples_installed
    from engine.systems import registry
    from engine.vision.localiser import Localiser

    yield Diagnosis("Localiser", Localiser.shipped().fingerprint)
    working = []
    for listing in registry.list_systems():
        try:
            working.append(registry.load_system(listing.name).name)
        except LivError as error:
            optional = registry.scorer_class(listing.name).missing_requirement() is not None
            yield Diagnosis(listing.name, listing.remedy or str(error), optional)
    yield Diagnosis("Systems", textwrap.fill(", ".join(working), 80))
    remedy = 'Not installed. In the source folder, run: pip install ".[samples]"'
    yield Diagnosis("Sample faces", "Installed." if samples_installed() else remedy)


def _files() -> Iterator[Diagnosis]:
    from engine.files.locations import cache_folder, data_folder

    for topic, folder in (("Data folder", data_folder()), ("Cache folder", cache_folder())):
        nearest = next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
        writable = nearest.is_dir() and os.access(nearest, os.W_OK)
        remedy = (
            " cannot be written, so nothing is kept there. Set LIV_HOME to a folder that you may write to."
        )
        yield Diagnosis(topic, f"{folder}{'' if writable else remedy}", writable)
