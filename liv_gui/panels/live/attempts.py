"""The log of claims, which the user labels true or false and opens on the Evaluate page."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QRectF,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QIcon, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView, QWidget

from engine.recognition.attempts import Attempt, AttemptLog, save_attempts
from engine.recognition.decision import Verdict, Verification
from engine.recognition.presentation import was_flat
from liv_gui.palette import system_colour
from liv_gui.state import Notices
from liv_gui.state.systems import system_title
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.basics import button, column, icon_button, named, plain_tip, row
from liv_gui.widgets.file_dialogs import ask_to_save
from liv_gui.widgets.thumbnails import paint_portrait
from liv_gui.widgets.verdict import WORDS, verdict_colour
from liv_gui.wording import percent
from liv_gui.workers.worker import Worker

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_HEADINGS = ("Claim", "Probability", "Verdict", "Truth")
_TRUTHS = {None: "?", True: "True", False: "False"}


def _truth(attempt: Attempt) -> str:
    return "Attack" if attempt.attack else _TRUTHS[attempt.genuine]


def _outcome(answer: Verification) -> tuple[str, Verdict]:
    flat = answer.verdict is Verdict.ACCEPT and was_flat(answer)
    return ("A picture", Verdict.UNDECIDED) if flat else (WORDS[answer.verdict], answer.verdict)


class AttemptTable(QAbstractTableModel):
    """The attempts, newest first. Each is one face making one claim, and is updated until it is labelled."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.log = AttemptLog()
        self._places: dict[Hashable, int] = {}
        """The index in the log of each attempt, by (system, face, claimed name)."""
        self._newest: dict[str, int] = {}
        self._portraits: list[QIcon] = []
        self._scripted: set[int] = set()
        """The indices of the demonstration's attempts, which arrive already labelled."""

    def follow(
        self,
        system: str,
        face: Hashable,
        verification: Verification,
        genuine: bool | None,
        portrait: Callable[[], QImage],
    ) -> None:
        """Log a new attempt, or update the one with this system, face and name if it has no label."""
        attempts = self.log.attempts
        place = self._places.setdefault((system, face, verification.name), len(attempts))
        self._newest[system] = place
        if place == len(attempts):
            self.beginInsertRows(_ROOT, 0, 0)
            self.log.record(verification, system_title(system))
            self.log.label(place, genuine)
            self._portraits.append(_marked_portrait(portrait(), system))
            self._scripted |= set() if genuine is None else {place}
            self.endInsertRows()
        elif attempts[place].genuine is None:
            attempts[place] = replace(attempts[place], verification=verification)
            self._row_changed(place)

    def newest(self, systems: list[str]) -> list[int]:
        return [place for system, place in self._newest.items() if system in systems]

    def place_of(self, table_row: int) -> int:
        return len(self.log.attempts) - 1 - table_row

    def label(self, places: list[int], genuine: bool, attack: bool = False) -> None:
        """Label the attempts at these indices. If they all have this label already, remove it."""
        chosen = [self.log.attempts[place] for place in places]
        already_labelled = all((each.genuine, each.attack) == (genuine, attack) for each in chosen)
        for place in places:
            self.log.label(place, None if already_labelled else genuine, attack and not already_labelled)
            self._row_changed(place)

    def clear(self) -> None:
        self._keep_only([])

    def forget_scripted(self, start: int) -> None:
        """Remove the demonstration's attempts from index `start` on."""
        self._keep_only(
            [place for place in range(self.rowCount()) if place < start or place not in self._scripted]
        )

    def _keep_only(self, places: list[int]) -> None:
        moved = {old: new for new, old in enumerate(places)}
        self.beginResetModel()
        self.log.attempts[:] = [self.log.attempts[place] for place in places]
        self._portraits = [self._portraits[place] for place in places]
        self._scripted = {moved[place] for place in self._scripted if place in moved}
        self._places = {key: moved[place] for key, place in self._places.items() if place in moved}
        self._newest = {key: moved[place] for key, place in self._newest.items() if place in moved}
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.log.attempts)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(_HEADINGS)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        is_heading = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return _HEADINGS[section] if is_heading else None

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        attempt = self.log.attempts[self.place_of(index.row())]
        answer = attempt.verification
        if role == Qt.ItemDataRole.DisplayRole:
            claim = f"{answer.name}\n{attempt.time:%H:%M:%S}"
            cells = claim, percent(answer.probability), _outcome(answer)[0], _truth(attempt)
            return cells[index.column()]
        if role == Qt.ItemDataRole.ForegroundRole and index.column() == 2:
            return QColor(verdict_colour(_outcome(answer)[1]))
        if role == Qt.ItemDataRole.DecorationRole and index.column() == 0:
            return self._portraits[self.place_of(index.row())]
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(
                f"{answer.name}, {attempt.time:%X}, {attempt.system}\nLog-likelihood ratio {answer.llr:.2f}"
            )
        return None

    def _row_changed(self, place: int) -> None:
        table_row = self.place_of(place)
        self.dataChanged.emit(self.index(table_row, 1), self.index(table_row, len(_HEADINGS) - 1))


def _marked_portrait(image: QImage, system: str) -> QIcon:
    """The portrait as an icon, with a stripe in the system's colour."""
    picture = QPixmap(84, 72)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.fillRect(0, 0, 8, 72, QColor(system_colour(system)))
        paint_portrait(painter, QRectF(12, 0, 72, 72), image)
    return QIcon(picture)


class AttemptsPanel(QWidget):
    evaluation_wanted = Signal(object)
    """Carries the (impostor, genuine, attack) scores, by system."""

    def __init__(self, notices: Notices) -> None:
        super().__init__()
        self._notices = notices
        self.systems: list[str] = []
        """The systems that are scoring now. Their newest attempts are labelled when no row is selected."""
        self.model = AttemptTable(self)
        self.table = self._build_table()
        which = "the selected attempts, or the newest one,"
        self.true_button = button("True", lambda: self.label(True), tip=f"Label {which} a true claim (T)")
        self.false_button = button("False", lambda: self.label(False), tip=f"Label {which} a false claim (F)")
        tip = f"Label {which} an attack, such as a photograph of the person (K)"
        self.attack_button = button("Attack", lambda: self.label(False, attack=True), tip=tip)
        self.evaluate_button = icon_button(
            "evaluate", "Plot the labelled attempts on the Evaluate page", self._evaluate
        )
        self.save_button = icon_button(
            "save", "Save the labelled attempts as a score file", self._ask_to_save
        )
        self.clear_button = icon_button("delete", "Clear the log", self.model.clear)
        uses = self.evaluate_button, self.save_button, self.clear_button
        labels = self.true_button, self.false_button, self.attack_button
        self.setLayout(column(self.table, row(*labels, None, *uses, gap=2), gap=6))
        self._saver = Worker(self, notices.report)
        self._size_columns()
        theme.signals.changed.connect(self._size_columns)

    def label(self, genuine: bool, attack: bool = False) -> str:
        """Label the selected attempts, or else the newest. Returns a short message to show."""
        selected = [self.model.place_of(index.row()) for index in self.table.selectionModel().selectedRows()]
        if not (places := selected or self.model.newest(self.systems)):
            return "There is no attempt to label yet"
        self.model.label(places, genuine, attack)
        self.table.clearSelection()
        attempts = self.model.log.attempts
        last = attempts[places[0]]
        if last.attack:
            return f"An attack · {len(self.model.log.attack_scores(last.system))} so far"
        truths = [each.genuine for each in attempts if each.system == last.system and not each.attack]
        done = "Label taken off" if last.genuine is None else f"{_TRUTHS[last.genuine]} claim"
        return f"{done} · {truths.count(True)} true and {truths.count(False)} false so far"

    def save(self, path: Path) -> None:
        def announce(paths: list[Path]) -> None:
            self._notices.notify(f"Saved {', '.join(each.name for each in paths)} in {path.parent}.")

        self._saver.submit(save_attempts, path, list(self.model.log.attempts), done=announce)

    def _ask_to_save(self) -> None:
        if any(each.genuine is not None for each in self.model.log.attempts):
            ask_to_save(self, "Save the attempts", "Score files (*.csv)", Path("attempts.csv"), self.save)
        else:
            self._notices.notify("Only labelled attempts are saved. Label some True or False.", "warning")

    def _evaluate(self) -> None:
        log = self.model.log
        complete = {
            system: (*scores, log.attack_scores(system))
            for system, scores in log.labelled_scores().items()
            if all(len(each) for each in scores)
        }
        if complete:
            self.evaluation_wanted.emit(complete)
        else:
            self._notices.notify(
                "A DET needs both kinds of claim. Label at least one attempt True and one False.", "warning"
            )

    def _build_table(self) -> QTableView:
        table = named(QTableView(showGrid=False, wordWrap=False), "Attempts")
        table.setModel(self.model)
        zoom.sized(table.setIconSize, 40, 34)
        table.setTabKeyNavigation(False)
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        table.verticalHeader().hide()
        zoom.sized(table.verticalHeader().setDefaultSectionSize, 40)
        header = table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        return table

    def _size_columns(self) -> None:
        for section, width in enumerate((76, 80, 58), 1):
            self.table.horizontalHeader().resizeSection(section, zoom.px(width))
