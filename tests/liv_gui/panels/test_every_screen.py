"""What holds on every screen: it fits a projector, works by keyboard, is named, and shows names as text."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QTextDocument
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QScrollBar,
    QTabBar,
    QTextEdit,
    QWidget,
)

from tests.liv_gui.panels.screens import MARKUP, screens

_WHOLES = (QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QTabBar, QTextEdit, QPlainTextEdit)
_MOST_TAB_STOPS = 100


def controls(screen):
    """Without the parts, such as a spin box's text field, that Qt makes them of."""
    return [
        widget
        for widget in screen.findChildren(QWidget)
        if isinstance(widget, (QAbstractButton, QAbstractSlider, *_WHOLES))
        and not isinstance(widget, QScrollBar | QHeaderView)
        and not isinstance(widget.parent(), _WHOLES)
        and widget.window() is screen
        and widget.isVisible()
    ]


def name_of(control):
    return control.accessibleName() or QAccessible.queryAccessibleInterface(control).text(
        QAccessible.Text.Name
    )


def tab_stops(screen, qtbot):
    """Presses Tab until the focus comes round again."""
    screen.activateWindow()
    qtbot.waitUntil(screen.isActiveWindow)
    stops = []
    for _ in range(_MOST_TAB_STOPS):
        qtbot.keyClick(QApplication.focusWidget() or screen, Qt.Key.Key_Tab)
        if QApplication.focusWidget() in stops:
            break
        stops.append(QApplication.focusWidget())
    return stops


def is_reached(control, stops):
    """Tab stops at one of a set of exclusive buttons, and the arrow keys go on from there."""
    if isinstance(control, QAbstractButton) and (control.group() or control.autoExclusive()):
        return any(stop.parent() is control.parent() for stop in stops)
    return control in stops


def mangles_the_name(text):
    document = QTextDocument()
    document.setHtml(text)
    return "Zoë" in text and MARKUP not in document.toPlainText()


def faults_of(screen, qtbot):
    size = screen.minimumSizeHint().expandedTo(screen.size())
    if size.width() > 1280 or size.height() > 720:
        yield f"it needs {size.width()} x {size.height()} pixels"
    stops = tab_stops(screen, qtbot)
    for control in {*controls(screen), *stops}:
        what = f"{type(control).__name__} '{name_of(control)}' in {type(control.parent()).__name__}"
        if not name_of(control):
            yield f"{what} has no name"
        if control.isEnabled() and not is_reached(control, stops):
            yield f"{what} is not reached by Tab"
    for widget in screen.findChildren(QWidget):
        rich = isinstance(widget, QLabel) and widget.textFormat() != Qt.TextFormat.PlainText
        if mangles_the_name(widget.toolTip()) or (rich and mangles_the_name(widget.text())):
            yield f"{type(widget).__name__} reads a name as markup"


def test_every_screen_fits_a_projector_works_by_keyboard_and_keeps_names_as_text(
    window, qtbot, until, att_faces, att_face, tmp_path
):
    faults = {}
    for title, screen in screens(window, until, att_faces, att_face, tmp_path):
        for fault in faults_of(screen, qtbot):
            faults.setdefault(fault, title)
    assert not faults, "\n".join(f"{title}: {fault}" for fault, title in faults.items())


def test_the_arrow_keys_go_through_a_row_of_choices(window, qtbot):
    modes = window.show_page("live").modes
    assert modes.buttons[0] in tab_stops(window, qtbot)
    modes.buttons[0].setFocus()
    for index in (1, 2):
        qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Right)
        assert modes.index == index
