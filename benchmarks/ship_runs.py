"""Computes resources/runs, which the example lecture shows. Run it when one of their models changes."""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.evaluation.results.saved_runs import save_run
from engine.evaluation.results.shipped_runs import shipped_run
from engine.evaluation.running.plan import Plan
from engine.evaluation.running.runner import evaluate
from engine.files.databases.reading import Arrangement

SYSTEMS = ("liv-landmarks", "liv-plda", "bnface", "eigenfaces")


def muct_genders(plan, path):
    """MUCT's file names, such as i002rb-mn, end in the gender and whether spectacles are worn."""
    pictures = [each for group in plan.checked_protocol().groups.values() for each in group.samples]
    genders = {each.subject: {"f": "female", "m": "male"}[each.path.stem[-2]] for each in pictures}
    path.write_text("".join(f"{a},{b}\n" for a, b in [("subject_id", "gender"), *genders.items()]))
    return path


def ship(plan):
    """Without the pictures' paths, which are those of this computer."""
    results = evaluate(plan)
    for result in results:
        print(plan.database, result.name, f"{len(result.failures)} pictures without a face")
    bare = [
        replace(each, pictures=None, failures={Path(path).name: why for path, why in each.failures.items()})
        for each in results
    ]
    save_run(shipped_run(str(plan.database)), bare)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--muct", type=Path, required=True, help="the folder that holds MUCT's jpg")
    parser.add_argument("--cfp", type=Path, required=True, help="CFP's folder Data/Images")
    arguments = parser.parse_args()
    ship(Plan(Path("cfp-days"), SYSTEMS, arguments.cfp))
    muct = Plan(Path("muct-pose"), SYSTEMS, arguments.muct)
    with TemporaryDirectory() as folder:
        ship(replace(muct, arrangement=Arrangement(metadata=muct_genders(muct, Path(folder, "people.csv")))))


if __name__ == "__main__":
    main()
