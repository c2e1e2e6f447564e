"""The hardest trials of one system, as pairs of faces with their landmarks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from engine.evaluation.results.analysis import HARDEST, Analysis
from engine.evaluation.results.comparison import Comparison
from engine.files.scores.score_set import CLAIMED, PRESENTED, PROBE_KEY
from engine.vision.face import Box, Face, FaceImage
from liv_gui.panels.evaluate.workbench import Workbench, WorkbenchView
from liv_gui.panels.sample_people import as_called
from liv_gui.state import explain
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.basics import Segmented, column, holder, label, named, row, set_tip
from liv_gui.widgets.control_state import keyed
from liv_gui.widgets.frame_view import to_qimage
from liv_gui.widgets.overlay import Layers, Placement, paint_faces
from liv_gui.workers.worker import Worker

_COLUMNS = 5, 4, 3
_TEXT_LINE = 18

Portrait = tuple[QImage, Face]


@dataclass(frozen=True)
class Trial:
    score: float
    genuine: bool
    names: str
    probe: str
    faces: tuple[Portrait | str, ...] = ("No picture",) * 2
    """The enrolled face and the probe. A missing face is replaced by a short message."""


class PairTile(QWidget):
    """The enrolled face and the probe of one trial, with the decision at the present threshold."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.trial: Trial | None = None
        self.verdict = ""
        self._wrong = False

    def show_trial(self, trial: Trial | None) -> None:
        self.trial = trial
        set_tip(self, f"{trial.names}\n{trial.probe}".strip() if trial else "")
        self.update()

    def show_against(self, threshold: float) -> None:
        if self.trial is not None:
            accepted = self.trial.score >= threshold
            self._wrong = accepted != self.trial.genuine
            self.verdict = (
                f"{'Wrongly' if self._wrong else 'Rightly'} {'accepted' if accepted else 'rejected'}"
            )
            self.setAccessibleName(f"{self.trial.names}: {self.verdict}")
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.trial is None:
            return
        colours, line = theme.colours(), zoom.px(_TEXT_LINE)
        side = max(min((self.width() - line) / 2, self.height() - 2 * line - 2), 0)
        with QPainter(self) as painter:
            painter.translate(0, max(self.height() - side - 2 * line - 2, 0) // 2)
            for place, portrait in enumerate(self.trial.faces):
                area = QRectF(self.width() / 2 - side - 1 + place * (side + 2), 0, side, side)
                _paint_portrait(painter, area, portrait)
            lines = (
                (f"{self.verdict}: {self.trial.score:.4g}", colours.reject if self._wrong else colours.text),
                (self.trial.names, colours.muted),
            )
            painter.setFont(theme.zoomed_font(13))
            for place, (text, colour) in enumerate(lines):
                painter.setPen(QColor(colour))
                shown = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, self.width())
                area = QRectF(0, side + 2 + place * line, self.width(), line)
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, shown)


def _paint_portrait(painter: QPainter, area: QRectF, portrait: Portrait | str) -> None:
    painter.save()
    painter.setClipRect(area)
    painter.fillRect(area, QColor(theme.colours().raised))
    if isinstance(portrait, str):
        painter.setPen(QColor(theme.colours().muted))
        painter.setFont(theme.zoomed_font(12))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, portrait)
    else:
        image, face = portrait
        scale = area.width() / (1.35 * max(face.box.width, face.box.height, 1))
        left = area.center().x() - scale * (face.box.x + face.box.width / 2)
        top = area.center().y() - scale * (face.box.y + 0.45 * face.box.height)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(left, top, scale * image.width(), scale * image.height()), image)
        paint_faces(painter, area, Placement(left, top, scale), [face], {}, Layers(box=False, points=False))
    painter.restore()


class ErrorsView(WorkbenchView):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.side = Segmented(
            ["False matches", "False non-matches"],
            ["The impostors with the highest scores.", "The true claims with the lowest scores."],
        )
        keyed(named(self.side, "Mistakes"), "mistakes", ("false_matches", "false_non_matches"))
        self.side.changed.connect(self._changed)
        self.caption = label(role="caption", wrap=True)
        self.tiles = [PairTile() for _ in range(HARDEST)]
        self._worker = Worker(self, lambda error: self.caption.setText(explain(error)))
        self._grid, self._columns = QGridLayout(), 0
        self._arrange(_COLUMNS[0])
        self.options = holder(row(self.side, (self.caption, 1)))
        self.setLayout(column(self.options, (self._grid, 1), gap=8))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Use the number of columns that makes the faces largest."""

        def side(columns: int) -> float:
            down = self.height() / math.ceil(HARDEST / columns) - zoom.px(3 * _TEXT_LINE)
            return min(self.width() / columns / 2, down)

        self._arrange(max(_COLUMNS, key=side))

    def _arrange(self, columns: int) -> None:
        if columns != self._columns:
            self._columns = columns
            for place, tile in enumerate(self.tiles):
                self._grid.removeWidget(tile)
                self._grid.addWidget(tile, *divmod(place, columns))

    def rebuild(self, comparison: Comparison) -> None:
        analysis = comparison.focused
        group = comparison.shown(analysis)
        places = (group.hardest_impostors, group.hardest_genuines)[self.side.index].tolist()
        pictures = (
            "Enrolled on the left, probe on the right."
            if analysis.result.pictures
            else "Score files hold no faces."
        )
        self.caption.setText(
            f"The hardest trials of {analysis.name} on {group.name}, the worst first. {pictures}"
        )
        trials = [_trial(analysis, group.name, place) for place in places]
        self._show(
            [replace(each, faces=("Loading…",) * 2) for each in trials]
            if analysis.result.pictures
            else trials
        )
        self._worker.discard()
        if analysis.result.pictures:
            self._worker.submit(_with_faces, analysis, group.name, places, done=self._show)

    def follow(self, comparison: Comparison) -> None:
        for tile in self.tiles:
            tile.show_against(comparison.threshold(comparison.focused))

    def _show(self, trials: Sequence[Trial]) -> None:
        for place, tile in enumerate(self.tiles):
            tile.show_trial(trials[place] if place < len(trials) else None)
        if self.bench.comparison is not None:
            self.follow(self.bench.comparison)


def _trial(analysis: Analysis, group: str, place: int) -> Trial:
    scores = analysis.groups[group].scores
    cells = {name: values[place] for name, values in scores.columns.items()}
    genuine, probe = bool(scores.genuine[place]), cells.get(PROBE_KEY, "")
    if not {CLAIMED, PRESENTED} <= cells.keys():
        names = f"Trial {place + 1}"
    else:
        claimed, presented = (as_called(cells[side], analysis.result.record) for side in (CLAIMED, PRESENTED))
        picture = probe if claimed == cells[CLAIMED] else ""  # a sample face's path repeats the person
        names = f"{claimed}, {picture}".strip(", ") if genuine else f"{presented} as {claimed}"
    return Trial(float(scores.scores[place]), genuine, names, probe)


def _with_faces(analysis: Analysis, group: str, places: Sequence[int]) -> list[Trial]:
    """The trials at `places`, with their faces. It reads pictures, so it runs on the worker thread."""
    return [
        replace(_trial(analysis, group, place), faces=tuple(map(_portrait, pair)))
        for place, pair in zip(places, analysis.result.faces(group, places), strict=True)
    ]


def _portrait(face: FaceImage | None) -> Portrait | str:
    if face is None:
        return "Not found"
    low, high = face.points.min(axis=0), face.points.max(axis=0)
    return to_qimage(face.image), Face(Box(*low.tolist(), *(high - low).tolist()), face.points, 1.0)
