from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QDialog, QFileDialog, QLineEdit

from engine.evaluation.results.analysis import analyse
from engine.evaluation.results.result import Result
from engine.files.scores.score_set import ScoreSet
from liv_gui.cli.main import main
from liv_gui.panels.evaluate.workbench import Workbench
from tests.score_files import write_two_measures, write_two_systems


@pytest.fixture
def page(window):
    return window.show_page("evaluate")


@pytest.fixture
def opened(page, until, tmp_path):
    page.open_files(write_two_systems(tmp_path))
    until(page.results.isVisible)
    return page


def dialog_of(parent, kind=QDialog):
    return next((each for each in parent.findChildren(kind) if each.isVisible()), None)


def save_as(page, qtbot, path):
    dialog = dialog_of(page, QFileDialog)
    dialog.findChild(QLineEdit).setText(str(path))
    with qtbot.waitSignal(page.saving.ended, timeout=120_000):
        dialog.accept()


def figures(page):
    return page.results.figures.table.table.records()


def test_a_file_with_two_readings_brings_the_import_dialog(page, until, tmp_path):
    page.open_files([write_two_measures(tmp_path / f"m-{g}.csv", n) for n, g in enumerate(("dev", "eval"))])
    until(lambda: dialog_of(page))
    dialog = dialog_of(page)
    until(lambda: dialog.table.table and "euclidean" in dialog.findings.toPlainText())
    assert [cell.text for cell in dialog.table.table.rows[1][:2]] == ["e0", "p1"]
    assert not dialog.open_button.isEnabled() and "--" not in dialog.findings.toPlainText()
    dialog.scores.setCurrentText("Column 4 (euclidean)")
    dialog.distances.click()
    until(dialog.open_button.isEnabled)
    assert dialog.findings.toPlainText().count("as distances. 8 genuine and 56 impostor") == 2
    assert dialog.table.table.rows[0][3].heading == "4  euclidean = scores"
    dialog.open_button.click()
    until(page.results.isVisible)
    (analysis,) = page.bench.analyses
    assert analysis.group().name == "eval" and analysis.group().auc > 0.9 and not page.banner.isVisible()


def test_a_key_that_was_dropped_with_its_scores(page, until, tmp_path):
    np.save(scores := tmp_path / "s.npy", [0.9, 0.1, 0.2])
    (key := tmp_path / "trials").write_text("a x target\na y nontarget\nb x nontarget\n")
    page.import_scores([scores, key])
    dialog = dialog_of(page)
    until(lambda: dialog.table.table)
    dialog.lists["key"].setText(str(key))
    until(dialog.open_button.isEnabled)
    dialog.open_button.click()
    until(page.results.isVisible)
    assert [(row["genuines"], row["impostors"], row["hter"]) for row in figures(page)] == [(1, 2, 0)]


def test_a_warning_offers_the_dialog_for_a_histogram(page, until, tmp_path):
    (tmp_path / "genuine.txt").write_text("2\n3\n")
    (tmp_path / "impostor.txt").write_text("1\n0\n2\n")
    page.open_files([tmp_path / "genuine.txt", tmp_path / "impostor.txt"])
    until(page.banner.isVisible)
    page.banner.action_button.click()
    dialog = dialog_of(page)
    dialog.histogram.click()
    until(dialog.open_button.isEnabled)
    dialog.open_button.click()
    until(lambda: page.bench.analyses[-1].group().trials.impostor.tolist() == [0, 2, 2])
    assert len(page.bench.analyses) == 1


def test_the_figure_dialog_gives_the_commands_figure_and_restyles_the_screen(opened, until, qtbot, tmp_path):
    opened.results.show_view("DET")
    opened.exports.actions()[0].trigger()
    dialog = dialog_of(opened)
    until(dialog.save_button.isEnabled)
    first, row = dialog.sheet.image, dialog.curves.rows["ours"]
    row.name.setText("theirs")
    until(lambda: "the same name" in dialog.problem.text())
    row.name.setText("b&c")
    row.line.setCurrentText("Dotted")
    row.swatch.click()
    dialog_of(row, QColorDialog).setCurrentColor(QColor("navy"))
    dialog_of(row, QColorDialog).accept()
    dialog.size_name.setCurrentText("One column")
    dialog.ends[0].setText("99")
    until(lambda: "cannot run from 99" in dialog.problem.text())
    assert not dialog.save_button.isEnabled()
    dialog.ends[0].setText("0,5")
    dialog.marks.click()
    until(dialog.save_button.isEnabled)
    assert dialog.sheet.image != first
    dialog.save_button.click()
    save_as(opened, qtbot, tmp_path / "page.svg")
    look = (
        "--label b&c --label theirs --colour navy --line dotted --size one-column --xlim 0.5 auto --no-marks"
    )
    files = [str(tmp_path / name) for name in ("ours-eval.csv", "theirs-eval.txt")]
    assert main(["plot", "det", *files, *look.split(), "--out", str(tmp_path / "command.svg")]) == 0
    assert (tmp_path / "page.svg").read_bytes() == (tmp_path / "command.svg").read_bytes()
    curve = opened.results.show_view("DET").charts[0].chart.curves[1]
    assert (curve.label, curve.stroke.colour, curve.stroke.line) == ("b&c", "#000080", "dotted")
    assert figures(opened)[0]["system"] == "b&c"
    opened.exports.design_figure()
    assert (dialog_of(opened).ends[0].text(), dialog_of(opened).points.value()) == ("0.5", 8)


def test_fusing_and_the_compact_table(opened, until, qtbot, tmp_path):
    opened.fuse()
    dialog_of(opened).fuse_button.click()
    until(lambda: len(opened.bench.analyses) == 3)
    opened.fuse()
    dialog = dialog_of(opened)
    dialog.systems.item(0).setCheckState(Qt.CheckState.Unchecked)
    assert dialog.fuse_button.text() == "Calibrate"
    dialog.fuse_button.click()
    until(lambda: len(opened.bench.analyses) == 4)
    opened.results.figures.tabs.set_index(2)
    rows = {row["system"]: row for row in figures(opened)}
    assert (rows["fused"]["cllr"] < rows["ours"]["cllr"] < rows["theirs calibrated"]["cllr"] < 1) and rows[
        "theirs"
    ]["cllr"] is None
    opened.exports.actions()[1].trigger()
    save_as(opened, qtbot, tmp_path / "t.tex")
    assert f"fused & {100 * rows['fused']['eer']:.2f} &" in (tmp_path / "t.tex").read_text(encoding="utf-8")


def test_rates_costs_and_groups(opened, until, qtbot):
    view = opened.results.figures
    view.tabs.set_index(1)
    view.measures.fmr.selectAll()
    qtbot.keyClicks(view.measures.fmr, "10; 0,1\r")
    view.measures.costs[0].setValue(0.5)
    assert {"fnmr_at_fmr_0.1", "fnmr_at_fmr_0.001", "dir_at_fpir_0.1"} <= figures(opened)[0].keys()
    assert figures(opened)[0]["p_target"] == 0.5 and "cannot resolve a rate of 0.1%" in opened.caveat.text()
    assert opened.results.show_view("Bayes").charts[0].marks.rules[0].x == 0
    assert len(opened.results.show_view("Open set").charts[0].marks.points) == 2
    groups = opened.results.show_view("Breakdown")
    until(lambda: "within each group" in groups.title.text())
    groups.shown.set_index(1)
    until(groups.chart.isVisible)
    assert [curve.label for curve in groups.chart.chart.curves[1:]] == ["ours: f", "ours: m"]
    groups.shown.set_index(2)
    until(lambda: "Fairness" in groups.title.text())
    assert 0.8 < groups.table.table.records()[0]["fdr"] < 1


def test_systems_keep_their_strokes_and_runs_are_told_apart(qapp):
    bench, groups = Workbench(None), {"dev": ScoreSet.of([0], [1])}
    for name, record in (("a", {}), ("x", {"Seed": "0"}), ("x", {"Seed": "1"}), ("x", {"Seed": "2"})):
        bench.add([analyse(Result(name, groups, record))])
    before = dict(bench.strokes)
    assert list(before) == ["a", "x (seed 0)", "x (seed 1)", "x (seed 2)"]
    assert len({s.colour for s in before.values()}) == len({s.line for s in before.values()}) == 4
    bench.remove(["a", "x (seed 0)", "x (seed 1)"])
    assert bench.strokes == {"x": before["x (seed 2)"]}


def test_the_form_takes_embeddings_and_tests_everybody(page, until, tmp_path):
    paths = [f"p{person}_{number}.jpg" for person in range(16) for number in range(4)]
    (tmp_path / "faces").mkdir()
    for path in paths:
        (tmp_path / "faces" / path).touch()
    vectors = np.random.default_rng(0).normal(size=(64, 16)) + 4 * np.eye(16).repeat(4, axis=0)
    np.savez(tmp_path / "mine.npz", paths=paths, vectors=vectors)
    page.open_files([tmp_path / "mine.npz", tmp_path / "faces"])
    form = page.form
    form.arrangement.pattern.setText("{subject}_*")
    until(lambda: "dev: 8 people" in form.findings.toPlainText())
    form.norms["s"].click()
    form.arrangement.all_pairs.click()
    until(lambda: "dev: 4 people, 24 genuine" in form.findings.toPlainText())
    assert form.plan().embeddings == (Path(tmp_path / "mine.npz"),) and not form.mode.isEnabled()
    form.run_button.click()
    until(lambda: page.results.isVisible() or page.banner.isVisible())
    assert [row["system"] for row in figures(page)] == ["mine", "mine+s-norm"]
