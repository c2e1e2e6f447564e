"""`liv experiments` and `liv search`, on a few of AT&T's people with small models."""

import json
import shutil

import pytest

from engine.evaluation.measures import verification
from engine.evaluation.results.saved_runs import read_run
from engine.evaluation.running import experiments, settings_search
from engine.files.media.images import read_image
from engine.systems.registry import load_system
from engine.vision.localiser import Localiser
from liv_gui.cli.main import main

SMALL = {
    "bnface": "iterations=2 shifts=1 coefficients=10 part_states=2",
    "gmm": "gaussians=4 iterations=1 overlap=0",
    "hmm": "states=4 iterations=1 alignments=1 overlap=0",
    "p2dhmm": "states=3 embedded=2 gaussians=2 iterations=1 alignments=1 overlap=0",
}


@pytest.fixture(scope="module")
def database(att_faces, tmp_path_factory):
    """A protocol of two people a group, with a .pts file beside each picture."""
    folder = tmp_path_factory.mktemp("databases") / "our_faces"
    lists = {"train/for_background_model": ((1, 2, 5), (1, 2))}
    for group, people in (("dev", (3, 4)), ("eval", (7, 8))):
        lists |= {f"{group}/for_enrolling": (people, (1,)), f"{group}/for_probing": (people, (2, 3))}
    for name, (people, numbers) in lists.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        rows = ["path,subject_id,template_id"]
        for person, number in ((person, number) for person in people for number in numbers):
            picture = folder / f"{person}-{number}.pgm"
            shutil.copy(att_faces / f"s{person}" / f"{number}.pgm", picture)
            points = "".join(
                f"{x + 1} {y + 1}\n" for x, y in Localiser.shipped().locate(read_image(picture))[0].points
            )
            picture.with_suffix(".pts").write_text(f"version: 1\nn_points: 68\n{{\n{points}}}\n")
            rows.append(f"{picture.name},{person},{picture.stem}")
        (folder / f"{name}.csv").write_text("\n".join(rows))
    return folder


def search(database, *options):
    fixed = [f"--set={setting}" for setting in SMALL["bnface"].split()]
    return main(["search", "bnface", str(database), "--root", str(database), *fixed, *map(str, options)])


def test_one_command_writes_tables_figures_and_runs_even_if_interrupted(
    database, tmp_path, capsys, monkeypatch
):
    small = [f"--set={system}.{each}" for system, settings in SMALL.items() for each in settings.split()]
    folders = ["--root", database, "--landmarks", database, "--out", tmp_path]
    command, trained, train = (
        ["experiments", str(database), *map(str, folders), *small],
        [],
        experiments.train_system,
    )

    def interrupted_once(kind, *rest):
        trained.append(kind)
        if len(trained) == 3:
            raise KeyboardInterrupt
        return train(kind, *rest)

    monkeypatch.setattr(experiments, "train_system", interrupted_once)
    assert [main(command), main(command)] == [130, 0]
    assert trained[:5] == ["eigenfaces", "fisherfaces", "gmm", "gmm", "hmm"]

    text = (tmp_path / "experiments.md").read_text(encoding="utf-8")
    assert capsys.readouterr().out == text
    assert "databases differ" in text
    assert "our\\_faces: manual" in text
    assert "| Paper: `p2dhmm` | 3,520 | 220,200 | 9,800 | 73,726 |" in text
    assert "| Paper: BANCA Ud | detector's eyes | `bnface`, `p2dhmm`, `hmm`, " in text
    assert len(list((tmp_path / "figures").glob("our_faces-*.svg"))) == 6

    runs = {
        crop: {result.name: result for result in read_run(tmp_path / "runs" / f"our_faces-{crop}.livrun")}
        for crop in ("shape-model", "detector-eyes", "manual")
    }
    assert [len(run) for run in runs.values()] == [7, 5, 6]
    assert "top_states=1" in runs["shape-model"]["bnface, no top nodes"].record["Settings"]
    assert runs["shape-model"]["gmm"].record["Model"] != runs["detector-eyes"]["gmm"].record["Model"]
    dev, tested = (
        verification.Trials.of(*scores.split()) for scores in runs["detector-eyes"]["gmm"].groups.values()
    )
    assert (
        f"| `gmm` | {100 * verification.rates(tested, verification.eer_threshold(dev)).hter:.2f} | 12.61 |"
        in text
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "liv-plda.seed=1"], "not one of the paper's systems"),
        (["--set", "bnface.alpha=7"], "alpha must be at most 1"),
        (["--also", "{database}", "{database}"], "same name"),
    ],
)
def test_a_study_that_cannot_run_is_refused_before_any_work(options, message, database, tmp_path, capsys):
    options = [option.format(database=database) for option in options]
    assert (
        main(["experiments", str(database), "--root", str(database), "--out", str(tmp_path), *options]) == 1
    )
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_the_search_keeps_the_lowest_dev_error_and_trains_only_when_it_must(
    database, tmp_path, capsys, monkeypatch
):
    trainings, train = [], settings_search.train_system
    monkeypatch.setattr(
        settings_search, "train_system", lambda *given: trainings.append(given) or train(*given)
    )
    without_eval = shutil.copytree(database, tmp_path / "copy")
    (without_eval / "7-1.pgm").unlink()
    tries = ["--try", "top-states=1,3", "--try", "alpha=0.1, 0.9"]
    assert search(without_eval, *tries, "--json", "--out", tmp_path / "best.livmodel") == 0

    found = json.loads(capsys.readouterr().out)
    assert (len(found["attempts"]), len(trainings)) == (4, 2)
    assert found["attempts"][0]["values"] == {"top_states": 3, "alpha": 0.4}
    assert found["best"] == min(found["attempts"], key=lambda each: (each["eer"], each["min_cllr"]))
    best = load_system(tmp_path / "best.livmodel")
    assert best.calibrated
    assert found["best"]["values"].items() <= best.model.settings.items()


def test_an_exhaustive_search_goes_on_past_settings_that_cannot_work(database, capsys):
    assert (
        search(database, "--set=coefficients=20", "--try=block=4,8", "--try=alpha=0.2,0.4", "--exhaustive")
        == 0
    )
    rows = capsys.readouterr().out.splitlines()[2:]
    assert ["only 16 DCT" in row for row in rows] == [True, True, False, False]
    assert sum("best" in row for row in rows) == 1


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--try=alpha=0.2,x", "must be a number"),
        ("--try=size=3", "no setting 'size'"),
        ("--try=shifts=1", "both fixed"),
    ],
)
def test_a_search_that_makes_no_sense_is_refused(option, message, database, capsys):
    assert search(database, option) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("command", ["evaluate", "search", "experiments"])
def test_an_unreadable_training_picture_is_named(command, database, tmp_path, capsys):
    damaged = shutil.copytree(database, tmp_path / "damaged")
    (damaged / "5-2.pgm").write_bytes(b"no picture")
    words = {
        "evaluate": ["--system", "eigenfaces", "--train", "--no-report", "--out", tmp_path / "out"],
        "search": ["--try", "iterations=1,2", "--set=gaussians=4", "--set=overlap=0"],
        "experiments": [f"--set={name}.{each}" for name, own in SMALL.items() for each in own.split()],
    }[command] + ["--dev-only", "--out", tmp_path / "out"] * (command == "experiments")
    assert main([command, *["gmm"] * (command == "search"), str(damaged), *map(str, words)]) == 0
    assert capsys.readouterr().err.count(f"No face from {damaged / '5-2.pgm'}: ") == 1
