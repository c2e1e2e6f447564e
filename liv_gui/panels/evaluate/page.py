"""The Evaluate page."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from engine.evaluation.results.analysis import ALL_FOLDS, Analysis
from engine.evaluation.results.opening import is_database
from engine.evaluation.results.saved_runs import SUFFIX
from engine.evaluation.results.shipped_runs import SHIPPED_RUNS, shipped_run
from engine.evaluation.running.plan import Plan
from engine.files.databases.embeddings import holds_embeddings
from engine.files.databases.samples import samples_installed
from engine.files.media.containers import is_video
from engine.files.media.images import is_picture
from engine.files.scores.choices import ChoiceNeeded
from engine.files.table_files import TABLE_PATTERNS
from liv_gui.panels.evaluate import work
from liv_gui.panels.evaluate.chart_view import ChartView
from liv_gui.panels.evaluate.export_menu import ExportMenu
from liv_gui.panels.evaluate.fusion_dialog import FusionDialog
from liv_gui.panels.evaluate.import_dialog import ImportDialog
from liv_gui.panels.evaluate.result_state import ResultState
from liv_gui.panels.evaluate.results_view import ResultsView
from liv_gui.panels.evaluate.run_form import RunForm
from liv_gui.panels.evaluate.workbench import Workbench
from liv_gui.panels.page import Page
from liv_gui.reports.chart import shortened
from liv_gui.state import Notices, Preferences, Systems, explain
from liv_gui.widgets.basics import (
    ElidedLabel,
    Segmented,
    button,
    fill,
    holder,
    named,
    page_layout,
    row,
    set_tip,
    show_dialog,
    stack,
)
from liv_gui.widgets.control_state import StatefulPart
from liv_gui.widgets.file_dialogs import ask_for_several
from liv_gui.widgets.menu_button import add_entry, add_switch
from liv_gui.widgets.notices import Banner, EmptyState
from liv_gui.widgets.progress import JobProgress
from liv_gui.workers.jobs import Job, ProcessJob, ThreadJob

_GROUPS = {
    "dev": "The people on whom thresholds are chosen.",
    "eval": "Other people, on whom those thresholds are then tried.",
    ALL_FOLDS: "Every fold of the list, as papers report it.",
}
_SAMPLES_TIP = "Compare some of the shipped systems on AT&T's faces."


class EvaluatePage(Page):
    needs_faces = False

    def __init__(self, systems: Systems, preferences: Preferences, notices: Notices) -> None:
        super().__init__()
        self._preferences, self._notices = preferences, notices
        self.bench = Workbench(self)
        self.banner = Banner()
        self.results = ResultsView(self.bench)
        self.result_state = ResultState(self, self.results)
        self.form = RunForm(systems)
        # Files are opened on a thread: with a child process, both would hold the millions of scores.
        self.evaluation, self.opening, self.saving = ProcessJob(self), ThreadJob(self), ThreadJob(self)
        self._last_evaluation: Callable[..., Any] = work.run_samples
        self._last_paths: list[Path] = []
        self.empty = self._make_empty_state()
        self._stack = stack(self.empty, self.results, self.form)
        self._toolbar = self._make_toolbar()
        layout = page_layout(self)
        layout.setSpacing(8)
        layout.addWidget(self._toolbar)
        for job in (self.evaluation, self.opening, self.saving):
            layout.addWidget(JobProgress(job))
            job.failed.connect(self._failed)
        fill(layout, JobProgress(self.result_state.job), self.banner, (self._stack, 1))
        for job in (self.evaluation, self.opening):
            job.finished.connect(self._add_results)
        self.evaluation.cancelled.connect(self._offer_to_resume)
        self.saving.finished.connect(lambda path: notices.notify(f"Saved {path}."))
        self.form.accepted.connect(self.evaluate)
        self.form.dismissed.connect(self._show_results)
        self.bench.changed.connect(self._show_results)
        self.bench.moved.connect(self._show_notes)
        QShortcut(QKeySequence.StandardKey.Save, self, self.exports.save_run)
        self._show_results()

    @property
    def busy(self) -> bool:
        return super().busy or any(chart.busy for chart in self.findChildren(ChartView))

    def stateful_parts(self) -> list[StatefulPart]:
        return self.result_state.parts()

    @property
    def topic(self) -> str:
        return self.results.title if self.bench.comparison else ""

    def surroundings(self) -> dict[str, QWidget]:
        return {"top": self._toolbar, **self.results.surroundings()} if self.bench.comparison else {}

    def set_bare(self, bare: bool, staying: Collection[str] = ()) -> None:
        self.bare = bare
        self.results.fit_table()

    def remember(self) -> Callable[[], object]:
        return self.result_state.remember()

    def load_ahead(self, values: Mapping[str, Any]) -> list[Callable[[], object]]:
        return self.result_state.load_ahead(values)

    def open_files(self, paths: list[Path]) -> bool:
        """Score files and runs are opened, and a database or embeddings go into the form."""
        if any(is_picture(path) or is_video(path) for path in paths):
            return False
        embeddings = [path for path in paths if path.match("*.npz") and holds_embeddings(path)]
        paths = [path for path in paths if path not in embeddings]
        if embeddings:
            self.form.add_embeddings(embeddings)
        if len(paths) == 1 and is_database(paths[0]):
            self.show_form(paths[0])
        elif not paths:
            self.show_form()
        elif self._start(self.opening, partial(work.open_paths, paths)):
            self._last_paths = paths
        return True

    def import_scores(self, paths: list[Path], first: Path | None = None) -> None:
        """Ask how to read the score files. The dialog starts at the file `first`."""
        dialog = ImportDialog(self, paths, first)
        show_dialog(dialog, lambda: self._start(self.opening, partial(work.analysed, dialog.results)))

    def fuse(self) -> None:
        dialog = FusionDialog(self, self.bench)

        def start() -> None:
            arguments = dialog.chosen(), dialog.prior.value(), dialog.name.text().strip()
            self._start(self.opening, partial(work.fuse_systems, *arguments))

        show_dialog(dialog, start)

    def open_labelled(self, scores: Mapping[str, tuple[ArrayLike, ...]], source: str) -> None:
        """Open each system's impostor, genuine and any attack scores. `source` says where they come from."""
        self._start(self.opening, partial(work.open_labelled, scores, source))

    def show_form(self, database: Path | None = None) -> None:
        self._toolbar.hide()
        self._stack.setCurrentWidget(self.form)
        self.form.begin(database)

    def evaluate(self, plan: Plan) -> None:
        self._evaluate(partial(work.run, plan))

    def evaluate_samples(self) -> None:
        self._evaluate(work.run_samples)

    def _make_empty_state(self) -> EmptyState:
        text = "Run systems on a database, or open score files, to compare them on DET, EPC and other plots."
        empty = EmptyState("evaluate", "How well does it work?", f"{text} You can also drop them here.")
        self.samples_button = empty.add_button("Evaluate on the samples", self.evaluate_samples, primary=True)
        set_tip(self.samples_button, _SAMPLES_TIP)
        self.samples_button.setVisible(samples_installed())
        empty.add_button("Choose a database…", self.show_form, primary=not samples_installed(), icon="folder")
        self.open_menu = QMenu(self)
        self.open_menu.aboutToShow.connect(self._fill_open_menu)
        empty.add_button("Open scores or a run", lambda: None, icon="file").setMenu(self.open_menu)
        return empty

    def _make_toolbar(self) -> QWidget:
        self.systems_menu = QMenu(self)
        self.systems_menu.aboutToShow.connect(self._fill_systems_menu)
        self.exports = ExportMenu(self, self.results, self._preferences)
        self.exports.requested.connect(partial(self._start, self.saving))
        self.group = Segmented([name.title() for name in _GROUPS], list(_GROUPS.values()))
        self.group.changed.connect(lambda index: self.bench.choose(group=list(_GROUPS)[index]))
        self.caveat = ElidedLabel(role="caption")
        self.caveat.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        layout = row(
            button(
                "Evaluate…", self.show_form, icon="play", tip="Run systems on a database or on the samples."
            ),
            _menu_button("Open", "file", self.open_menu),
            _menu_button("Systems", "models", self.systems_menu),
            button("Fuse…", self.fuse, icon="add", tip="Fuse the scores of systems, or calibrate one."),
            (self.caveat, 1),
            self.group,
            _menu_button("Export", "export", self.exports),
        )
        return named(holder(layout), "Systems, warnings and export")

    def _fill_open_menu(self) -> None:
        self.open_menu.clear()
        self.open_menu.addAction("Score files or a saved run…", partial(self._choose_files, self.open_files))
        self.open_menu.addAction(
            "Score files, choosing their columns…", partial(self._choose_files, self.import_scores)
        )
        shipped = self.open_menu.addMenu("Our scores on harder faces")
        for name, words in SHIPPED_RUNS.items():
            add_entry(shipped, f"{name}: {words}", partial(self.open_files, [shipped_run(name)]))
        if runs := work.recent_runs():
            self.open_menu.addSeparator()
        for path in runs:
            add_entry(self.open_menu, path.stem, partial(self.open_files, [path]))

    def _fill_systems_menu(self) -> None:
        menu, bench = self.systems_menu, self.bench
        menu.clear()
        for analysis in bench.analyses:
            name = analysis.name
            add_switch(menu, shortened(name), name not in bench.hidden, partial(bench.set_shown, name))
        if bench.comparison is not None:
            focused = bench.comparison.focused
            name = shortened(focused.name)
            menu.addSeparator()
            add_entry(menu, f"Flip the sign of {name}", partial(self._flip, [focused]))
            add_entry(menu, f"Close {name}", partial(bench.remove, [focused.name]))
            menu.addAction("Close all", partial(bench.remove, [each.name for each in bench.analyses]))

    def _choose_files(self, chosen: Callable[[list[Path]], object]) -> None:
        kind = f"Scores and runs ({TABLE_PATTERNS} *.npy *.npz *{SUFFIX} scores-*)"
        ask_for_several(self, "Open scores or a run", kind, chosen)

    def _evaluate(self, evaluation: Callable[..., Any]) -> None:
        if self._start(self.evaluation, partial(evaluation, keep=self._preferences.keeps_paths())):
            self._last_evaluation = evaluation
            self._show_results()

    def _start(self, job: Job, function: Callable[..., Any]) -> bool:
        if job.running:
            self._notices.notify("That is under way already. Wait for it to end, or cancel it.", "warning")
            return False
        self.banner.clear()
        job.start(function)
        return True

    def _flip(self, analyses: Sequence[Analysis]) -> None:
        self._start(self.opening, partial(work.flip, analyses))

    def _add_results(self, analyses: Sequence[Analysis]) -> None:
        paths, self._last_paths = self._last_paths, []
        self.bench.add(analyses)
        if distance_like := [each for each in analyses if each.looks_like_distances]:
            names = ", ".join(shortened(each.name) for each in distance_like)
            text = f"In {names} the impostors score higher than the true claims, so these may be distances."
            self.banner.show_notice(text, "warning", ("Flip the sign", partial(self._flip, distance_like)))
        elif warnings := [n for each in analyses for n in each.notes if n.startswith("Warning")]:
            from_score_files = paths and any("Scores, dev" in each.result.record for each in analyses)
            action = ("Choose how to read…", partial(self.import_scores, paths)) if from_score_files else None
            more = f" Record has {len(set(warnings)) - 1} more." * (len(set(warnings)) > 1)
            self.banner.show_notice(warnings[0] + more, "warning", action)

    def _failed(self, error: Exception) -> None:
        paths, self._last_paths = self._last_paths, []
        if isinstance(error, ChoiceNeeded) and paths:
            self.import_scores(paths, error.path)
        else:
            self.banner.show_notice(explain(error), "error")

    def _offer_to_resume(self) -> None:
        resume = ("Resume", partial(self._evaluate, self._last_evaluation))
        self.banner.show_notice("The evaluation was cancelled. The work so far is kept.", "info", resume)

    def _show_results(self) -> None:
        comparison = self.bench.comparison
        self._stack.setCurrentWidget(self.results if comparison else self.empty)
        self._toolbar.setVisible(comparison is not None)
        if comparison is not None:
            self._show_notes()
            self.group.setVisible(any("eval" in each.groups for each in comparison.analyses))
            self.group.buttons[-1].setVisible(any(ALL_FOLDS in each.groups for each in comparison.analyses))
            with QSignalBlocker(self.group):
                self.group.set_index(list(_GROUPS).index(comparison.group))

    def _show_notes(self) -> None:
        comparison = self.bench.comparison
        notes = list(dict.fromkeys([*comparison.warnings, *comparison.notes])) if comparison else []
        self.caveat.setText(" ".join(notes))
        set_tip(self.caveat, "\n".join(notes))


def _menu_button(text: str, icon: str, menu: QMenu) -> QPushButton:
    widget = button(text, icon=icon)
    widget.setMenu(menu)
    return widget
