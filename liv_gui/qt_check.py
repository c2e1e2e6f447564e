"""Whether Qt can open a window here. Where it cannot, it would abort with a misleading message.

Only Linux needs this: on Windows and macOS, Qt's wheel brings all that it uses. The check loads the
libraries that Qt is about to load anyway, and never imports Qt.
"""

import ctypes
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

_PLUGINS = {"xcb": "libqxcb.so", "wayland": "libqwayland*.so"}
# Debian names a package after its library and version, except for these.
_DEBIAN = {
    "libglib-2.0": "libglib2.0-0",
    "libgthread-2.0": "libglib2.0-0",
    "libgobject-2.0": "libglib2.0-0",
    "libz": "zlib1g",
}
_ARCH = {
    "libxcb-cursor": "xcb-util-cursor",
    "libxcb-icccm": "xcb-util-wm",
    "libxcb-image": "xcb-util-image",
    "libxcb-keysyms": "xcb-util-keysyms",
    "libxcb-render-util": "xcb-util-renderutil",
    "libxcb-util": "xcb-util",
    "libxcb": "libxcb",
    "libX11": "libx11",
    "libEGL": "libglvnd",
    "libGL": "libglvnd",
    "libdbus": "dbus",
    "libfontconfig": "fontconfig",
    "libfreetype": "freetype2",
    "libglib": "glib2",
    "libgthread": "glib2",
    "libwayland": "wayland",
}


def window_problem() -> str | None:
    """Why no window can open, and the remedy. None if one can, or if that cannot be checked."""
    package = importlib.util.find_spec("PySide6")
    if package is None or package.origin is None:
        return "Qt is not installed. Run: pip install PySide6-Essentials"
    if sys.platform != "linux":
        return None
    qt, problem = Path(package.origin).parent / "Qt", None
    for platform in _platforms():  # Qt takes the first that works
        plugins = sorted((qt / "plugins" / "platforms").glob(_PLUGINS.get(platform, f"libq{platform}.so")))
        missing = missing_libraries([*(qt / "lib").glob("libQt6Gui.so.6"), *plugins[:1]])
        library_problem = (
            f"Qt lacks these system libraries: {', '.join(missing)}. {install_advice(missing)}\n"
            if missing
            else ""
        )
        problem = (library_problem + (_display_problem(platform) or "")).strip()
        if not problem:
            return None
    return problem


def missing_libraries(libraries: Sequence[Path]) -> list[str]:
    """The names of the libraries that `libraries` depend on and that are not installed."""
    missing: set[str] = set()
    for library in libraries:
        try:
            ctypes.CDLL(str(library))
        except OSError as error:  # the loader names only the first missing library
            missing.update(re.findall(r"^(lib\S+): cannot open", str(error)), _all_missing(library))
    return sorted(missing)


def install_advice(libraries: Sequence[str]) -> str:
    if shutil.which("apt-get"):
        command, packages = "apt-get install", [_debian_package(name) for name in libraries]
    elif manager := next((name for name in ("dnf", "zypper") if shutil.which(name)), None):
        command, packages = f"{manager} install", [f"'{name}()(64bit)'" for name in libraries]
    elif shutil.which("pacman"):
        command, packages = "pacman -S", [_arch_package(name) for name in libraries]
    else:
        return "Install them with your system's package manager."
    return f"Install them with:\n    sudo {command} {' '.join(dict.fromkeys(packages))}"


def _platforms() -> list[str]:
    named = [entry.partition(":")[0] for entry in os.environ.get("QT_QPA_PLATFORM", "").split(";") if entry]
    return named or (["wayland", "xcb"] if os.environ.get("WAYLAND_DISPLAY") else ["xcb"])


def _all_missing(library: Path) -> list[str]:
    try:
        english = os.environ | {"LC_ALL": "C"}
        listing = subprocess.run(["ldd", library], capture_output=True, text=True, env=english, check=False)
    except OSError:
        return []
    return re.findall(r"(\S+) => not found", listing.stdout)


def _debian_package(library: str) -> str:
    stem, _, version = library.partition(".so.")
    return _DEBIAN.get(stem, f"{stem.lower()}{'-' if stem[-1].isdigit() else ''}{version}")


def _arch_package(library: str) -> str:
    stem = library.partition(".so")[0]
    return next((package for start, package in _ARCH.items() if stem.startswith(start)), stem.lower())


def _display_problem(platform: str) -> str | None:
    remedy = (
        "Run this inside a desktop session, or connect with `ssh -X`. "
        "The commands work without a window: see `liv --help`."
    )
    if platform == "wayland":
        socket = Path(os.environ.get("XDG_RUNTIME_DIR", ""), os.environ.get("WAYLAND_DISPLAY", "wayland-0"))
        if not socket.exists():
            return f"There is no Wayland display at {socket}. {remedy}"
    elif platform == "xcb":
        if not (display := os.environ.get("DISPLAY")):
            return f"There is no display: DISPLAY is not set. {remedy}"
        if _x_server_refuses():
            return f"The display {display} does not answer, or does not let this user in. {remedy}"
    return None


def _x_server_refuses() -> bool:
    """Try to connect. The connection is left open, since an X server resets when its last client leaves."""
    try:
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError:
        return False
    xcb.xcb_connect.restype = ctypes.c_void_p
    return bool(xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None))))
