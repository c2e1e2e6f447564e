"""What a reviewer would ask of a table or a figure."""

import csv
import re
import shutil
import subprocess
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageFilter

from tests.commands import command_runner, svg_texts
from tests.score_files import write_pairs, write_two_systems

BOTH = "ours-dev.csv ours-eval.csv theirs-dev.txt theirs-eval.txt"


@pytest.fixture
def liv(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_two_systems(tmp_path)
    return command_runner(capsys)


def drawn(liv, words):
    """The figure that a command saves."""
    with patch.object(Figure, "savefig", autospec=True, side_effect=Figure.savefig) as save:
        liv(f"plot {words} --out a.png")
    figure = save.call_args.args[0]
    figure.draw_without_rendering()
    return figure


@pytest.mark.parametrize("column", ["a", "a1", "A2"])
def test_paired_columns_keep_impostors_within_groups_on_every_fold(liv, column):
    rows = write_pairs("dev.csv", (1, 2)) + write_pairs("eval.csv", (3, 4), seed=1)
    result = liv(f"metrics dev.csv eval.csv --by {column} --threshold 0.2 --json")
    for found in result[f"by-{column}"]:
        own = [row[6] for row in rows if not row[3] and row[7] == row[8] == found["value"]]
        assert (found["impostors"], found["false_matches"]) == (len(own), sum(score >= 0.2 for score in own))
        assert (found["group"], found["intervals_over"]) == ("all", "people") and found["fold_accuracy"] > 0.7
    assert result["all"]["trials"] == 400 and len(result[f"by-{column}"]) == 2


def test_one_mistyped_attribute_does_not_bring_in_other_groups(liv):
    write_pairs("s.csv")
    before = liv("metrics s.csv --by a --json")["by-a"]
    lines = Path("s.csv").read_text(encoding="utf-8").splitlines()
    lines[2] = lines[2].replace("X,X", "X,Y").replace("Y,Y", "Y,X")
    Path("s.csv").write_text("\n".join(lines), encoding="utf-8")
    after = liv("metrics s.csv --by a --json")["by-a"]
    assert [row["impostors"] for row in after] == [row["impostors"] for row in before]
    assert "1 genuine trials of s have two values" in liv("metrics s.csv --by a").out


def test_the_paired_columns_that_a_user_brought(liv, shared_data):
    file = shared_data / "inputs/benchmarks/paired-columns.csv"
    rows = liv("metrics --score-column net_b --by a --json", str(file))["by-a"]
    assert [(row["value"], row["false_matches"], row["impostors"]) for row in rows] == [
        ("X", 38, 167),
        ("Y", 0, 166),
    ]


def test_intervals_are_over_people_and_the_papers_own_keeps_its_name(liv):
    ours, theirs = (each["eval"] for each in liv(f"metrics {BOTH} --json")["systems"])
    plain = liv(f"metrics {BOTH} --intervals trials --json")["systems"][0]["eval"]
    assert (ours["intervals_over"], theirs["intervals_over"], plain["intervals_over"]) == (
        "people",
        "trials",
        "trials",
    )
    assert ours["hter_bengio_mariethoz_high"] == plain["hter_high"] < ours["hter_high"]
    assert "Bengio–Mariéthoz" in liv(f"metrics {BOTH}").out


def test_every_table_and_figure_shows_failures_and_different_trials(liv):
    write_pairs("whole.csv")
    failed = sum(row[6] == "" for row in write_pairs("holed.csv", failing=0.6))
    files, rate = "whole.csv whole.csv holed.csv holed.csv", f"{failed / 4:.2f}"
    for table in liv(f"metrics {files} --by a --bootstrap --quality sharp").out.split("\n\n")[:7]:
        assert "FTA" in table.splitlines()[1], table
    for name in ("t.tex", "t.csv", "t.html"):
        printed = liv(f"metrics {files} --compact --out {name}").out
        visible = re.sub(r"(?m)^%.*", "", Path(name).read_text(encoding="utf-8"))
        assert all(rate in text and "rest on different trials" in text for text in (printed, visible))
    for kind, by in (("det", ""), ("roc", ""), ("hist", ""), ("det", "--by a")):
        liv(f"plot {kind} whole.csv holed.csv {by} --out a.svg")
        assert re.search(f"holed {rate}%.*different trials", " ".join(svg_texts("a.svg")))
    liv("plot det whole.csv holed.csv --no-warnings --out a.svg")
    assert rate not in " ".join(svg_texts("a.svg")) and rate in Path("a.svg").read_text(encoding="utf-8")
    assert "Warning" not in liv(f"metrics {BOTH} --compact").out


def test_scores_that_are_no_ratios_get_no_cllr(liv):
    write_pairs("cosines.csv")
    assert "Cllr" not in liv("metrics cosines.csv --compact").out
    ratios, cosines = liv(f"metrics {BOTH} --compact --json")["compact"]
    assert ratios["cllr"] > 0 and (cosines["cllr"], cosines["act_dcf"]) == (None, None)


def test_the_compact_table_holds_what_is_asked_for(liv):
    write_pairs("s.csv")
    result = liv("metrics s.csv --columns accuracy,TAR,eer,intervals --far 0.1,0.01 --json")
    (row,), whole = result["compact"], result["dev"]
    assert all(
        row[key] == whole[key] for key in ("fold_accuracy", "tar_at_far_0.1", "tar_at_far_0.01", "eer")
    )
    assert row["eer_low"] < row["eer"] < row["eer_high"] and "hter" not in row
    assert row["tar_at_far_0.1_low"] < row["tar_at_far_0.1"] < row["tar_at_far_0.1_high"]
    assert re.search(r"Accuracy +TAR@1% +FNMR@1% +EER", liv("metrics s.csv --compact").out)
    assert "none of eer" in liv("metrics s.csv --columns speed", status=2).err


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdfLaTeX")
@pytest.mark.parametrize("columns", ["--compact", "--columns accuracy,tar,eer,intervals"])
def test_a_table_with_warnings_compiles_and_fits_the_page(liv, columns):
    write_pairs("a_b.csv", failing=0.1)
    liv(f"metrics a_b.csv {columns} --out table.tex")
    paper = r"\documentclass{article}\begin{document}\noindent{\footnotesize\input{table}}\end{document}"
    Path("paper.tex").write_text(paper, encoding="utf-8")
    log = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, check=True).stdout
    assert b"Overfull" not in log


def test_error_versus_discard_from_a_column_of_the_users(liv):
    write_pairs("s.csv")
    (row,) = liv("metrics s.csv --quality sharp --threshold 0.3 --json")["discard"]
    assert row["fnmr_at_discard_0.3"] < row["fnmr_at_discard_0"] / 2
    liv("plot discard s.csv --quality sharp1 --out a.svg")
    assert "--quality" in liv("plot discard s.csv --out a.svg", status=1).err


@pytest.mark.parametrize("kind", ["det", "roc"])
def test_bands_lie_around_their_curves(liv, kind):
    (axes,) = drawn(liv, f"{kind} ours-eval.csv --no-marks").axes
    (band,), curve = axes.collections, axes.lines[-1].get_xydata()
    middle = curve[(curve > curve.min(axis=0)).all(axis=1) & (curve < curve.max(axis=0)).all(axis=1)]
    assert band.get_paths()[0].contains_points(middle).mean() > 0.9
    assert not drawn(liv, f"{kind} ours-eval.csv --no-bands").axes[0].collections


@pytest.mark.parametrize("kind", ["bayes", "hist", "det"])
@pytest.mark.parametrize("size", ["page", "one-column"])
def test_labels_and_legends_cover_no_curve_and_not_each_other(liv, kind, size):
    figure = drawn(liv, f"{kind} ours-dev.csv ours-eval.csv --size {size}")
    (axes,) = figure.axes
    boxes = [each.get_window_extent() for each in (*axes.texts, *figure.legends, axes.get_legend()) if each]
    plot = axes.get_window_extent()
    curves = [
        line.get_transform().transform_path(line.get_path()) for line in axes.lines if line.get_lw() > 1
    ]
    assert boxes and all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert not any(path.intersects_bbox(box, False) for path in curves for box in boxes if box.overlaps(plot))


@pytest.mark.parametrize("options", ["", "--no-warnings", "--size one-column", "--by gender"])
def test_a_legend_below_has_room_of_its_own(liv, options):
    write_pairs("failing.csv", (1, 2), failing=0.2)
    figure = drawn(liv, f"det ours-eval.csv theirs-eval.txt failing.csv --legend below {options}")
    legend = figure.legends[0].get_window_extent()
    assert legend.y0 >= 0 and legend.y1 <= figure.axes[0].get_tightbbox().y0
    assert all(foot.get_window_extent().y1 <= legend.y0 + 1 for foot in figure.texts)
    assert len(figure.texts) == (options != "--no-warnings")


def test_groups_keep_their_systems_colour_and_one_spelling(liv):
    text = Path("ours-dev.csv").read_text(encoding="utf-8")
    Path("upper.csv").write_text(text.replace(",f,", ",F,").replace(",m,", ",M,"), encoding="utf-8")
    whole, parts = (
        drawn(liv, f"det ours-eval.csv upper.csv --legend below{by}") for by in ("", " --by gender")
    )
    colours = [line.get_color() for line in whole.legends[0].get_lines()]
    lines = parts.legends[0].get_lines()
    assert [line.get_color() for line in lines] == [colours[0]] * 2 + [colours[1]] * 2
    assert [line.get_linestyle() for line in lines] == ["-", "--"] * 2
    assert [text.get_text()[-1] for text in parts.legends[0].get_texts()] == ["f", "m", "f", "m"]
    liv(f"fuse {BOTH} --out fused")
    liv("plot det ours-eval.csv fused/scores-eval.csv --out a.svg")
    assert svg_texts("a.svg")[-2:] == ["ours-eval", "fused-eval"]


def test_a_run_brings_our_own_measure_of_quality(liv, att_faces):
    for person, number in np.ndindex(4, 4):
        picture = Image.open(att_faces / f"s{person + 1}" / f"{number + 1}.pgm")
        Path(f"faces/{person}").mkdir(parents=True, exist_ok=True)
        picture.filter(ImageFilter.GaussianBlur(5 * (number == 3))).save(f"faces/{person}/{number}.png")
    assert "no column 'sharp'" in liv("evaluate faces --split dev --quality sharp --check", status=1).err
    liv("evaluate faces --split dev --aligned --system eigenfaces --no-report --out run")
    rows = list(
        csv.DictReader(Path("run/eigenfaces/scores-dev.csv").read_text(encoding="utf-8").splitlines())
    )
    sharp, blurred = (
        [float(r["probe_face_quality"]) for r in rows if f"{n}.png" in r["probe_key"]] for n in (2, 3)
    )
    assert 0 <= max(blurred) < min(sharp) <= 1
    for source in ("run", "run/eigenfaces/scores-dev.csv"):
        liv(f"plot discard {source} --out a.svg")
        assert "face_quality" in " ".join(svg_texts("a.svg"))
