"""Each system's MMPMR on morphs of London's eval people, as a Markdown table.

Smiling pictures are enrolled. Neutral ones are the bona fide probes, and make the morphs: each person's
with that of the next older one of the same gender and ethnicity, into either head. Thresholds come from the
bona fide trials of dev.
"""

import csv
import itertools
import json
import tempfile
from pathlib import Path

from report import argument_parser

import engine
from engine.files.databases.shipped import shipped_protocol
from engine.files.media.images import write_image
from engine.files.tables import csv_text
from engine.systems.registry import list_systems

THRESHOLDS = {
    "equal errors": engine.eer_threshold,
    "0.1% FMR": lambda dev: engine.fmr_threshold(dev, 0.001),
    "even odds": lambda dev: 0.0,
}
COLUMNS = ("path", "subject_id", "template_id", "attack_type")


def look_alikes(table: Path, people: list[str]) -> list[tuple[str, str]]:
    with table.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["face_id"] in people]
    rows.sort(key=lambda row: (row["face_gender"], row["face_eth"], row["face_age"].zfill(3)))
    return [
        (one["face_id"], other["face_id"])
        for one, other in itertools.pairwise(rows)
        if all(one[key] == other[key] for key in ("face_gender", "face_eth"))
    ]


def write_protocol(folder: Path, data: Path) -> None:
    london, localiser = (data / "london").resolve(), engine.Localiser.shipped()
    people = {
        name: [each.subject for each in group.enrolled]
        for name, group in shipped_protocol("london", london).groups.items()
    }
    lists = {
        f"{name}/{side}": [(london / person / f"{look}.jpg", person, person, "") for person in own]
        for name, own in people.items()
        for side, look in (("for_enrolling", "smiling"), ("for_probing", "neutral"))
    }
    images = {person: engine.read_image(london / person / "neutral.jpg") for person in people["eval"]}
    faces = {name: engine.FaceImage(each, localiser.locate(each)[0].points) for name, each in images.items()}
    for pair in look_alikes(data / "london-people.csv", people["eval"]):
        for first, second in (pair, pair[::-1]):
            path = folder / f"{first}+{second}.png"
            write_image(path, engine.morph(faces[first], faces[second]))
            lists["eval/for_probing"] += [(path, person, f"{path.stem}:{person}", "morph") for person in pair]
    for name, rows in lists.items():
        (folder / name).parent.mkdir(exist_ok=True)
        records = (dict(zip(COLUMNS, row, strict=True)) for row in rows)
        (folder / f"{name}.csv").write_text(csv_text(COLUMNS, records), encoding="utf-8")


def measure(folder: Path, system: str) -> dict[str, object]:
    (result,) = engine.evaluate(engine.Plan(folder, (system,), condition="same"))
    dev, test = (engine.Trials.of(*scores.split()) for scores in result.groups.values())
    attacks, figures = engine.Attacks.of(result.groups["eval"]), {}
    for name, choose in THRESHOLDS.items():
        morphs, errors = attacks.mmpmr(choose(dev)), engine.rates(test, choose(dev))
        figures[name] = {"mmpmr": morphs.rate, **morphs._asdict(), "fmr": errors.fmr, "fnmr": errors.fnmr}
    return {"system": system, **figures}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds london and london-people.csv")
    parser.add_argument("systems", nargs="*", help="default: every available one")
    arguments = parser.parse_args()
    systems = arguments.systems or [each.name for each in list_systems() if each.available]
    with tempfile.TemporaryDirectory() as folder:
        write_protocol(Path(folder), arguments.data)
        rows = (measure(Path(folder), system) for system in systems)
        if arguments.json:
            print(json.dumps(list(rows), indent=1))
            return
        print("| System |", *(f"MMPMR at {name} | FMR | FNMR |" for name in THRESHOLDS))
        print("|---" + "|--:" * 3 * len(THRESHOLDS) + "|")
        cell = "{mmpmr:.1%} ({accepted}/{scored}) | {fmr:.2%} | {fnmr:.1%} |"
        for row in rows:
            print(f"| `{row['system']}` |", *(cell.format(**row[name]) for name in THRESHOLDS), flush=True)


if __name__ == "__main__":
    main()
