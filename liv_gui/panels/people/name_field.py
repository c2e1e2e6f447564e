"""The field for the name under which samples are about to be stored."""

from collections.abc import Container

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.errors import InputError
from engine.gallery.values import LONGEST_NAME, checked_name, name_key
from liv_gui.widgets.basics import column, label, named
from liv_gui.widgets.notices import Banner


class NameField(QWidget):
    """Asks for a new person's name, or shows whose samples these will be."""

    submitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.taken: Container[str] = ()
        """The `name_key` of everybody enrolled."""
        self._caption = label(role="caption", wrap=True)
        self.edit = named(QLineEdit(), "Name")
        self.edit.setPlaceholderText("Name")
        self.edit.setMaxLength(LONGEST_NAME)
        self.problem = Banner()
        self.edit.textEdited.connect(self.problem.clear)
        self.edit.returnPressed.connect(self.submitted)
        self.setLayout(column(self._caption, self.edit, self.problem, gap=6))

    @property
    def text(self) -> str:
        return self.edit.text().strip()

    @property
    def adding(self) -> bool:
        """Whether the samples are for somebody who is enrolled already."""
        return self.edit.isReadOnly()

    def begin(self, person: str | None, suggestion: str = "") -> None:
        self._caption.setText(
            "Who is this? Enrol people only with their consent." if person is None else "More samples of"
        )
        self.edit.setReadOnly(person is not None)
        self.edit.setText(person or suggestion)
        self.problem.clear()
        if person is None:
            self.edit.selectAll()
            self.edit.setFocus()

    def check(self) -> bool:
        """Whether the name is valid and, for a new person, unused. If not, the field shows why."""
        try:
            name = checked_name(self.text)
            if not self.adding and name_key(name) in self.taken:
                raise InputError(f"{name} is already enrolled. Choose another name.")
        except InputError as error:
            self.problem.show_notice(str(error), "warning")
            self.edit.setFocus()
            return False
        return True
