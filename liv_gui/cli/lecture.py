"""`liv lecture`."""

import argparse
from pathlib import Path

from engine.errors import InputError
from liv_gui.cli.common import Subparsers, check_writable, note

HANDOUT = "handout.pdf"


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("lecture", help="write the example lecture, or draw a lecture's steps")
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    example = actions.add_parser("example", help="write the example lecture, to change as you like")
    example.add_argument("--out", type=Path, required=True, metavar="FILE", help="a .livlecture file")
    example.set_defaults(run=_write_example)
    render = actions.add_parser("render", help="draw each step as a PNG, and a PDF hand-out with the notes")
    render.add_argument("file", type=Path, metavar="FILE", help="a .livlecture file")
    render.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write to")
    render.add_argument("--dark", action="store_true", help="draw in the dark theme")
    render.set_defaults(run=_render)


def _write_example(arguments: argparse.Namespace) -> None:
    from engine.files.atomic import write_bytes
    from engine.files.databases import london
    from engine.files.databases.samples import NOT_INSTALLED, samples_installed
    from liv_gui.lecture.file import example_path

    content, out = example_path().read_bytes(), arguments.out
    if out.is_file() and out.stat().st_size and out.read_bytes() != content:
        raise InputError(
            f"{out} exists, and may be a lecture of your own. Choose another name, or remove it."
        )
    if not out.is_file() or not out.stat().st_size:
        write_bytes(out, content)
    print(out)
    if not samples_installed() and not london.is_downloaded():
        note(f"liv: Most of its steps show the sample faces. {NOT_INSTALLED}")


def _render(arguments: argparse.Namespace) -> None:
    from PySide6.QtWidgets import QApplication

    from engine.files.atomic import replacing_folder
    from liv_gui.lecture.file import read_lecture
    from liv_gui.lecture.handout import save_handout
    from liv_gui.lecture.rendering import slides
    from liv_gui.state import Preferences
    from liv_gui.window import MainWindow

    lecture, out = read_lecture(arguments.file), arguments.out
    if not lecture.steps:
        raise InputError(f"{arguments.file} has no steps. Add some in the window's Lecture menu.")
    check_writable(out / HANDOUT)
    if QApplication.instance() is None:
        QApplication(["liv", "-platform", "offscreen"])
    preferences = Preferences(persistent=False)
    preferences.set("dark", arguments.dark)
    earlier = [path for path in out.glob("step-*.png") if path.stem.removeprefix("step-").isdigit()]
    with replacing_folder(out, outdated=earlier) as new:
        window, drawn = MainWindow(preferences), []
        try:
            for number, slide in enumerate(slides(window, window.lectern, window.notices, lecture, new), 1):
                drawn.append(slide)
                for remark in slide.remarks:
                    note(f"liv: Step {number}: {remark}")
        finally:
            window.close()
        save_handout(new / HANDOUT, lecture.title or arguments.file.stem, drawn)
    print("\n".join(str(out / name) for name in (*(slide.picture.name for slide in drawn), HANDOUT)))
