"""`liv exercises`."""

import argparse
from pathlib import Path

from engine.errors import InputError
from liv_gui.cli.common import Subparsers, note


def add_commands(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("exercises", help="write Jupyter notebooks for students")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write to")
    parser.add_argument("--solutions", action="store_true", help="add the solved notebooks")
    parser.set_defaults(run=_write)


def _write(arguments: argparse.Namespace) -> None:
    """Write the notebooks that are missing. An existing one is never replaced."""
    from engine.files.atomic import replacing_folder, write_bytes
    from engine.files.databases.samples import NOT_INSTALLED, samples_installed
    from liv_gui.exercises import notebooks

    out = arguments.out
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Name a folder.")
    texts = notebooks(solved=False) | (notebooks(solved=True) if arguments.solutions else {})
    existing = {name: (out / name).read_bytes() for name in texts if (out / name).exists()}
    with replacing_folder(out) as new:
        for name in texts.keys() - existing.keys():
            write_bytes(new / name, texts[name].encode())
    for name in sorted(texts):
        if name in existing and existing[name] != texts[name].encode():
            note(f"liv: {out / name} has been changed, and was left as it is. Remove it to get a new one.")
        else:
            print(out / name)
    if not samples_installed():
        note(f"liv: The notebooks need the sample faces. {NOT_INSTALLED}")
