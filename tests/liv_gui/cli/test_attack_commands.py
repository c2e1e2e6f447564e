import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image

import engine
from tests.commands import command_runner, svg_texts
from tests.score_files import write_attacks


@pytest.fixture
def run(capsys):
    return command_runner(capsys)


def test_bobs_attack_scores_give_bobs_values(run, shared_data):
    files = [shared_data / f"scores/attacks/scores-{group}-med.csv" for group in ("dev", "eval")]
    found = run("metrics --json", *files)
    assert found["threshold"] == pytest.approx(4.960963, abs=1e-6)
    for group in (found["dev"], found["eval"]):
        assert (group["fmr"], group["fnmr"], group["iapmr"]) == (107 / 5000, 107 / 5000, 2540 / 5000)
        assert group["iapmr_by_type"] == {"pai": 2540 / 5000} and group["mmpmr"] is None
    assert "50.80% (2540/5000)" in run("metrics", *files).out


def test_a_detectors_rates_and_plot(run, tmp_path):
    rows = "1,,0.9\n1,,0.8\n1,,0.7\n1,,0.2\n0,print,0.6\n0,print,0.1\n0,mask,0.4\n0,mask,0.3\n"
    (path := tmp_path / "pad.csv").write_text(f"is_bonafide,attack_type,score\n{rows}")
    found = run("metrics --json --threshold 0.5", path)["dev"]
    assert [found[key] for key in ("apcer", "bpcer", "acer", "iapmr")] == [0.5, 0.25, 0.375, None]
    assert found["apcer_by_type"] == {"mask": 0, "print": 0.5}
    run("plot iapmr", path, "--out", tmp_path / "plot.svg")
    assert {"Attacks accepted, APCER (%)", "mask", "print"} <= set(svg_texts(tmp_path / "plot.svg"))


def test_figures_show_attacks_or_say_that_there_are_none(run, tmp_path):
    path, figure = write_attacks(tmp_path / "scores.csv"), tmp_path / "plot.svg"
    run("plot hist", path, "--out", figure)
    assert "Score (shaded: genuine; dotted: attacks)" in svg_texts(figure)
    run("plot iapmr", path, path, "--label", "a", "--label", "b", "--out", figure)
    assert {"Attacks accepted, IAPMR (%)", "a", "b"} <= set(svg_texts(figure))
    (path := tmp_path / "plain.txt").write_text("1 0.5\n-1 0.1\n")
    assert "hold no attack" in run("plot iapmr", path, "--out", figure, status=1).err
    assert run("metrics --json", path)["dev"]["iapmr"] is None


@pytest.mark.parametrize("name", ["morph.png", "morph.jpg", "morph.webp"])
def test_a_morph_is_marked_as_one(run, att_faces, tmp_path, name):
    run("morph --weight 0.4", att_faces / "s3/1.pgm", att_faces / "s7/1.pgm", "--out", tmp_path / name)
    with Image.open(tmp_path / name) as picture:
        assert picture.size == (92, 112)
        assert "morph of two faces, with weight 0.4" in picture.getexif()[ExifTags.Base.ImageDescription]


def test_what_cannot_be_morphed_is_named_and_nothing_is_written(run, att_faces, tmp_path):
    face, wall, out = tmp_path / "face.png", tmp_path / "wall.png", tmp_path / "out.png"
    Image.open(att_faces / "s3/1.pgm").save(face)
    Image.new("L", (90, 90), 128).save(wall)
    assert f"No face was found in {wall}" in run("morph", face, wall, "--out", out, status=1).err
    assert "from 0 to 1" in run("morph --weight 50", face, face, "--out", out, status=2).err
    assert "description" in run("morph", face, face, "--out", tmp_path / "out.bmp", status=1).err
    assert "input" in run("morph", face, att_faces / "s7/1.pgm", "--out", face, status=1).err
    assert set(tmp_path.iterdir()) == {face, wall}


def test_a_protocol_with_a_morph_is_evaluated_and_exported(run, att_faces, tmp_path):
    folder, header = tmp_path / "faces", "path,subject_id,template_id,attack_type\n"
    (folder / "dev").mkdir(parents=True)
    for person in (3, 7):
        shutil.copytree(att_faces / f"s{person}", folder / f"s{person}")
    run("morph", folder / "s3/3.pgm", folder / "s7/3.pgm", "--out", folder / "morph.png")
    (folder / "broken.png").write_text("no picture")
    attacks = "morph.png,3,m3,morph\nmorph.png,7,m7,morph\nbroken.png,3,b,print\n"
    (folder / "dev/for_enrolling.csv").write_text(f"{header}s3/1.pgm,3,3,\ns7/1.pgm,7,7,\n")
    (folder / "dev/for_probing.csv").write_text(f"{header}s3/2.pgm,3,3,\ns7/2.pgm,7,7,\n{attacks}")
    printed = run("evaluate --no-report", folder, "--out", tmp_path / "run")
    assert f"No face from {folder / 'broken.png'}" in printed.err and "MMPMR" in printed.out
    (exported,) = (tmp_path / "run").glob("*/scores-dev.csv")
    scores = engine.read_scores(exported)
    impostor, genuine = scores.split()
    assert (len(impostor), len(genuine)) == (2, 2) and np.isnan(scores.attacks.scores[2])
    assert impostor.max() < scores.attacks.scores[:2].min()
    found = run(f"metrics --json --threshold={impostor.max()}", tmp_path / "run")["dev"]
    assert [found[key] for key in ("iapmr", "mmpmr", "morphs", "attack_fta")] == [1, 1, 1, 1 / 3]
    assert (tmp_path / "run/results-attacks.csv").is_file()
