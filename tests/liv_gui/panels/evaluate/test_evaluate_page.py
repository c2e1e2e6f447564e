import pickle

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from engine.evaluation.measures import curves
from engine.evaluation.results.analysis import analyse
from engine.evaluation.results.result import Result
from engine.evaluation.results.saved_runs import read_run
from engine.evaluation.results.shipped_runs import shipped_run
from engine.evaluation.running.plan import Plan
from engine.files.databases import samples
from engine.files.scores.score_set import ScoreSet
from engine.progress import silent
from liv_gui.panels.evaluate import work
from liv_gui.panels.evaluate.workbench import Workbench
from tests.score_files import attack_rows, write_attacks

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def page(window):
    return window.show_page("evaluate")


def ended(qtbot, job):
    return qtbot.waitSignal(job.ended, timeout=180_000)


def write(path, shift, seed=0):
    """Ten people, with five probes each."""
    random = np.random.default_rng(seed)
    rows = (
        f"p{one} p{other} {other}/{n} {random.normal(shift * (one == other))}\n"
        for other in range(10)
        for n in range(5)
        for one in range(10)
    )
    path.write_text("".join(rows))
    return path


@pytest.fixture
def opened(page, qtbot, tmp_path):
    shifts = {"a-dev": 3, "a-eval": 3, "b&c-dev": 2, "b&c-eval": 2}
    with ended(qtbot, page.opening):
        assert page.open_files(
            [write(tmp_path / name, shift, n) for n, (name, shift) in enumerate(shifts.items())]
        )
    return page


def drag(qtbot, view, x, y):
    qtbot.mousePress(view.viewport(), LEFT, pos=view.viewport().rect().center())
    qtbot.mouseMove(view.viewport(), view.pixel_of(x, y))
    qtbot.mouseRelease(view.viewport(), LEFT, pos=view.pixel_of(x, y))


def figures(page):
    return page.results.figures.table.table.records()


def test_one_threshold_moves_on_every_plot_and_in_the_table(opened, qtbot):
    plots = opened.results.show_view("Overview").plots
    qtbot.wait(20)
    histogram, det, epc = (plots[kind].charts[0] for kind in ("hist", "det", "epc"))
    first, shared = opened.bench.comparison.focused, opened.results.figures.shared

    def agreed():
        row = figures(opened)[0]
        assert histogram.marks.rules[0].x == row["threshold"]
        assert opened.results.figures.threshold.value() == pytest.approx(row["threshold"], abs=1e-3)
        assert row["fmr"] == np.mean(first.group().trials.impostor >= row["threshold"])
        assert det.marks.points[0].x == pytest.approx(curves.probit(row["fmr"]))
        for point, curve in zip(epc.marks.points, epc.chart.curves, strict=True):
            assert point.y == np.interp(point.x, curve.x, curve.y)
        assert epc.marks.points[0].hollow or epc.marks.points[0].y == pytest.approx(100 * row["hter"])
        assert shared.isChecked() == (row["threshold"] == figures(opened)[1]["threshold"])
        assert len(histogram.marks.rules) == 2 - shared.isChecked()
        return row

    assert agreed()["threshold"] == first.threshold
    shared.click()
    assert agreed()["threshold"] == first.threshold
    drag(qtbot, histogram, 0.5, 0.1)
    assert agreed()["threshold"] == figures(opened)[1]["threshold"] == pytest.approx(0.5, abs=0.05)
    target = first.group().rates(2.0)
    drag(qtbot, det, *curves.probit([target.fmr, target.fnmr]))
    assert agreed()["fmr"] == pytest.approx(target.fmr, abs=0.005)
    drag(qtbot, epc, 0.3, 1)
    assert agreed()["threshold"] == first.epc.threshold_at(epc.marks.handle)
    assert not epc.marks.points[0].hollow and epc.marks.handle == pytest.approx(0.3, abs=0.011)
    other = figures(opened)[1]["threshold"]
    opened.results.figures.threshold.setValue(1.25)
    assert [row["threshold"] for row in figures(opened)] == [1.25, other]


def test_every_view_shows_the_systems(opened, qtbot, window):
    for title in ("DET", "ROC", "CMC", "Scores", "Reliability", "Bayes", "EPC"):
        chart = opened.results.show_view(title).charts[0].chart
        assert [curve.label for curve in chart.curves if curve.label] == ["a", "b&c"]
        assert not window.grab().isNull()
    assert opened.results.show_view("EPC").charts[1].chart.title == "Do a and b&c differ?"
    assert "sweep" in opened.results.show_view("Localisation").refusal.text()
    assert opened.results.show_view("Errors").tiles[0].verdict == "Wrongly accepted"
    table = opened.results.show_view("Breakdown").table
    qtbot.waitUntil(lambda: table.table is not None and len(table.table.rows) == 20, timeout=20_000)
    opened.results.figures.tabs.set_index(4)
    qtbot.waitUntil(lambda: opened.results.figures.table.table is not None, timeout=20_000)
    assert figures(opened)[0]["hter_difference"] < 0 < figures(opened)[0]["bootstrap_confidence"]
    opened.results.figures.tabs.set_index(0)
    opened.group.set_index(0)
    opened.systems_menu.aboutToShow.emit()
    opened.systems_menu.actions()[0].trigger()
    assert [(row["system"], row["group"]) for row in figures(opened)] == [("b&c", "dev")]


def test_exports(opened, qtbot, tmp_path):
    actions = {action.text(): action for action in opened.exports.actions()}
    for text, name in (("Tables as CSV or LaTeX…", "t.tex"), ("Save the run…", "kept")):
        actions[text].trigger()
        (dialog,) = (each for each in opened.findChildren(QFileDialog) if each.isVisible())
        dialog.findChild(QLineEdit).setText(str(tmp_path / name))
        with ended(qtbot, opened.saving):
            dialog.accept()
    assert r"b\&c & eval" in (tmp_path / "t.tex").read_text(encoding="utf-8")
    assert [result.name for result in read_run(tmp_path / "kept.livrun")] == ["a", "b&c"]


def test_distances_can_be_flipped_and_a_bad_file_loses_nothing(page, qtbot, tmp_path):
    with ended(qtbot, page.opening):
        page.open_files([write(tmp_path / "far.txt", -9)])
    assert "distances" in page.banner.text
    with ended(qtbot, page.opening):
        page.banner.action_button.click()
    (tmp_path / "bad.txt").write_text("1 2\n-1 1\n1 x\n")
    with ended(qtbot, page.opening):
        page.open_files([tmp_path / "bad.txt"])
    assert "line 3" in page.banner.text
    assert [row["hter"] for row in figures(page)] == [0]
    assert not page.open_files([tmp_path / "photo.jpg"])


def test_labelled_scores_replace_their_earlier_selves(page, qtbot):
    for genuine in ([2.0], [2.0, 3.0]):
        with ended(qtbot, page.opening):
            page.open_labelled({"one": ([0.0], genuine), "half": ([], [1.0])}, "Attempt log")
    assert [(row["system"], row["genuines"]) for row in figures(page)] == [("one", 2)]
    assert "half was left out" in page.caveat.text()


def test_a_run_hides_runs_of_other_protocols_but_no_score_file(qapp):
    bench, groups = Workbench(None), {"dev": ScoreSet.of([0], [1])}
    for name, record in (("file", {}), ("old", {"Protocol": "a"}), ("new", {"Protocol": "b"})):
        bench.add([analyse(Result(name, groups, record))])
    assert [each.name for each in bench.comparison.analyses] == ["file", "new"]
    assert [bench.strokes[name].line for name in ("file", "new")] == ["solid", "dashed"]


def test_the_form_checks_a_database_before_it_runs(page, qtbot, att_faces, tmp_path):
    (tmp_path / "empty").mkdir()
    page.open_files([tmp_path / "empty"])
    qtbot.waitUntil(lambda: "needs two" in page.form.findings.toPlainText(), timeout=20_000)
    assert not page.form.run_button.isEnabled()
    page.form.database.setText(str(att_faces))
    qtbot.waitUntil(page.form.run_button.isEnabled, timeout=60_000)
    assert "dev: 20 people" in page.form.findings.toPlainText()
    assert page.form.plan().condition == "auto"
    page.form.condition.setCurrentText("Another day")
    assert page.form.plan().condition == "different"
    with ended(qtbot, page.evaluation):
        page.form.run_button.click()
        page.evaluation.cancel()
    assert page.banner.action_button.text() == "Resume"


@pytest.fixture
def few_samples(page, monkeypatch):
    # Four people are enough, but a child process would not see that. What it would send must still pickle.
    monkeypatch.setattr(samples, "DEV_PEOPLE", samples.DEV_PEOPLE[:4])
    monkeypatch.setattr(
        page.evaluation, "_perform", lambda job: pickle.loads(pickle.dumps(job(progress=silent)))
    )


def test_an_evaluation_in_guest_mode_leaves_no_run_behind(window, page, qtbot, few_samples):
    window.show_page("people").gallery_button.use(None)
    window.show_page("evaluate")
    qtbot.waitUntil(lambda: window.galleries.for_guests)
    before = set(work.runs_folder().glob("*"))
    with ended(qtbot, page.evaluation):
        page.evaluate(Plan(None, ("eigenfaces",)))
    assert len(figures(page)) == 1, page.banner.text
    assert set(work.runs_folder().glob("*")) == before


def test_one_click_evaluates_on_the_samples(page, qtbot, few_samples):
    with ended(qtbot, page.evaluation):
        qtbot.mouseClick(page.samples_button, LEFT)
    assert len(figures(page)) == 3, page.banner.text
    assert figures(page)[0]["genuines"] == 10
    assert page.bench.analyses[0].group().eer < 0.15
    tile = page.results.show_view("Errors").tiles[0]
    qtbot.waitUntil(lambda: not any(isinstance(face, str) for face in tile.trial.faces), timeout=60_000)
    assert len(read_run(work.recent_runs()[0])) == 3


def test_attacks_get_a_view_whose_figures_follow_the_threshold(page, qtbot, tmp_path):
    tabs = page.results.tabs
    place = [tabs.tabText(at) for at in range(tabs.count())].index("Attacks")
    for path, attacked in ((write(tmp_path / "a.txt", 3), False), (write_attacks(tmp_path / "b.csv"), True)):
        page.bench.remove([each.name for each in page.bench.analyses])
        with ended(qtbot, page.opening):
            page.open_files([path])
        assert tabs.isTabVisible(place) == attacked
    qtbot.mouseClick(tabs, LEFT, pos=tabs.tabRect(place).center())
    view = page.results.views["iapmr"]
    qtbot.waitUntil(lambda: not page.busy)
    chart = view.charts[0]
    qtbot.mouseClick(chart.viewport(), LEFT, pos=chart.pixel_of(40, 50))
    threshold = page.bench.comparison.threshold(page.bench.analyses[0])
    prints = [row[4] for row in attack_rows() if row[3] == "print" and not np.isnan(row[4])]
    shown = {row["attack_type"]: row for row in view.table.table.records()}
    assert list(shown) == [None, "morph", "print"] and 0.3 < shown["print"]["fnmr"] < 0.45
    assert shown["print"]["iapmr"] == np.mean(np.array(prints) >= threshold)
    assert chart.marks.points[1].y == 100 * shown["print"]["iapmr"]


def test_tabs_come_in_groups_and_only_where_the_scores_can_fill_them(page, qtbot, tmp_path):
    def offered():
        tabs, found = page.results.tabs, {}
        for group in filter(QWidget.isVisible, page.results.groups.buttons):
            qtbot.mouseClick(group, LEFT)
            found[group.text()] = [tabs.tabText(at) for at in range(tabs.count()) if tabs.isTabVisible(at)]
        return found

    with ended(qtbot, page.opening):
        page.open_files([write(tmp_path / "a.txt", 3)])
    assert offered()["Identification"] == ["CMC"]
    page.results.show_view("CMC")
    page.bench.remove(["a"])
    with ended(qtbot, page.opening):
        page.open_labelled({"A": ([0, 1], [3, 5])}, "Mine")
    assert page.results.title == "Overview"
    assert offered() == {
        "Verification": ["Overview", "DET", "ROC", "EPC", "Scores"],
        "Calibration": ["Reliability", "Bayes"],
        "Details": ["Errors", "Record"],
    }


def test_shipped_scores_break_down_by_an_attribute_and_give_square_plots(
    window, page, qtbot, until, tmp_path
):
    with ended(qtbot, page.opening):
        page.open_files([write(tmp_path / "a.txt", 3)])
    view = page.results.show_view("Breakdown")
    assert view.column.currentText() == "Claimed person"
    with ended(qtbot, page.opening):
        page.open_files([shipped_run("muct-pose")])
    page.bench.set_shown("a", False)
    assert view.column.currentText() == "gender"
    qtbot.mouseClick(view.shown.buttons[3], LEFT)
    until(lambda: view.bars[1].chart and not page.busy)
    now = page.bench.comparison.divided("gender")
    heights = [area.high.max() for area in view.bars[1].chart.areas]
    assert heights == pytest.approx([100 * now.rates(each).fnmr for each in now.analyses[:2]])
    for title in ("DET", "ROC"):
        (chart,), sizes = page.results.show_view(title).charts, []
        for _ in range(2):
            until(lambda: not page.busy)
            box = chart.getPlotItem().vb.geometry()
            assert box.width() == pytest.approx(box.height(), abs=2)
            assert chart.sceneRect().contains(chart.legend.sceneBoundingRect())
            sizes.append(int(chart.legend.items[0][1].opts["size"].removesuffix("px")))
            window.resize(1920, 1080) if len(sizes) == 1 else window.resize(1280, 720)
            qtbot.wait(20)
        assert sizes[1] > sizes[0]


def test_the_forms_rare_options_are_folded_until_they_are_asked_for(page, qtbot):
    page.show_form()
    form = page.form
    rare = form.mode, form.train, form.norms["z"], form.arrangement.split
    assert form.database.isVisible() and not any(each.isVisible() for each in rare)
    form.more.click()
    assert all(each.isVisible() for each in rare) and form.norms["as"].text() == "Adaptive S-norm"
