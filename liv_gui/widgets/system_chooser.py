"""A combo box for choosing one system from the drop-down list of systems."""

from collections.abc import Callable
from functools import cached_property

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox

from engine.systems.contract import Scorer
from liv_gui.state import Systems
from liv_gui.state.systems import system_title
from liv_gui.widgets.basics import set_tip
from liv_gui.widgets.control_state import Control
from liv_gui.widgets.system_list import SystemList, SystemMenu, system_dot


class SystemChooser(QComboBox):
    """Starts at the current system, and fills up once the systems have been listed on a worker."""

    chosen = Signal(str)
    """The user has chosen another system. `set_name` does not emit it."""

    def __init__(self, systems: Systems, accepts: Callable[[type[Scorer]], bool] = lambda _: True) -> None:
        super().__init__(minimumContentsLength=10)
        self._systems, self._accepts = systems, accepts
        self.name = systems.current
        self.setAccessibleName("System")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._fill()
        self.currentIndexChanged.connect(self._choose)
        systems.listed.connect(self._fill)
        systems.list_once()

    @cached_property
    def menu(self) -> SystemMenu:
        menu = SystemMenu(self, SystemList(self._systems, self._accepts))
        menu.list.chosen.connect(lambda name: self.setCurrentIndex(self.findData(name)))
        menu.aboutToHide.connect(self.hidePopup)
        menu.aboutToHide.connect(lambda: self.activated.emit(self.currentIndex()))
        return menu

    def set_name(self, name: str) -> None:
        if name != self.name:
            self.name = name
            self._fill()

    def own_control(self) -> Control:
        """A user's model is stored by its title, which unlike its path is the same on another computer."""

        def usable() -> dict[str, str]:
            choices = (each for each in self._systems.choices if self._accepts(each.scorer_class))
            names = [self.name, *(each.name for each in choices if each.remedy is None)]
            return {system_title(name): name for name in reversed(names)}

        def write(title: str) -> None:
            self.setCurrentIndex(self.findData(usable()[title]))

        return Control(lambda: system_title(self.name), write, lambda: [*usable()])

    def showPopup(self) -> None:
        self.menu.list.show_choice(self.name)
        self.menu.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def _fill(self) -> None:
        titles = {each.name: each.title for each in self._systems.choices if self._accepts(each.scorer_class)}
        titles.setdefault(self.name, system_title(self.name))
        with QSignalBlocker(self):
            self.clear()
            for name, title in titles.items():
                self.addItem(system_dot(name), title, name)
            self.setCurrentIndex(self.findData(self.name))
        self._describe()

    def _describe(self) -> None:
        choice = self._systems.find(self.name)
        set_tip(self, f"The recognition system. {choice.summary if choice else ''}")

    def _choose(self, index: int) -> None:
        name = self.itemData(index)
        if not self._systems.check(name, lambda: self.setCurrentIndex(self.findData(name))):
            self.setCurrentIndex(self.findData(self.name))
        elif name is not None and name != self.name:
            self.name = name
            self._describe()
            self.chosen.emit(name)
