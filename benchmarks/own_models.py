"""Does a model that a user trains on 60 people stay undecided in a place that it never saw?

One is trained on people of `cfp-days` and tried on London, and one the other way round.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from cases import figures, of_groups, trials_of
from report import Result, argument_parser, show
from sources import parse_sources

from engine.systems.registry import scorer_class
from engine.systems.system import System
from engine.training.databases import TrainingDatabase, train_on_database

PEOPLE = 60


def folder_of_people(pictures, folder):
    chosen = list(dict.fromkeys(each.subject for each in pictures))[:PEOPLE]
    for number, each in enumerate(each for each in pictures if each.subject in chosen):
        (folder / each.subject).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(each.path, folder / each.subject / f"{number}{each.path.suffix}")
    return folder


def main():
    arguments, sources = parse_sources(argument_parser(__doc__), ["liv-landmarks"])
    cfp, london, results = sources.protocol("cfp-days"), sources.protocol("london"), []
    studio = [each for group in london.groups.values() for each in group.samples]
    for title, pictures, tried in (("CFP, on London", cfp.train, london), ("London, on CFP", studio, cfp)):
        case = of_groups(*tried.groups.values())
        for name in arguments.systems:
            with TemporaryDirectory() as folder:
                model = train_on_database(name, TrainingDatabase(folder_of_people(pictures, Path(folder))))
            system = System.of(model, scorer_class(name))
            found, what = figures(trials_of(system, *case.described(system))), f"{name} from {title}"
            results += [
                Result(f"{what}: impostors accepted", 100 * found["surely_accepted"], "%"),
                Result(f"{what}: true claims rejected", 100 * found["surely_rejected"], "%"),
                Result(f"{what}: Cllr", found["cllr"], ""),
                Result(f"{what}: failures to acquire", 100 * case.failed, "%"),
            ]
    show(results, arguments.json)


if __name__ == "__main__":
    main()
