"""The dialog that styles a figure for a paper. Its preview is drawn by the same code as the export."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QDialog, QDoubleSpinBox, QFormLayout, QLineEdit, QWidget

from engine.errors import InputError
from engine.evaluation.results.comparison import Comparison
from liv_gui.panels.evaluate.forms import chooser, form, select
from liv_gui.panels.evaluate.plot_views import fill_chooser
from liv_gui.panels.evaluate.stroke_editor import StrokeEditor
from liv_gui.panels.evaluate.workbench import Workbench
from liv_gui.reports.chart import shortened
from liv_gui.reports.plots import KINDS, strokes_of
from liv_gui.reports.styles import INCHES, LEGENDS, POINTS, SIZES, FigureStyle, Strokes, font_for
from liv_gui.state import explain
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import (
    PaintedWidget,
    button,
    column,
    fill,
    holder,
    label,
    named,
    page_layout,
    row,
    switch,
)
from liv_gui.workers.worker import Worker

if TYPE_CHECKING:
    from liv_gui.reports.figures import Drawing

_TYPING_MILLISECONDS = 200
_PREVIEW_PIXELS = 1400
_AUTOMATIC, _CUSTOM = "automatic", "custom"


class _Preview(PaintedWidget):
    """The preview, scaled to fit the widget."""

    def __init__(self) -> None:
        super().__init__("Preview of the figure", 320, 240)
        self.image = QImage()

    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(0, 0, 0, 0)
        area.setSize(self.image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
        area.moveCenter(QRectF(self.rect()).center())
        pixels = (area.size() * self.devicePixelRatioF()).toSize()
        with QPainter(self) as painter:
            if not self.image.isNull():
                painter.drawImage(
                    area, self.image.scaled(pixels, mode=Qt.TransformationMode.SmoothTransformation)
                )


class FigureDialog(QDialog):
    """Edits a figure's style, and the name, colour and line of each curve.

    `styles` holds the last style used for each kind of plot, and under "" the last of any kind. `apply`
    updates it, and passes the names, colours and lines back to the page.
    """

    def __init__(
        self, parent: QWidget, bench: Workbench, kind: str, by: str, styles: dict[str, FigureStyle]
    ) -> None:
        super().__init__(parent)
        assert bench.comparison is not None
        self.setWindowTitle("Figure")
        self._bench, self._styles, self._comparison = bench, styles, bench.comparison
        self._shown, self._shown_by = self._comparison, ""
        """The comparison that is plotted, and the column that splits it into curves ("" for none)."""
        self.sheet, self.problem, self.curves = _Preview(), label(role="muted", wrap=True), StrokeEditor()
        self._preview_worker, self._breakdown_worker = (
            Worker(self, self._show_error),
            Worker(self, self._show_error),
        )
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._draw)
        self.save_button = button("Save…", self.accept, icon="save", primary=True)
        self.save_button.setDefault(True)
        self._form = self._make_fields()
        controls = holder(column(self._form, (self.curves, 1)))
        zoom.sized(controls.setFixedWidth, 470)
        buttons = row((self.problem, 1), button("Cancel", self.reject), self.save_button)
        fill(page_layout(self), (row(controls, (self.sheet, 1), gap=18), 1), buttons)
        self.resize(zoom.px(1120), zoom.px(620))
        select(self.kind, kind)
        select(self.by, by)
        self._connect()
        self._show_kind()

    def drawing(self) -> Callable[[], "Drawing"]:
        """A function that makes the `Drawing`, for a worker to call, since matplotlib is slow to load."""
        comparison = self._shown
        if self.kind.currentData() == "epc":
            pair = {"focus": self.first.currentData(), "rival": self.second.currentData()}
            comparison = replace(comparison, weighted=self.weighted.isChecked(), **pair)
        names, strokes = self.curves.names(), self.curves.strokes()
        renamed = {names[name]: stroke for name, stroke in strokes.items()}
        return partial(_drawing, self.kind.currentData(), comparison.renamed(names), renamed, self._style())

    def apply(self) -> None:
        """Keep the choices, so that the screen and the next figure look like this one."""
        self._styles[self.kind.currentData()] = self._styles[""] = self._style()
        if self.kind.currentData() == "epc":
            pair = {"focus": self.first.currentData(), "rival": self.second.currentData()}
            self._bench.choose(weighted=self.weighted.isChecked(), **pair)
        if self._shown is self._comparison:
            self._bench.restyle(self.curves.names(), self.curves.strokes())

    def _make_fields(self) -> QFormLayout:
        all_systems, last = self._comparison, self._styles.get("", FigureStyle())
        self.kind = chooser({kind.title: key for key, kind in KINDS.items()})
        columns = {f"by {shortened(name, 22)}": name for name in all_systems.grouping_columns()}
        self.by = named(chooser({"of each system": "", **columns}), "A curve for each value of")
        self.title = QLineEdit(placeholderText="None")
        sizes = [_AUTOMATIC, *SIZES, _CUSTOM]
        self.size_name = chooser({name.replace("-", " ").capitalize(): name for name in sizes})
        self.inches = [
            named(QDoubleSpinBox(minimum=INCHES[0], maximum=INCHES[1], singleStep=0.1, suffix=" in"), side)
            for side in ("Width", "Height")
        ]
        self.points = QDoubleSpinBox(decimals=1, minimum=POINTS[0], maximum=POINTS[1], suffix=" pt")
        self.ends = [
            named(QLineEdit(placeholderText="auto"), f"{a} to") for a in ("Across",) * 2 + ("Up",) * 2
        ]
        self.legend = named(chooser({f"Legend: {name}": name for name in LEGENDS}), "Legend")
        self.marks = switch("Thresholds", checked=last.marks, tip="Draw the thresholds and operating points.")
        self.bands = switch("95% bands", checked=last.bands)
        self.warnings = switch("Warnings", checked=last.warnings, tip="Print them under the plot.")
        self.grey = switch("Greyscale", checked=last.grey, tip="Black and grey, told apart by their lines.")
        self.first, self.second = (
            chooser({}, "The two whose difference is tested."),
            named(chooser({}), "Against"),
        )
        fill_chooser(self.first, [each.name for each in all_systems.analyses], all_systems.focused.name)
        self._offer_rivals()
        self.weighted = switch("Weighted error", checked=all_systems.weighted)
        last_size = next((name for name, inches in SIZES.items() if inches == last.inches), _CUSTOM)
        select(self.size_name, last_size if last.inches else _AUTOMATIC)
        self._show_inches(last.inches)
        self.points.setValue(last.font_points)
        return form(
            ("Plot", self.kind, self.by, self.weighted, None),
            ("Test", self.first, label("against", "muted"), self.second, None),
            ("Title", self.title),
            ("Size", self.size_name, *self.inches, None),
            ("Font", self.points, self.legend, self.grey, None),
            ("Across", self.ends[0], label("to", "muted"), self.ends[1]),
            ("Up", self.ends[2], label("to", "muted"), self.ends[3]),
            ("Show", self.marks, self.bands, self.warnings, None),
        )

    def _connect(self) -> None:
        self.kind.currentIndexChanged.connect(self._show_kind)
        self.by.currentIndexChanged.connect(self._divide)
        self.first.currentIndexChanged.connect(self._offer_rivals)
        self.size_name.currentIndexChanged.connect(self._resize)
        for changed in (
            *(edit.textChanged for edit in (self.title, *self.ends)),
            *(box.valueChanged for box in (*self.inches, self.points)),
            *(box.currentIndexChanged for box in (self.size_name, self.legend, self.first, self.second)),
            *(tick.toggled for tick in (self.marks, self.bands, self.warnings, self.grey, self.weighted)),
            self.curves.changed,
        ):
            changed.connect(self._redraw)

    def _show_kind(self) -> None:
        """Show the title, ranges and legend that were last used for the chosen kind of plot."""
        kind = self.kind.currentData()
        style = self._styles.get(kind, FigureStyle())
        self.title.setText(style.title)
        for edit, end in zip(self.ends, (*style.x_range, *style.y_range), strict=True):
            edit.setText("" if end is None else f"{end:g}")
        select(self.legend, style.legend)
        self.by.setVisible(KINDS[kind].divisible and self.by.count() > 1)
        self.weighted.setVisible(kind == "epc")
        self._form.setRowVisible(1, kind == "epc" and len(self._comparison.analyses) > 1)
        self._divide()

    def _column(self) -> str:
        return self.by.currentData() if KINDS[self.kind.currentData()].divisible else ""

    def _divide(self) -> None:
        self._breakdown_worker.discard()
        if by := self._column():
            self._discard_preview()
            self._breakdown_worker.submit(self._comparison.divided, by, done=self._list_curves)
        else:
            self._list_curves(self._comparison)

    def _list_curves(self, shown: Comparison) -> None:
        self._shown, self._shown_by = shown, self._column()
        system_strokes = {each.name: self._bench.strokes[each.name] for each in self._comparison.analyses}
        self.curves.show_strokes(
            system_strokes if shown is self._comparison else strokes_of(shown, system_strokes)
        )
        self._redraw()

    def _offer_rivals(self) -> None:
        others = [each.name for each in self._comparison.analyses if each.name != self.first.currentData()]
        fill_chooser(self.second, others, self.second.currentData() or self._comparison.rival)

    def _resize(self) -> None:
        name = self.size_name.currentData()
        self._show_inches(SIZES.get(name) if name != _CUSTOM else self._inches())
        if name != _CUSTOM:
            self.points.setValue(font_for(SIZES.get(name)))

    def _show_inches(self, inches: tuple[float, float] | None) -> None:
        for box, side in zip(self.inches, inches or SIZES["page"], strict=True):
            box.setValue(side)
            box.setEnabled(self.size_name.currentData() == _CUSTOM)

    def _inches(self) -> tuple[float, float]:
        return self.inches[0].value(), self.inches[1].value()

    def _style(self) -> FigureStyle:
        left, right, bottom, top = (_number(edit.text()) for edit in self.ends)
        return FigureStyle(
            title=self.title.text(),
            inches=None if self.size_name.currentData() == _AUTOMATIC else self._inches(),
            font_points=self.points.value(),
            x_range=(left, right),
            y_range=(bottom, top),
            legend=self.legend.currentData(),
            marks=self.marks.isChecked(),
            bands=self.bands.isChecked(),
            grey=self.grey.isChecked(),
            warnings=self.warnings.isChecked(),
        )

    def _discard_preview(self) -> None:
        self._typing.stop()
        self._preview_worker.discard()
        self.save_button.setEnabled(False)

    def _redraw(self) -> None:
        self._discard_preview()
        self._typing.start()

    def _draw(self) -> None:
        if self._column() != self._shown_by:  # the split by this column is not ready, or has failed
            self._divide()
            return
        try:
            self._preview_worker.submit(_preview, self.drawing(), done=self._show_preview)
        except InputError as error:
            self._show_error(error)

    def _show_preview(self, image: QImage, problem: str = "") -> None:
        self.sheet.image = image
        self.sheet.update()
        self.problem.setText(problem)
        self.save_button.setEnabled(not problem)

    def _show_error(self, error: Exception) -> None:
        self._show_preview(QImage(), explain(error))


def _number(text: str) -> float | None:
    try:
        return float(text.replace(",", ".").replace("−", "-").strip(" %")) if text.strip() else None
    except ValueError:
        raise InputError(
            f"{text!r} is not a number. Give the axis limit in the units of its ticks."
        ) from None


def _drawing(kind: str, comparison: Comparison, strokes: Strokes, style: FigureStyle) -> "Drawing":
    from liv_gui.reports.figures import Drawing

    return Drawing(kind, comparison, strokes, style)


def _preview(make: Callable[[], "Drawing"]) -> QImage:
    drawing = make()
    return QImage.fromData(
        drawing.render("png", _PREVIEW_PIXELS / max(drawing.style.inches or SIZES["page"]))
    )
