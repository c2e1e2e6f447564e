"""Install the wheel and the git repository as a user would, and run each from outside the checkout.

The wheel borrows this environment's dependencies. It runs with a read-only install and home, and if this
script runs as root, whom permissions do not bind, then as the user `nobody`. The repository gets the lowest
versions that pyproject.toml allows.
"""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from engine.files.databases.samples import sample_folder
from engine.files.media.images import read_image
from engine.files.media.video_writer import write_video

CHECKOUT = Path(__file__).resolve().parents[1]
DEPENDENCIES = sysconfig.get_path("purelib")
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}


def output(*command: object, **options: Any) -> str:
    done = subprocess.run(
        [str(part) for part in command], capture_output=True, text=True, timeout=900, **options
    )
    if done.returncode or "Traceback" in done.stderr:
        sys.exit(f"Failed with status {done.returncode}: {command}\n{done.stdout}\n{done.stderr}")
    return done.stdout


def unprivileged() -> tuple[str, dict]:
    """A Python of this version, and the options that run it as a user who is not root."""
    if os.geteuid() != 0:
        return sys.executable, {}
    probe = f"import sys; sys.path.append({DEPENDENCIES!r}); import numpy"
    for python in (sys.executable, f"/usr/bin/python{sysconfig.get_python_version()}"):
        try:
            subprocess.run([python, "-I", "-c", probe], check=True, capture_output=True, cwd="/", **NOBODY)
            return python, NOBODY
        except (OSError, subprocess.CalledProcessError):
            continue
    print("The user nobody cannot read this environment, so the read-only start is NOT checked.")
    return sys.executable, {}


def install(requirement: str, place: Path, python: str) -> None:
    environment = place / "env"
    output(python, "-m", "venv", "--without-pip", environment)
    output(
        sys.executable,
        "-m",
        "pip",
        "--python",
        environment / "bin/python",
        "install",
        "--no-deps",
        requirement,
    )
    (place / "home").mkdir()
    shutil.copy(sample_folder() / "s3/1.pgm", place / "face.pgm")
    write_video(place / "face.mp4", [read_image(place / "face.pgm")] * 2, 25)
    (place / "scores.txt").write_text("-1 0.1\n-1 0.2\n1 0.8\n1 0.9\n")
    shutil.copy(CHECKOUT / ".ci/drive_window.py", place)


def borrow_dependencies(place: Path) -> None:
    """A path line does not run the .pth files that it leads to, so an editable install stays out of sight."""
    (next(place.glob("env/lib/python*/site-packages")) / "dependencies.pth").write_text(DEPENDENCIES)


def install_lowest_dependencies(place: Path) -> None:
    wanted = ["--resolution", "lowest-direct", "--only-binary", ":all:", "-r", CHECKOUT / "pyproject.toml"]
    output(sys.executable, "-m", "uv", "pip", "install", "--python", place / "env/bin/python", *wanted)


def exercise(place: Path, user: dict) -> None:
    variables = {"PATH": os.defpath, "HOME": str(place / "home"), "QT_QPA_PLATFORM": "offscreen"}
    options = {"cwd": place, "env": variables, **user}
    liv, python = place / "env/bin/liv", place / "env/bin/python"
    origin = output(python, "-c", "import engine; print(engine.__file__)", **options)
    assert origin.startswith(str(place)), f"the engine came from {origin}"
    faces = json.loads(output(liv, "landmarks", "face.pgm", "--json", **options))["faces"]
    assert [len(face["points"]) for face in faces] == [68], faces
    systems = json.loads(output(liv, "systems", "--json", **options))
    assert [each["name"] for each in systems if not each["available"]] == ["liv-deep"], systems
    print(output(python, "drive_window.py", "face.mp4", **options), end="")


def main() -> None:
    os.umask(0o022)
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory(prefix="liv-install-") as name:
        scratch = Path(name).resolve()
        scratch.chmod(0o755)
        os.environ["LIV_HOME"] = str(scratch / "samples")

        print("The wheel, with a read-only install and home:", flush=True)
        output(sys.executable, "-m", "build", "--outdir", scratch / "dist", CHECKOUT)
        python, user = unprivileged()
        install(str(next(scratch.glob("dist/*.whl"))), scratch / "wheel", python)
        borrow_dependencies(scratch / "wheel")
        output("chmod", "-R", "a+rX,a-w", scratch / "wheel")  # we write faces for their owner alone
        exercise(scratch / "wheel", user)

        print("The last commit, from its git URL, with the lowest versions of its dependencies:", flush=True)
        install(f"git+{CHECKOUT.as_uri()}", scratch / "git", sys.executable)
        install_lowest_dependencies(scratch / "git")
        exercise(scratch / "git", {})
        output("env/bin/liv", "metrics", "scores.txt", "--out", "report.html", cwd=scratch / "git")


if __name__ == "__main__":
    main()
