"""The menu that exports figures, tables, scores, the report and the run."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from engine.evaluation.results.saved_runs import SUFFIX
from liv_gui.panels.evaluate import work
from liv_gui.panels.evaluate.figure_dialog import FigureDialog
from liv_gui.panels.evaluate.results_view import ResultsView
from liv_gui.reports.styles import FigureStyle
from liv_gui.state import Preferences
from liv_gui.widgets.basics import show_dialog
from liv_gui.widgets.file_dialogs import ask_for_directory, ask_to_save

_FIGURE_FORMATS = {"PDF, as vectors": ".pdf", "SVG, as vectors": ".svg", "PNG, at 300 dpi": ".png"}
_TABLE_FORMATS = {"CSV": ".csv", "LaTeX": ".tex"}
_COMPACT_TABLE_FORMATS = {"LaTeX": ".tex", "CSV": ".csv"}
_FOLDER = "evaluation folder"


class ExportMenu(QMenu):
    requested = Signal(object)
    """Carries a function that takes `progress`, writes the export and returns its path."""

    def __init__(self, parent: QWidget, results: ResultsView, preferences: Preferences) -> None:
        super().__init__(parent)
        self._bench, self._preferences, self._results_view = results.bench, preferences, results
        self._page = parent
        self._styles: dict[str, FigureStyle] = {}
        self.addAction("Figure…", self.design_figure)
        self.addAction(
            "Compact table…", partial(self._save, "table", _COMPACT_TABLE_FORMATS, work.save_compact_table)
        )
        self.addAction("Tables as CSV or LaTeX…", partial(self._save_results, "results", _TABLE_FORMATS))
        self.addAction("Report as one HTML file…", partial(self._save_results, "report", {"HTML": ".html"}))
        self.addSeparator()
        self.addAction("Scores as Bob's CSV…", partial(self._save_scores, False))
        self.addAction("Scores in two columns…", partial(self._save_scores, True))
        self.addSeparator()
        self.addAction("Save the run…", self.save_run)

    def design_figure(self) -> None:
        if self._bench.comparison is not None:
            view = self._results_view
            dialog = FigureDialog(
                self._page, self._bench, view.plot_kind, view.breakdown_column, self._styles
            )
            show_dialog(dialog, lambda: self._save_figure(dialog))

    def save_run(self) -> None:
        self._save("run", {"Run": SUFFIX}, work.save_whole_run)

    def _save_figure(self, dialog: FigureDialog) -> None:
        save = partial(work.save_figure, drawing=dialog.drawing())
        dialog.apply()
        self._ask(
            dialog.kind.currentData(), _FIGURE_FORMATS, lambda path: self.requested.emit(partial(save, path))
        )

    def _save_results(self, name: str, formats: dict[str, str]) -> None:
        self._save(name, formats, work.save_results, self._bench.strokes, self._results_view.breakdown_column)

    def _save_scores(self, two_columns: bool) -> None:
        request = partial(self._request, work.save_scores, [two_columns])
        ask_for_directory(self._page, "Choose a folder for the scores", request)

    def _save(self, name: str, formats: dict[str, str], save: Callable[..., Path], *arguments: Any) -> None:
        self._ask(name, formats, partial(self._request, save, arguments))

    def _ask(self, name: str, formats: dict[str, str], save: Callable[[Path], object]) -> None:
        suffixes = list(formats.values())

        def chosen(path: Path) -> None:
            if self._preferences.keeps_paths():
                self._preferences.set(_FOLDER, str(path.parent))
            has_suffix = path.suffix.lower() in suffixes
            save(path if has_suffix else path.with_name(path.name + suffixes[0]))

        if self._bench.comparison is not None:
            kinds = ";;".join(f"{title} (*{suffix})" for title, suffix in formats.items())
            suggestion = Path(self._preferences.get(_FOLDER, "")) / f"{name}{suffixes[0]}"
            ask_to_save(self._page, "Export", kinds, suggestion, chosen)

    def _request(self, save: Callable[..., Path], arguments: Sequence[Any], path: Path) -> None:
        if self._bench.comparison is not None:
            self.requested.emit(partial(save, path, self._bench.comparison, *arguments))
