"""No command writes over an input, leaves half a file, or ends in a traceback for want of space."""

import argparse
import ast
import itertools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from engine.files.atomic import write_bytes
from engine.gallery import Gallery
from liv_gui.cli import main as cli
from tests.engine.gallery.generated import noise_samples
from tests.staging import people_folder, write_scene

PROJECT = Path(__file__).resolve().parents[3]
SCORES = "".join(f"{label} {score}\n" for label, score in [(1, 2), (1, 3), (1, 0.5), (-1, 1), (-1, 0)])


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refused(capsys, *arguments):
    return cli.main([str(each) for each in arguments]) == 1 and "left as it is" in capsys.readouterr().err


def commands(parser):
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from commands(command)


def test_no_command_can_write_to_a_file_that_another_of_its_arguments_names(monkeypatch, capsys):
    """Even if it never reads that file, or reads it outside Python."""
    Path("precious").write_text("data")
    os.link("precious", "link")
    pairs = 0
    for command in commands(cli.build_parser()):
        paths = [action for action in command._actions if action.type is Path]
        for source, target in itertools.permutations(paths, 2):
            values = {
                source.dest: [Path("link")] if source.nargs else Path("link"),
                target.dest: Path("precious"),
            }
            parsed = argparse.Namespace(**values, run=lambda _: write_bytes(Path("precious"), b"output"))
            monkeypatch.setattr(argparse.ArgumentParser, "parse_args", lambda *_, parsed=parsed: parsed)
            monkeypatch.setattr(cli, "build_parser", argparse.ArgumentParser)
            assert refused(capsys), (command.prog, source.dest, target.dest)
            pairs += 1
    assert pairs > 50 and Path("precious").read_text() == "data"


def test_every_argument_that_names_a_file_is_a_path_so_that_the_guard_sees_it():
    for command in commands(cli.build_parser()):
        for action in command._actions:
            if action.dest == "out" or action.metavar in ("FILE", "DIR", "FOLDER", "PATH", "PICTURE"):
                assert action.type is Path, (command.prog, action.dest)


def test_the_source_writes_only_to_the_scratch_files_of_the_guarded_helper():
    def writes(call):
        name, texts = call.func.attr, [each.value for each in call.args if isinstance(each, ast.Constant)]
        return name in ("write_text", "write_bytes") or (name == "open" and {"w", "wb"} & set(texts))

    unguarded = [
        f"{path}:{node.lineno}"
        for package in ("engine", "liv_gui")
        for path in (PROJECT / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and writes(node)
        if ast.unparse(node.func.value) not in ("scratch", "archive", "av", "atomic")
    ]
    assert unguarded == []


@pytest.mark.parametrize(
    "spelling", ["b.csv", "./b.csv", "new/../b.csv", "soft.csv", "hard.csv", "here/b.csv"]
)
def test_scores_survive_every_spelling_of_their_path(capsys, spelling, symlink):
    Path("b.csv").write_text(SCORES)
    if spelling.startswith(("soft", "here")):
        symlink("soft.csv", "b.csv")
        symlink("here", ".")
    os.link("b.csv", "hard.csv")
    assert refused(capsys, "metrics", "b.csv", "--out", spelling)
    assert refused(capsys, "metrics", spelling.replace("new/..", "."), "--out", Path("b.csv").absolute())
    assert {path.read_text() for path in Path().glob("*.csv")} == {SCORES}


def test_an_earlier_output_is_replaced():
    Path("b.csv").write_text(SCORES)
    for _ in range(2):
        assert cli.main(["metrics", "b.csv", "--out", "table.csv"]) == 0


def files_below(folder):
    return {path.relative_to(folder).as_posix() for path in Path(folder).rglob("*")}


@pytest.mark.parametrize("out", [".", "new/deeper"])
def test_commands_write_their_folders_twice(out):
    Path("b.csv").write_text(SCORES)
    for command in 2 * [["calibrate", "b.csv"], ["exercises"]]:
        assert cli.main([*command, "--out", out]) == 0
    assert files_below(out) > {"scores-dev.csv", "1-single-feature.ipynb"}


def test_a_run_that_is_written_again_keeps_nothing_of_the_earlier_one(att_faces):
    faces = people_folder(Path("faces"), att_faces, {f"p{n}": f"s{n}" for n in range(1, 13)}, 4)
    command = ["evaluate", str(faces), "--train", "--no-report", "--system", "eigenfaces"]
    more = ["--system", "fisherfaces", "--bootstrap", "--compact", "--by", "subject_id", "--sweep", "0.1"]
    assert cli.main([*command, *more, "--quality", "face_quality", "--out", "run"]) == 0
    mine = {"results-by-hand.csv", "notes", "notes/1.txt"}
    for name in mine - {"notes"}:
        write_bytes(Path("run", name), b"mine")
    assert files_below("run") > {
        "fisherfaces/scores-eval.csv",
        "results-by-subject_id.csv",
        "results-discard.csv",
    }
    for out in ("run", "fresh"):
        assert cli.main([*command, "--dev-only", "--out", out]) == 0
    assert files_below("run") == files_below("fresh") | mine


def test_a_table_that_is_written_again_loses_the_tables_beside_it():
    Path("b.csv").write_text(
        "group,label,score\n" + "".join(f"x,{row.replace(' ', ',')}\n" for row in SCORES.splitlines())
    )
    assert cli.main(["metrics", "b.csv", "--by", "group", "--out", "out/table.csv"]) == 0
    assert files_below("out") == {"table.csv", "table-by-group.csv", "table-fairness-group.csv"}
    assert cli.main(["metrics", "b.csv", "--out", "out/table.csv"]) == 0
    assert files_below("out") == {"table.csv"}


def test_a_pipe_gets_every_letter_of_a_name():
    with Gallery("gallery") as gallery:
        gallery.enrol("李 Zoë", noise_samples(1))
    command = [sys.executable, "-m", "liv_gui", "people", "--gallery", "gallery", "list"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONPATH": str(PROJECT)})
    assert "李 Zoë" in done.stdout.decode()


def test_inputs_that_no_argument_names_survive(capsys, att_faces):
    Path("run/gmm").mkdir(parents=True)
    Path("run/gmm/scores-dev.csv").write_text(SCORES)
    Path("photos").mkdir()
    photo = write_scene(Path("photos/me.png"), att_faces / "s3" / "1.pgm")
    model = shutil.copy(PROJECT / "resources/models/liv-fa.livmodel", "mine.livmodel")
    faces = people_folder(Path("faces"), att_faces, {f"p{n}": f"s{n}" for n in range(1, 13)}, 3)
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    assert refused(capsys, "metrics", "run", "--out", "run/gmm/scores-dev.csv")
    assert refused(capsys, "decompose", photo, "--out", photo)
    assert refused(capsys, "decompose", "photos", "--out", photo)
    assert refused(capsys, "decompose", photo, "--system", model, "--arrays", model)
    assert refused(
        capsys, "train", "eigenfaces", faces, "--aligned", "--everybody", "--out", faces / "p1/1.pgm"
    )
    assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_the_gallery_survives_an_export_through_a_hard_link(capsys, liv_home):
    from engine.gallery import default_gallery_path

    with Gallery(default_gallery_path()) as gallery:
        gallery.enrol("Ana", noise_samples(1))
    os.link(default_gallery_path(), "people.livpeople")
    assert refused(capsys, "people", "export", "people.livpeople")


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_an_export_that_is_ended_leaves_no_faces(name):
    with Gallery("gallery") as gallery:
        gallery.enrol("Ana", noise_samples(2))
    Path("out").mkdir()
    code = (
        "import signal, sys; from engine.gallery import archive; from liv_gui.cli.main import main\n"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
        f"archive._write_json = lambda *_: signal.raise_signal(signal.{name})\n"
        "sys.exit(main(['people', '--gallery', 'gallery', 'export', 'out/all.livpeople']))"
    )
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | {"PYTHONPATH": str(PROJECT)})
    if name == "SIGKILL":
        assert any(Path("out").iterdir())
        assert cli.main(["people", "import", "out/all.livpeople"]) == 1  # any use of the folder will do
    else:
        assert done.returncode == 128 + getattr(signal, name)
    assert list(Path("out").iterdir()) == []


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["people", "list"], ["people", "list", "--json"], ["--help"]])
def test_output_to_a_full_disk_is_one_line_of_error(arguments):
    environment = os.environ | {"PYTHONPATH": str(PROJECT), "PYTHONUNBUFFERED": ""}
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "liv_gui", *arguments]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, env=environment)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Cannot write the output: No space left" in done.stderr
