import os
import re
import subprocess
import sys
from pathlib import Path

from engine import read_image
from liv_gui.cli.main import main
from liv_gui.lecture.file import example_path, read_lecture, save_lecture
from liv_gui.lecture.steps import Lecture, LectureStep


def test_the_example_is_written_but_never_over_a_changed_one(tmp_path, capsys):
    command = ["lecture", "example", "--out", str(path := tmp_path / "a.livlecture")]
    assert main(command) == main(command) == 0
    assert path.read_bytes() == example_path().read_bytes()
    path.write_text("mine")
    assert (main(command), path.read_text()) == (1, "mine")
    assert "exists" in capsys.readouterr().err
    assert main(["lecture", "render", str(path), "--out", str(tmp_path / "out")]) == 1
    assert "not a lecture" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_steps_are_drawn_without_a_display_a_camera_or_the_users_settings(tmp_path, liv_home):
    example, out = read_lecture(example_path()).steps, tmp_path / "out"
    steps = example[0], example[3], LectureStep("<b>Live</b>", "A camera", "live", {}, {"camera": "Lectern"})
    save_lecture(path := tmp_path / "a.livlecture", Lecture("Mine", steps))
    out.mkdir()
    for name in ("step-04.png", "step-notes.png"):
        (out / name).write_text("earlier")
    bare = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")}
    command = [sys.executable, "-m", "liv_gui", "lecture", "render", path, "--out", out]
    done = subprocess.run(command, env=bare, capture_output=True, text=True, cwd=Path(__file__).parents[3])
    assert done.returncode == 0, done.stderr
    assert "Step 3: This step shows a camera. The sample faces stand in." in done.stderr
    names = ["step-01.png", "step-02.png", "step-03.png"]
    assert sorted(each.name for each in out.iterdir()) == ["handout.pdf", *names, "step-notes.png"]
    first, second, _ = (read_image(out / name) for name in names)
    assert first.shape == (1080, 1920, 3) and (first != second).mean() > 0.3
    pdf = (out / "handout.pdf").read_bytes()
    assert len(re.findall(rb"/Type /Page\b", pdf)) == 2 and pdf.count(b"/Subtype /Image") >= 3
    assert not list(liv_home.rglob("preferences.json")) and not list(liv_home.rglob("*.livgallery"))
