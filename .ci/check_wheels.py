"""Resolve the documented installs for other people's laptops, with wheels only. Nothing is installed."""

import os
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
LOCKED = ("--constraints", "requirements.lock")
WINDOWS, APPLE_SILICON, INTEL_MAC = "x86_64-pc-windows-msvc", "aarch64-apple-darwin", "x86_64-apple-darwin"
# Platform, oldest macOS, Pythons and options: the table of docs/install.md.
INSTALLS = [
    (WINDOWS, "", ("3.11", "3.14"), LOCKED),
    (APPLE_SILICON, "14.0", ("3.11", "3.14"), LOCKED),
    (INTEL_MAC, "14.0", ("3.11", "3.13"), LOCKED),
    ("x86_64-manylinux_2_34", "", ("3.11", "3.14"), LOCKED),
    ("aarch64-manylinux_2_39", "", ("3.11", "3.14"), LOCKED),
    ("x86_64-manylinux_2_28", "", ("3.11", "3.13"), ()),
    (INTEL_MAC, "13.0", ("3.11", "3.13"), ()),
]


def resolves(platform: str, macos: str, python: str, options: tuple[str, ...]) -> bool:
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--extra", "samples"]
    command += ["--only-binary", ":all:", "--python-platform", platform, "--python-version", python, *options]
    variables = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": macos or "14.0", "UV_PYTHON_DOWNLOADS": "never"}
    done = subprocess.run(command, cwd=CHECKOUT, env=variables, capture_output=True, text=True, timeout=600)
    print(f"  {platform} {macos}, Python {python}:", done.stderr if done.returncode else "wheels for all")
    return done.returncode == 0


if __name__ == "__main__":
    print("Wheels for other computers:")
    outcomes = [
        resolves(platform, macos, python, options)
        for platform, macos, pythons, options in INSTALLS
        for python in pythons
    ]
    sys.exit(not all(outcomes))
