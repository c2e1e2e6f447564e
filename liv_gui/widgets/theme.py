"""The light and the dark look of the whole application."""

import functools
import re
from collections.abc import Callable
from dataclasses import asdict
from string import Template

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from engine.files.locations import resources_folder
from liv_gui.palette import DARK, LIGHT, Colours
from liv_gui.widgets import zoom

TEXT_PIXELS = 15


class _Signals(QObject):
    changed = Signal()


signals = _Signals()
_applied: Colours | None = None


def colours() -> Colours:
    return _applied or DARK


def is_dark() -> bool:
    return colours() is DARK


@functools.lru_cache(maxsize=256)
def mix(colour: str, background: str, share: float) -> str:
    """Blend `colour` over `background`, with opacity `share`."""
    front, back = QColor(colour), QColor(background)
    channels = (front.red(), back.red()), (front.green(), back.green()), (front.blue(), back.blue())
    return QColor(*(round(share * a + (1 - share) * b) for a, b in channels)).name()


def font(pixels: float = TEXT_PIXELS, *, bold: bool = False) -> QFont:
    """The program's typeface, with digits of one width so that changing figures stand still."""
    return QFont(_font(max(round(pixels), 1), bold))


def zoomed_font(pixels: float = TEXT_PIXELS, *, bold: bool = False) -> QFont:
    """`font`, scaled by the zoom, for text outside a `zoom.Drawn`. Set it again when the theme changes."""
    return font(pixels * zoom.factor(), bold=bold)


@functools.cache
def _font(pixels: int, bold: bool) -> QFont:
    chosen = QFont(_font_family())
    chosen.setPixelSize(pixels)
    chosen.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    chosen.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    chosen.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    chosen.setFeature(QFont.Tag("tnum"), 1)
    return chosen


def apply(dark: bool) -> None:
    global _applied
    application = QApplication.instance()
    wanted = DARK if dark else LIGHT
    if wanted is _applied or not isinstance(application, QApplication):
        return
    if _applied is None:
        application.setStyle("Fusion")
    _applied = wanted
    _restyle(application)


def set_zoom(factor: float) -> None:
    """Scale all text, and the controls that hold it."""
    application = QApplication.instance()
    if factor != zoom.factor() and isinstance(application, QApplication):
        zoom.resize_all(factor)
        _restyle(application)


def follow(widget: QWidget, restyle: Callable[[], object]) -> None:
    """Call `restyle` after each change of theme or zoom. A hidden widget waits until it is shown."""
    _Follower(widget, restyle)


def apply_style_sheet(widget: QWidget) -> None:
    """Give a widget the current style sheet. Qt then restyles all its descendants, even hidden ones."""
    if widget.styleSheet() != (sheet := _style_sheet(colours(), zoom.factor())):
        widget.setStyleSheet(sheet)


def apply_style_sheet_around(whole: QWidget, spared: QWidget) -> None:
    """Apply the style sheet to every part of `whole` that neither contains `spared` nor lies within it."""
    for part in whole.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
        if not part.isAncestorOf(spared):
            apply_style_sheet(part)
        elif part is not spared:
            apply_style_sheet_around(part, spared)


class _Follower(QObject):
    def __init__(self, widget: QWidget, restyle: Callable[[], object]) -> None:
        super().__init__(widget)
        self._widget, self._restyle = widget, restyle
        signals.changed.connect(self._changed)

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            self._widget.removeEventFilter(self)
            self._restyle()
        return False

    def _changed(self) -> None:
        if self._widget.isVisible():
            self._restyle()
        else:
            self._widget.installEventFilter(self)


def _restyle(application: QApplication) -> None:
    text = zoomed_font()
    text.clearFeatures()
    application.setFont(text)
    application.setPalette(_qt_palette(_values(colours())))
    signals.changed.emit()


@functools.lru_cache(maxsize=1)
def _style_sheet(wanted: Colours, factor: float) -> str:
    sheet = (resources_folder() / "style.qss").read_text(encoding="utf-8")
    sheet = re.sub(r"([1-9]\d*)px", lambda length: f"{max(int(int(length[1]) * factor), 1)}px", sheet)
    return Template(sheet).substitute(_values(wanted))


def _values(wanted: Colours) -> dict[str, str]:
    dark = wanted is DARK
    return asdict(wanted) | {
        "tint": mix(wanted.accent, wanted.surface, 0.2 if dark else 0.14),
        "faint": mix(wanted.muted, wanted.surface, 0.6),
        "theme": "dark" if dark else "light",
        "icons": (resources_folder() / "icons").as_posix(),
    }


@functools.cache
def _font_family() -> str:
    """The shipped typeface, which makes the layout the same on every machine."""
    for path in sorted((resources_folder() / "fonts").glob("*.otf")):
        QFontDatabase.addApplicationFont(str(path))
    return "Inter"


def _qt_palette(values: dict[str, str]) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(values["raised"]), QColor(values["window"]))
    text_roles = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    roles = {
        "text": text_roles,
        "surface": (role.Base, role.ToolTipBase),
        "window": (role.AlternateBase,),
        "accent": (role.Highlight, role.Link, role.Accent),
        "on_accent": (role.HighlightedText,),
        "faint": (role.PlaceholderText,),
    }
    for name, members in roles.items():
        for member in members:
            palette.setColor(member, QColor(values[name]))
    for member in text_roles:
        palette.setColor(QPalette.ColorGroup.Disabled, member, QColor(values["faint"]))
    return palette
