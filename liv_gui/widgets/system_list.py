"""The list of systems, grouped by paper, with their plain names, uses and options."""

from collections.abc import Callable, Collection, Sequence

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QMouseEvent, QPainter, QPixmap, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QTreeWidget, QTreeWidgetItem, QWidget, QWidgetAction

from engine.systems.contract import Scorer
from liv_gui.palette import system_colour
from liv_gui.state import Systems
from liv_gui.state.system_names import grouped, plain_words
from liv_gui.state.systems import SystemChoice
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.basics import plain_tip

_NAME, _OPTION = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1
_TICKS = {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked}
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)
_WIDTH, _ROW = 890, 25
_COLUMNS = 244, 146, 120  # widths in pixels; the last is a minimum, below which that column is hidden


def system_dot(name: str) -> QIcon:
    picture = QPixmap(48, 48)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(system_colour(name)))
        painter.drawEllipse(8, 8, 32, 32)
    return QIcon(picture)


class SystemList(QTreeWidget):
    """A tree in which to choose one system and tick its options, or with `several`, to tick many systems.

    With `several`, each combination of options counts as a system, and is collapsed under its base system.
    """

    chosen = Signal(str)
    """Carries the chosen system's name, including any options, as in "system+option"."""
    done = Signal()
    """A system was chosen, and not just an option."""
    ticked = Signal(str, bool)

    def __init__(
        self,
        systems: Systems,
        accepts: Callable[[type[Scorer]], bool] = lambda _: True,
        *,
        several: bool = False,
    ) -> None:
        super().__init__()
        self._systems, self._accepts, self._several = systems, accepts, several
        self.rows: dict[str, QTreeWidgetItem] = {}
        """The rows by system name. Without `several`, an option's row is under "system+option"."""
        self._listed: object = None
        self._name = ""
        self.setAccessibleName("Systems")
        self.setColumnCount(3)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(several)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        zoom.sized(self.setIndentation, 16)
        self.itemChanged.connect(self._changed)

    def show_choice(self, name: str) -> None:
        self._fill()
        self._name, chosen = name, self._systems.find(name)
        base = chosen.base if chosen else name
        on = {f"{base}+{option.name}" for option in (chosen.options if chosen else ())}
        with QSignalBlocker(self):
            for key, item in self.rows.items():
                if item.data(0, _OPTION):
                    item.setCheckState(0, _TICKS[key in on])
            if base in self.rows:
                self.setCurrentItem(self.rows[base])

    def show_ticks(
        self,
        names: Collection[str],
        *,
        fixed: str = "",
        most: int | None = None,
        further: Sequence[tuple[str, str]] = (),
    ) -> None:
        """Tick the systems in `names`, and allow at most `most` ticks.

        The system `fixed` cannot be unticked. `further` holds the name and title of each file of embeddings.
        """
        self._fill(further)
        with QSignalBlocker(self):
            for name, item in self.rows.items():
                item.setCheckState(0, _TICKS[name in names])
                can_toggle = name != fixed and (name in names or most is None or len(names) < most)
                usual = item.flags() | Qt.ItemFlag.ItemIsUserCheckable
                item.setFlags(usual if can_toggle else usual & ~Qt.ItemFlag.ItemIsUserCheckable)
                item.setForeground(
                    0, QColor(theme.colours().text if can_toggle or name == fixed else theme.colours().muted)
                )
                if name in names and (parent := item.parent()) is not None:
                    parent.setExpanded(True)

    def ticked_names(self) -> list[str]:
        return [name for name, item in self.rows.items() if item.checkState(0) == Qt.CheckState.Checked]

    def whole_height(self) -> int:
        item, count = self.topLevelItem(0), 0
        while item is not None:
            item, count = self.itemBelow(item), count + 1
        return count * zoom.px(_ROW) + 2 * self.frameWidth() + 4

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Hide the last columns if they do not fit. The tooltips still describe each row."""
        for place, width in enumerate(_COLUMNS):
            self.setColumnWidth(place, zoom.px(width))
            self.setColumnHidden(place, place > 0 and zoom.px(sum(_COLUMNS[: place + 1])) > self.width())
        super().resizeEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """A click anywhere on a row counts, not only one on its tick box."""
        place = event.position().toPoint()
        item = self.itemAt(place)
        if item is not None and item is self.currentItem() and place.x() >= self.visualItemRect(item).left():
            self._activate(item)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ENTER and (item := self.currentItem()) is not None:
            self._activate(item)
        else:
            super().keyPressEvent(event)

    def _activate(self, item: QTreeWidgetItem) -> None:
        if not (name := item.data(0, _NAME)):
            return
        if not self._several and not item.data(0, _OPTION):
            chosen = self._systems.find(self._name)
            self.done.emit()
            self.chosen.emit(self._name if chosen and chosen.base == name else name)
        elif item.flags() & Qt.ItemFlag.ItemIsUserCheckable:
            item.setCheckState(0, _TICKS[item.checkState(0) != Qt.CheckState.Checked])

    def _changed(self, item: QTreeWidgetItem) -> None:
        name, on = item.data(0, _NAME), item.checkState(0) == Qt.CheckState.Checked
        if self._several:
            self.ticked.emit(name, on)
            return
        ticked_rows = (self.rows[key] for key in self.ticked_names())
        self._name = "+".join(
            [name, *sorted(x.data(0, _OPTION) for x in ticked_rows if x.data(0, _NAME) == name)]
        )
        self.chosen.emit(self._name)

    def _fill(self, further: Sequence[tuple[str, str]] = ()) -> None:
        choices = [each for each in self._systems.choices if self._accepts(each.scorer_class)]
        if self._listed == (listed := (choices, list(further), theme.colours(), zoom.factor())):
            return
        self._listed, self.rows = listed, {}
        base_systems = {each.name: each for each in choices if not each.options}
        with QSignalBlocker(self):
            self.clear()
            if further:
                heading = self._add_heading("Your embeddings")
                for name, title in further:
                    self.rows[name] = self._add_row(heading, name, (title, "", ""), name)
            for title, names in grouped(base_systems).items():
                heading = self._add_heading(title)
                for name in names:
                    self._add_system(
                        heading, base_systems[name], [x for x in choices if x.options and x.base == name]
                    )

    def _add_heading(self, title: str) -> QTreeWidgetItem:
        heading = QTreeWidgetItem(self, [title])
        heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
        heading.setFont(0, theme.zoomed_font(13, bold=True))
        heading.setForeground(0, QColor(theme.colours().accent))
        heading.setFirstColumnSpanned(True)
        heading.setExpanded(True)
        return heading

    def _add_system(
        self, heading: QTreeWidgetItem, choice: SystemChoice, variants: list[SystemChoice]
    ) -> None:
        title, use = plain_words(choice.name) or (choice.title, choice.summary)
        texts = title, choice.title if title != choice.title else "", use
        item = self.rows[choice.name] = self._add_row(
            heading, choice.name, texts, choice.remedy or f"{choice.title}: {choice.summary}"
        )
        item.setIcon(0, system_dot(choice.name))
        for each in variants:
            labels = " + ".join(option.label for option in each.options)
            if self._several:
                row = self.rows[each.name] = self._add_row(
                    item, each.name, (labels, "", ""), f"{each.name}: {each.summary}"
                )
                row.setFirstColumnSpanned(True)
            elif len(each.options) == 1:
                (option,) = each.options
                row = self.rows[each.name] = self._add_row(
                    item, choice.name, (labels, f"+{option.name}", option.explanation), option.explanation
                )
                row.setData(0, _OPTION, option.name)
        item.setExpanded(not self._several)

    def _add_row(self, parent: QTreeWidgetItem, name: str, texts: Sequence[str], tip: str) -> QTreeWidgetItem:
        item = QTreeWidgetItem(parent, list(texts))
        item.setData(0, _NAME, name)
        for place in range(len(texts)):
            item.setToolTip(place, plain_tip(tip))
        for place in (1, 2):
            item.setForeground(place, QColor(theme.colours().muted))
            item.setFont(place, theme.zoomed_font(13))
        return item


class SystemMenu(QMenu):
    """A `SystemList` as a drop-down menu. It scrolls if the screen is not tall enough."""

    def __init__(self, parent: QWidget, systems: SystemList) -> None:
        super().__init__(parent)
        self.list = systems
        self._action = QWidgetAction(self)
        self._action.setDefaultWidget(systems)
        self.addAction(self._action)
        systems.done.connect(self.close)

    def sizeHint(self) -> QSize:
        room = self.screen().availableSize()
        wanted = QSize(zoom.px(_WIDTH), self.list.whole_height())
        size = wanted.boundedTo(QSize(room.width() - 40, round(0.84 * room.height())))
        if size != self.list.maximumSize():
            self.list.setFixedSize(size)
            self.removeAction(self._action)  # a menu measures its entries only when they change
            self.addAction(self._action)
        return super().sizeHint()

    def showEvent(self, event: QShowEvent) -> None:
        self.list.setFocus()
