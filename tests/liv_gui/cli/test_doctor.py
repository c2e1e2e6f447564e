import configparser
import importlib.machinery
import importlib.util
import json
import shutil
import subprocess
import sys

import pytest

from liv_gui import desktop, qt_check
from liv_gui.cli.main import main

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lacks libraries and displays")


@pytest.fixture
def no_display(monkeypatch):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)


def doctor(capsys):
    assert main(["doctor", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    return report["ok"], {finding["topic"]: finding for finding in report["findings"]}


def test_a_sound_installation_has_no_faults(capsys):
    ok, findings = doctor(capsys)
    assert ok, [finding for finding in findings.values() if not finding["ok"]]
    assert "liv-landmarks" in findings["Systems"]["text"] and "liv weights" in findings["liv-deep"]["text"]
    assert {"numpy", "Cameras", "Window"} <= findings.keys()


@linux_only
def test_without_a_display_the_window_says_so_and_the_doctor_agrees(no_display, capsys):
    finished = subprocess.run([sys.executable, "-m", "liv_gui"], capture_output=True, text=True, check=False)
    assert finished.returncode == 1 and "DISPLAY is not set" in finished.stderr
    ok, findings = doctor(capsys)
    assert not ok and findings["Window"]["text"] in finished.stderr


@linux_only
def test_displays_that_are_not_there(no_display, monkeypatch, tmp_path):
    monkeypatch.setenv("DISPLAY", "no display's name")
    assert "does not answer" in qt_check.window_problem()
    monkeypatch.setenv("QT_QPA_PLATFORM", "wayland")
    monkeypatch.setenv("WAYLAND_DISPLAY", str(tmp_path / "wayland-7"))
    assert "no Wayland display" in qt_check.window_problem()
    monkeypatch.setenv("QT_QPA_PLATFORM", "wayland;offscreen")
    assert qt_check.window_problem() is None


@linux_only
def test_every_missing_library_is_named_with_its_package(tmp_path, monkeypatch, capsys):
    """In a copy of Qt's plugin that asks for libraries which no system has."""
    real = next(iter(importlib.util.find_spec("PySide6").submodule_search_locations))
    plugin = tmp_path / "Qt/plugins/platforms/libqoffscreen.so"
    plugin.parent.mkdir(parents=True)
    (tmp_path / "Qt/lib").symlink_to(f"{real}/Qt/lib")
    shutil.copy(f"{real}/Qt/plugins/platforms/libqoffscreen.so", plugin)
    content = plugin.read_bytes().replace(b"libQt6Gui.so.6\0", b"libAbsent.so.1\0")
    plugin.write_bytes(content.replace(b"libQt6Core.so.6\0", b"libgone-11.so.0\0"))
    package = importlib.machinery.ModuleSpec("PySide6", None, origin=str(tmp_path / "__init__.py"))
    monkeypatch.setattr(importlib.util, "find_spec", lambda _name: package)
    monkeypatch.setattr(shutil, "which", lambda name: name == "apt-get")
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    assert main([]) == 1
    message = capsys.readouterr().err
    assert "libAbsent.so.1, libgone-11.so.0" in message
    assert "sudo apt-get install libabsent1 libgone-11-0" in message


@pytest.mark.parametrize(
    ("manager", "command"),
    [
        ("apt-get", "apt-get install libxcb-icccm4 libxkbcommon-x11-0 libegl1 libglib2.0-0"),
        ("dnf", "dnf install 'libxcb-icccm.so.4()(64bit)' 'libxkbcommon-x11.so.0()(64bit)'"),
        ("pacman", "pacman -S xcb-util-wm libxkbcommon-x11 libglvnd glib2"),
        (None, "your system's package manager"),
    ],
)
def test_the_command_suits_the_distribution(manager, command, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name == manager)
    missing = ["libxcb-icccm.so.4", "libxkbcommon-x11.so.0", "libEGL.so.1", "libglib-2.0.so.0"]
    assert command in qt_check.install_advice(missing)


def test_a_home_that_cannot_be_written_is_a_fault(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setenv("LIV_HOME", str(tmp_path / "file" / "home"))
    assert main(["doctor"]) == 0
    assert "Needs attention: Data folder, Cache folder." in capsys.readouterr().out


@linux_only
def test_the_desktop_entry_is_installed_and_removed(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "executable", "/opt/my $50% env/python")
    assert main(["desktop"]) == 0
    entry, icon = desktop.installed_files()
    parsed = configparser.ConfigParser(interpolation=None)
    parsed.read(entry)
    assert parsed["Desktop Entry"]["Exec"] == r'"/opt/my \\$50%% env/python" -P -m liv_gui open %f'
    assert parsed["Desktop Entry"]["Icon"] == icon.stem and icon.read_text().startswith("<svg")
    assert main(["desktop", "--remove"]) == 0
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
