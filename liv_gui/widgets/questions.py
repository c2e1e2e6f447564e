"""Asking before something is lost, without a nested event loop."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from liv_gui.widgets.basics import plain_caption

Answer = tuple[str, Callable[[], object]]
_CANCEL: Answer = ("Cancel", lambda: None)


def ask_before_losing(parent: QWidget, loss: str, go_on: Answer, keep: Answer = _CANCEL) -> None:
    """Ask whether to `go_on` despite `loss`. If `loss` is empty, just go on. Enter and Esc choose `keep`."""
    if loss:
        ask(parent, loss, go_on, otherwise=keep)
    else:
        go_on[1]()


def ask(parent: QWidget, question: str, *answers: Answer, otherwise: Answer = _CANCEL) -> None:
    """Enter and Esc both choose `otherwise`."""
    box = QMessageBox(QMessageBox.Icon.Warning, "LIV Studio", question, parent=parent.window())
    box.setTextFormat(Qt.TextFormat.PlainText)
    roles = QMessageBox.ButtonRole
    acts = {box.addButton(plain_caption(text), roles.DestructiveRole): act for text, act in answers}
    safe = box.addButton(plain_caption(otherwise[0]), roles.RejectRole)
    box.setDefaultButton(safe)
    box.setEscapeButton(safe)
    box.finished.connect(lambda: acts.get(box.clickedButton(), otherwise[1])())  # type: ignore[call-overload]
    box.finished.connect(box.deleteLater)
    box.open()
