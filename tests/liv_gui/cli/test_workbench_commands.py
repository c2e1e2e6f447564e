"""From a researcher's own score files to what goes into their paper."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.commands import command_runner, svg_texts
from tests.score_files import write_two_measures, write_two_systems

OURS, BOTH = "ours-dev.csv ours-eval.csv", "ours-dev.csv ours-eval.csv theirs-dev.txt theirs-eval.txt"


@pytest.fixture
def liv(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_two_systems(tmp_path)
    return command_runner(capsys)


@pytest.mark.parametrize(
    "words",
    [
        "label-then-score.txt",
        "score-then-label.txt",
        "label-first.txt",
        "yes-no.csv",
        "unlabelled.txt --key trials",
        "in-key-order.npy --key trials",
        "two-measures.csv --score-column cosine",
        "two-measures.csv --score-column euclidean --distances",
    ],
)
def test_the_files_that_users_bring(liv, shared_data, monkeypatch, words):
    monkeypatch.chdir(shared_data / "inputs" / "scores")
    result = liv(f"metrics {words} --json")
    assert result["dev"]["eer"] == pytest.approx(0.15) and "20 genuine and 80 impostor" in result["notes"][-1]


def test_columns_keys_matrices_and_histograms(liv):
    for seed, group in enumerate(("dev", "eval")):
        write_two_measures(Path(f"m-{group}.csv"), seed)
    assert re.search("cosine.*euclidean.*--score-column", liv("metrics m-dev.csv", status=1).err)
    both = liv("metrics m-dev.csv m-eval.csv --score-column 3 --score-column euclidean --flip 2 --json")
    cosine, euclidean = both["systems"]
    assert (euclidean["system"], euclidean["eval"]["auc"]) == ("m (euclidean)", cosine["eval"]["auc"])
    mixed = liv(f"metrics {OURS} m-dev.csv m-eval.csv --score-column - --score-column cosine --json")
    assert mixed["systems"][1]["eval"].items() >= cosine["eval"].items()
    for group in ("dev", "eval"):
        rows = [line.split() for line in Path(f"theirs-{group}.txt").read_text().splitlines()]
        Path(f"bare-{group}").write_text("".join(f"{a} {b} {score}\n" for a, b, score, _ in rows))
        Path(f"key-{group}").write_text("".join(f"{a} {b} {label}\n" for a, b, _, label in sorted(rows)))
    keyed = liv("metrics bare-dev bare-eval bare-dev bare-eval --key key-dev --key key-eval --json")
    assert keyed["systems"][1]["eval"] == liv("metrics theirs-dev.txt theirs-eval.txt --json")["eval"]
    assert "3 of --key for 2 files" in liv("metrics bare-dev bare-eval --key a --key b --key c", status=2).err
    np.save("matrix.npy", [[3, 1], [2, 1], [0, 5]])
    Path("rows").write_text("a\nb\nb\n")
    Path("columns").write_text("a\nb\n")
    matrix = liv("metrics matrix.npy --row-labels rows --column-labels columns --json")
    assert matrix["dev"]["rank_1"] == pytest.approx(2 / 3)
    Path("genuine").write_text("2\n3\n")
    Path("counts").write_text("70\n20\n10\n")
    assert liv("metrics --pair genuine counts --histogram --json")["dev"]["impostors"] == 100


def test_costs_several_rates_and_groups_reach_the_json(liv):
    result = liv(f"metrics {OURS} --fmr 0.1,0.001 --fmr 0.05 --p-target 0.5 --by gender --json")
    figures = result["eval"]
    assert figures["fnmr_at_fmr_0.1"] < figures["fnmr_at_fmr_0.05"] < figures["fnmr_at_fmr_0.001"]
    assert (figures["target_fmr"], figures["fnmr_at_fmr"]) == (0.05, figures["fnmr_at_fmr_0.05"])
    assert figures["min_dcf"] <= figures["act_dcf"]
    assert figures["act_dcf"] == pytest.approx(
        2 * liv(f"metrics {OURS} --threshold 0 --json")["eval"]["hter"]
    )
    assert figures["stranger_probes"] == 12 and 0 < figures["dir_at_fpir_0.1"] <= figures["rank_1"]
    assert "672 impostor trials of dev cannot resolve a rate of 0.1%" in result["notes"][0]
    women, men = result["by-gender"]
    assert (women["impostors"], men["impostors"], women["within_group"]) == (
        8 * 4 * 6 - 24,
        7 * 4 * 6 - 24,
        True,
    )
    gaps = abs(women["fmr"] - men["fmr"]) + abs(women["fnmr"] - men["fnmr"])
    assert result["fairness-gender"][0]["fdr"] == pytest.approx(1 - gaps / 2) and women["eer"] != men["eer"]


def test_fuse_writes_scores_that_give_its_figures_again(liv):
    lines = Path("theirs-eval.txt").read_text().splitlines()
    Path("theirs-eval.txt").write_text("\n".join(lines[1:]))
    result = liv(f"fuse {BOTH} --out fused --json")
    ours, theirs, fused = result["systems"]
    assert fused["eval"]["min_cllr"] < min(ours["eval"]["min_cllr"], theirs["eval"]["min_cllr"])
    assert liv("metrics fused --json")["eval"] == fused["eval"]
    assert list(result["fusion"]["weights"]) == ["ours", "theirs"]
    (row,) = csv.DictReader(Path("fused/left-out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert list(row.values()) == ["ours", "eval", *lines[0].split()[:2]]
    assert any(" ".join(lines[0].split()[:2]) in note for note in fused["notes"])
    assert "inputs" in liv("calibrate fused --out fused", status=1).err
    assert liv("calibrate theirs-dev.txt --out fused").out.startswith("Calibrated on dev")
    assert [path.name for path in Path("fused").iterdir()] == ["scores-dev.csv"]


def test_calibrate_lowers_the_cost_and_keeps_the_order(liv):
    before, after = liv("calibrate theirs-dev.txt theirs-eval.txt --out c --json")["systems"]
    assert after["system"] == "theirs calibrated" and after["eval"]["eer"] == before["eval"]["eer"]
    assert after["eval"]["cllr"] < after["eval"]["min_cllr"] + 0.1 < before["eval"]["cllr"]
    assert "liv fuse" in liv(f"calibrate {BOTH} --out d", status=1).err and not Path("d").exists()


def test_the_options_of_a_figure(liv):
    look = "--size one-column --xlim 1 40 --ylim 2 auto --colour navy --line dotted --label A --label B"
    liv(f"plot det ours-eval.csv theirs-eval.txt --out a.svg --title Mine {look}")
    svg, words = Path("a.svg").read_text(encoding="utf-8"), svg_texts("a.svg")
    assert 'width="252pt"' in svg and "font-size: 8px" in svg
    assert re.search(r"stroke-dasharray: 1.5,1.95;[^>]*stroke: #000080", svg)
    assert words[: words.index("False match rate (%)")] == ["1", "2", "5", "10", "20", "40"]
    assert words[-3:] == ["A", "B", "Mine"]
    liv("plot det ours-eval.csv theirs-eval.txt --out a.png --size 5.08x5.08cm --font-size 5 --grey")
    picture = np.asarray(Image.open("a.png").convert("RGB")).astype(int)
    assert picture.shape == (600, 600, 3) and np.ptp(picture, axis=2).max() == 0
    liv("plot roc ours-eval.csv --out a.svg --legend none")
    assert "ours-eval" not in svg_texts("a.svg")
    liv("plot det ours-eval.csv --by gender --out a.svg --legend below")
    assert svg_texts("a.svg")[-2:] == ["f", "m"]
    liv(f"plot epc {BOTH} {OURS} --label a --label b --label c --compare c 2 --out a.svg")
    assert "Do c and b differ?" in svg_texts("a.svg")
    liv(f"plot hist {OURS} --out a.svg")
    assert sum(text.startswith("threshold") for text in svg_texts("a.svg")) == 2


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("det --xlim 40 1", 1, "cannot run from 40 to 1"),
        ("det --ylim 1 100", 1, "cannot run from 1 to 100"),
        ("cmc --xlim 0 5", 1, "cannot run from 0 to 5"),
        ("det --colour blurple", 1, "is not a colour"),
        ("det --line solid --line dotted", 1, "2 colours or lines for 1"),
        ("det --size 90x70", 1, "inches"),
        ("det --size wide", 2, "one-column"),
        ("det --size 1.5x1.5 --font-size 36", 1, "no room"),
        ("det --by age", 1, "no column 'age'"),
        ("det --by probe_key", 1, "48 curves"),
        ("cmc --by gender", 2, "--by goes with det"),
        ("epc --compare 1 7", 1, "no system '7'"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(liv, words, status, cause):
    kind, _, options = words.partition(" ")
    assert cause in liv(f"plot {kind} ours-eval.csv --out a.pdf {options}", status=status).err
    assert not Path("a.pdf").exists()
