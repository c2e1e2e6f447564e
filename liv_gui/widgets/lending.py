"""Taking a widget out of its place for a while, to show it elsewhere or not at all."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QSplitter, QWidget


class Loan(QWidget):
    """It keeps the widget's place, unseen. The widget's owner can go on hiding and showing it."""

    def __init__(self, lent: QWidget, borrower: QBoxLayout) -> None:
        super().__init__()
        self.lent, hidden = lent, _is_put_away(lent)
        _replace(lent, self)
        self.hide()
        borrower.addWidget(lent)
        lent.setHidden(hidden)

    def give_back(self) -> None:
        hidden = _is_put_away(self.lent)
        _replace(self, self.lent)
        self.lent.setHidden(hidden)
        self.setParent(None)


def _is_put_away(widget: QWidget) -> bool:
    """A widget also counts as hidden while it waits to be shown for the first time."""
    return widget.isHidden() and widget.testAttribute(Qt.WidgetAttribute.WA_WState_ExplicitShowHide)


def _replace(old: QWidget, new: QWidget) -> None:
    parent = old.parentWidget()
    if isinstance(parent, QSplitter):
        parent.replaceWidget(parent.indexOf(old), new)
    elif parent is not None and (layout := parent.layout()) is not None:
        layout.replaceWidget(old, new)
