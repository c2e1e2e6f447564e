"""Answering the window's questions as a user does."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMessageBox


def question(window):
    return next((box for box in window.findChildren(QMessageBox) if box.isVisible()), None)


def answer(window, text):
    """Presses that button of the open question, and returns what was asked."""
    box = question(window)
    asked = box.text()
    next(button for button in box.buttons() if button.text() == text).click()
    return asked


def choose(window, text):
    """An entry of a menu."""
    next(each for each in window.findChildren(QAction) if each.text().replace("&", "") == text).trigger()


def judged(window):
    bench = window.page.bench
    return bench.finding(window.systems.current, bench.subject).answer


def tick_only(systems, name):
    for each, row in systems.rows.items():
        row.setCheckState(0, Qt.CheckState.Checked if each == name else Qt.CheckState.Unchecked)
