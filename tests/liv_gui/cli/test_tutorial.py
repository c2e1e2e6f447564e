"""The tutorial's commands run, and print what it shows."""

import re
import shlex
from pathlib import Path

from liv_gui.cli.main import main

PAGE = (Path(__file__).parents[3] / "docs" / "tutorial.md").read_text(encoding="utf-8")


def without_figures(text):
    """Figures differ slightly between processors, whereas the verdicts and the wording must not."""
    return re.sub(r"[<>-]?\d+\.\d+", "N", text).split()


def test_its_commands_print_what_it_shows(att_faces, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    transcript = "".join(re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL))
    for step in transcript.split("$ ")[1:]:
        command, _, shown = step.partition("\n")
        program, *arguments = shlex.split(command)
        if program == "python":
            exec(arguments[1], {})
        else:
            assert main(arguments) == 0, command
        assert without_figures(capsys.readouterr().out) == without_figures(shown), command
    assert all(Path(name).is_file() for name in ("parts.png", "det.png", "run/run.livrun", "run/report.html"))
