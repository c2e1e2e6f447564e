"""`liv people`: who is enrolled, and changes to them."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from liv_gui.cli.common import ConsoleProgress, Subparsers, add_gallery_option, add_json_option, print_json
from liv_gui.wording import counted

if TYPE_CHECKING:
    from engine.gallery import Gallery, Person

Outcome = tuple[str, Sequence["Person"]]
"""A sentence on what an action did, and the people it affected."""
Action = Callable[["Gallery", argparse.Namespace], Outcome]


def add_commands(subparsers: Subparsers) -> None:
    people = subparsers.add_parser("people", help="list, rename, remove, merge, export or import people")
    add_gallery_option(people)
    add_json_option(people)
    people.set_defaults(run=_run, action=_list)
    actions = people.add_subparsers(title="actions", metavar="ACTION")

    def add(name: str, action: Action, summary: str) -> argparse.ArgumentParser:
        # SUPPRESS keeps an action's defaults from overwriting options given before the action.
        parser = actions.add_parser(
            name, help=summary, description=summary, argument_default=argparse.SUPPRESS
        )
        add_gallery_option(parser)
        add_json_option(parser)
        parser.set_defaults(action=action)
        return parser

    add("list", _list, "list the enrolled people (the default)")
    rename = add("rename", _rename, "give a person another name")
    rename.add_argument("name", metavar="NAME", help="the present name")
    rename.add_argument("new_name", metavar="NEW_NAME", help="the new name")
    remove = add("remove", _remove, "erase people, with their pictures and statistics, for good")
    remove.add_argument("names", nargs="+", metavar="NAME", help="the people to erase")
    merge = add("merge", _merge, "give one person's samples to another, and remove the first")
    merge.add_argument("name", metavar="NAME", help="the person who is removed")
    merge.add_argument("into", metavar="INTO", help="the person who gets the samples")
    prior = add("prior", _prior, "set how likely a person is to appear, for identification")
    prior.add_argument("name", metavar="NAME", help="an enrolled person")
    prior.add_argument("weight", type=float, metavar="WEIGHT", help="the prior weight; the usual is 1")
    export = add("export", _export, "write people to one file")
    export.add_argument("file", type=Path, metavar="FILE", help="the file to write")
    export.add_argument(
        "names", nargs="*", default=[], metavar="NAME", help="whom to export (default: everybody)"
    )
    importing = add("import", _import, "add the people of an exported file, all or none")
    importing.add_argument("file", type=Path, metavar="FILE", help="a file from `liv people export`")
    importing.add_argument(
        "--duplicates",
        choices=("refuse", "skip", "merge", "rename"),
        default="refuse",
        help="what to do with names that are already enrolled (default: refuse the file)",
    )


def _run(arguments: argparse.Namespace) -> None:
    from engine.gallery import Gallery, default_gallery_path

    with Gallery(arguments.gallery or default_gallery_path()) as gallery:
        words, people = arguments.action(gallery, arguments)
        gallery.forget_undo()
    if arguments.json:
        print_json(
            [{"name": person.name, "samples": person.samples, "prior": person.prior} for person in people]
        )
    else:
        print(words)


def _list(gallery: "Gallery", arguments: argparse.Namespace) -> Outcome:
    people = gallery.people()
    width = max((len(person.name) for person in people), default=0)
    lines = [
        f"{person.name:<{width}}  {counted(person.samples, 'sample')}"
        + ("" if person.prior == 1 else f", prior weight {person.prior:g}")
        for person in people
    ]
    return "\n".join(lines) or "Nobody is enrolled. Run: liv enroll NAME FILE...", people


def _rename(gallery: "Gallery", arguments: argparse.Namespace) -> Outcome:
    gallery.rename(arguments.name, arguments.new_name)
    person = gallery.person(arguments.new_name)
    return f"Renamed {arguments.name} to {person.name}.", [person]


def _remove(gallery: "Gallery", arguments: argparse.Namespace) -> Outcome:
    people = list(dict.fromkeys(map(gallery.person, arguments.names)))
    gallery.remove(*arguments.names)
    return f"Removed {', '.join(person.name for person in people)}.", people


def _merge(gallery: "Gallery", arguments: argparse.Namespace) -> Outcome:
    gallery.merge(arguments.name, arguments.into)
    person = gallery.person(arguments.into)
    return f"Merged {arguments.name} into {person.name}, who now has {person.samples} samples.", [person]


def _prior(gallery: "Gallery", arguments: argparse.Namespace) -> Outcome:
    gallery.set_prior(arguments.name, arguments.weight)
    person = gallery.person(arguments.name)
    return f"{person.name} now has a prior weight of {person.prior:g}.", [person]


def _export(gallery: "Gallery", arguments: argparse.Namespace) -> Outcome:
    from engine.gallery.archive import export_people

    people = export_people(gallery, arguments.file, arguments.names or None, ConsoleProgress())
    return f"Exported {counted(len(people), 'person', 'people')} to {arguments.file}.", people


def _import(gallery: "Gallery", arguments: argparse.Namespace) -> Outcome:
    from engine.gallery.archive import import_people

    people = import_people(gallery, arguments.file, arguments.duplicates, ConsoleProgress())
    return f"Imported {counted(len(people), 'person', 'people')}.", people
