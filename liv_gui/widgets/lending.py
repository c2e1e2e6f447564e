"""Taking a widget out of its place for a while, to show it elsewhere or not at all."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QSplitter, QWidget


class Loan(QWidget):
    """A hidden placeholder for a widget that has been moved to the layout `borrower`.

    The widget's owner can still hide and show it. `give_back` returns it to its place.
    """

    def __init__(self, lent: QWidget, borrower: QBoxLayout) -> None:
        super().__init__()
        self.lent, hidden = lent, _is_explicitly_hidden(lent)
        _replace(lent, self)
        self.hide()
        borrower.addWidget(lent)
        lent.setHidden(hidden)

    def give_back(self) -> None:
        hidden = _is_explicitly_hidden(self.lent)
        _replace(self, self.lent)
        self.lent.setHidden(hidden)
        self.setParent(None)


def _is_explicitly_hidden(widget: QWidget) -> bool:
    """Whether the widget was hidden on purpose. `isHidden` is also true before it is first shown."""
    return widget.isHidden() and widget.testAttribute(Qt.WidgetAttribute.WA_WState_ExplicitShowHide)


def _replace(old: QWidget, new: QWidget) -> None:
    parent = old.parentWidget()
    if isinstance(parent, QSplitter):
        parent.replaceWidget(parent.indexOf(old), new)
    elif parent is not None and (layout := parent.layout()) is not None:
        layout.replaceWidget(old, new)
