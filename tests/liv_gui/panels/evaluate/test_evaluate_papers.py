"""Benchmarks, qualities and the table for a paper, through the page's own widgets."""

import pickle

import numpy as np
import pytest
from PySide6.QtWidgets import QDialog

from liv_gui.reports.chart import Axis, Chart, Rule, rule_places
from liv_gui.widgets import theme
from tests.liv_gui.answers import tick_only
from tests.score_files import write_pairs


@pytest.fixture
def page(window):
    return window.show_page("evaluate")


@pytest.fixture
def files(tmp_path):
    write_pairs(tmp_path / "a-dev.csv", (1, 2))
    write_pairs(tmp_path / "a-eval.csv", (3, 4), failing=0.2, seed=1)
    return [tmp_path / "a-dev.csv", tmp_path / "a-eval.csv"]


def shown(page):
    return page.results.figures.table.table.records()[0]


def test_all_folds_the_columns_and_the_kind_of_interval(page, until, files):
    page.open_files(files)
    until(page.results.isVisible)
    figures = page.results.figures
    assert "failures to acquire" in page.caveat.toolTip() and shown(page)["intervals_over"] == "people"
    page.group.buttons[2].click()
    assert (shown(page)["group"], shown(page)["trials"]) == ("all", 400)
    figures.measures.intervals.setCurrentIndex(1)
    figures.measures.intervals.activated.emit(1)
    assert shown(page)["intervals_over"] == "trials"
    figures.tabs.buttons[2].click()
    assert {"fold_accuracy", "tar_at_far_0.01", "fta"} <= shown(page).keys() and shown(page)["cllr"] is None
    for name in ("tar", "intervals"):
        figures.measures.columns[name].click()
    assert "tar_at_far_0.01" not in shown(page) and shown(page)["eer_low"] < shown(page)["eer"]
    breakdown = page.results.show_view("Breakdown")
    assert breakdown.column.currentData() == "a"
    until(lambda: breakdown.table.table)
    assert [row["within_group"] for row in breakdown.table.table.records()] == [True, True]


def test_discard_takes_a_column_from_the_import_dialog_and_follows_the_threshold(page, until, files):
    page.import_scores(files)
    dialog = next(each for each in page.findChildren(QDialog) if each.isVisible())
    until(lambda: dialog.quality.count() > 1)
    dialog.quality.setCurrentText("Column 10 (sharp1)")
    until(dialog.open_button.isEnabled)
    dialog.open_button.click()
    until(page.results.isVisible)
    view = page.results.show_view("Discard")
    for threshold in (0.2, 0.4):
        page.results.figures.threshold.setValue(threshold)
        assert view.charts[0].chart.curves[-1].y[0] == pytest.approx(100 * shown(page)["fnmr"])


@pytest.mark.parametrize(
    ("thresholds", "to_the_left"),
    [([5.4, 5.6], [True, False]), ([4.6, 4.4], [False, True]), ([1, 9], [False, True]), ([6], [True])],
)
def test_labels_of_thresholds_point_away_from_each_other_and_stay_in_the_plot(thresholds, to_the_left):
    places = rule_places(Chart(Axis("", 0, 10), Axis("", 0, 1), []), [Rule(x, "") for x in thresholds])
    assert [left for _, left in places] == to_the_left


def test_a_legend_is_written_in_the_themes_colour_from_the_start(page, until, files):
    page.open_files(files)
    until(page.results.isVisible)
    legend = page.results.show_view("DET").charts[0].legend
    until(lambda: legend.items)
    assert {entry.opts["color"] for _, entry in legend.items} == {theme.colours().text}


def test_a_dropped_pack_goes_to_the_form_with_a_training_list(page, until, tmp_path):
    (tmp_path / "lfw.bin").write_bytes(pickle.dumps(([bytes([n]) for n in range(40)], [True, False] * 10)))
    random, names = np.random.default_rng(0), [f"p{n // 3}/{n}.jpg" for n in range(30)]
    np.save(tmp_path / "net.npy", random.normal(size=(40, 4)))
    np.savez(tmp_path / "more.npz", paths=names, vectors=random.normal(size=(30, 4)))
    (tmp_path / "train.csv").write_text(
        "path,subject_id\n" + "".join(f"{n},{n[:2]}\n" for n in names), "utf-8"
    )
    form = page.form
    page.open_files([tmp_path / "lfw.bin"])
    until(lambda: "10 genuine and 10 impostor trials in 10 folds" in form.findings.toPlainText())
    form.add_embeddings([tmp_path / "net.npy"])
    form.train.click()
    form.training_list.setText(str(tmp_path / "train.csv"))
    form.training_vectors.setText(str(tmp_path / "more.npz"))
    tick_only(form.systems, str(tmp_path / "net.npy"))
    until(form.run_button.isEnabled)
    assert "train: 30 pictures of 10 people" in form.findings.toPlainText()
    form.run_button.click()
    until(page.results.isVisible)
    (analysis,) = page.bench.analyses
    assert analysis.result.record["Model"] == "PLDA" and analysis.folds.folds == 10
