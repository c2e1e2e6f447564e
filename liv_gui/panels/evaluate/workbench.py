"""What the page's views share: the systems that are open, and their comparison."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from engine.evaluation.results.analysis import Analysis
from engine.evaluation.results.comparison import Comparison
from engine.evaluation.results.result import with_distinct_names
from liv_gui.reports.styles import Strokes, strokes_for

_OPTIONS = ("group", "weighted", "fmrs", "rank", "costs", "focus", "over_people", "quality", "columns")


@dataclass(frozen=True, eq=False)
class _Entry:
    analysis: Analysis
    """Under the name that it wants, which another may want too."""
    opened_as: str


class Workbench(QObject):
    changed = Signal()
    """Other systems, another group or another option: curves must be drawn again."""
    moved = Signal()
    """Only thresholds have changed."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._entries: list[_Entry] = []
        self.analyses: list[Analysis] = []
        """With distinct names."""
        self.hidden: set[str] = set()
        self.strokes: Strokes = {}
        """A system keeps its own for as long as it is open."""
        self.comparison: Comparison | None = None
        """Of the systems that are not hidden. None while nothing is open."""

    @property
    def colours(self) -> dict[str, str]:
        return {name: stroke.colour for name, stroke in self.strokes.items()}

    def add(self, added: Sequence[Analysis]) -> None:
        """What is opened again takes its old place. Systems from another protocol are hidden."""
        protocols = {each.result.record["Protocol"] for each in added if "Protocol" in each.result.record}
        for old in self.analyses if protocols else ():
            if old.result.record.get("Protocol") not in {*protocols, None}:
                self.hidden.add(old.name)
        places: list[int] = []
        for new in added:
            place = next(
                (n for n in range(len(self.analyses)) if n not in places and self._holds(n, new)), None
            )
            if place is None:
                self._entries.append(_Entry(new, new.name))
            else:
                entry = self._entries[place]
                self._entries[place] = replace(entry, analysis=new.named(entry.analysis.name))
            places.append(len(self._entries) - 1 if place is None else place)
        self._name()
        self.hidden -= {self.analyses[place].name for place in places}
        self._compare(afresh=True)

    def remove(self, names: Sequence[str]) -> None:
        kept = [place for place, each in enumerate(self.analyses) if each.name not in names]
        self._entries, self.analyses = [self._entries[n] for n in kept], [self.analyses[n] for n in kept]
        remaining = {each.name for each in self.analyses}
        self.hidden = set() if remaining <= self.hidden else self.hidden & remaining
        self._name()
        self._compare(afresh=False)

    def remember(self) -> Callable[[], None]:
        """Returns what brings back the present systems and their comparison."""
        state = [*self._entries], self.analyses, {*self.hidden}, self.strokes, self.comparison

        def restore() -> None:
            self._entries, self.analyses, self.hidden, self.strokes, self.comparison = state
            self.changed.emit()

        return restore

    def restyle(self, names: Mapping[str, str], strokes: Strokes) -> None:
        """Give systems other names and strokes. Both go by their present names."""
        self.strokes = {**self.strokes, **strokes}
        for place, each in enumerate(self.analyses):
            if names.get(each.name, each.name) != each.name:
                self._entries[place] = replace(self._entries[place], analysis=each.named(names[each.name]))
        self._name()
        self._compare(afresh=False)

    def set_shown(self, name: str, shown: bool) -> None:
        """The last system on show stays."""
        hidden = self.hidden - {name} if shown else self.hidden | {name}
        if len(hidden) < len(self.analyses):
            self.hidden = hidden
            self._compare(afresh=False)

    def choose(self, **options: Any) -> None:
        """Set fields of the comparison, such as its group or focus."""
        if self.comparison and any(
            getattr(self.comparison, name) != value for name, value in options.items()
        ):
            self.comparison = replace(self.comparison, **options)
            self.changed.emit()

    def move(self, comparison: Comparison) -> None:
        before, self.comparison = self.comparison, comparison
        same = before and (before.focused, before.shared) == (comparison.focused, comparison.shared)
        (self.moved if same else self.changed).emit()

    def _holds(self, place: int, new: Analysis) -> bool:
        old = self.analyses[place]
        first, second = (
            {heading: text for heading, text in each.result.record.items() if heading not in ("Date", "Sign")}
            for each in (old, new)
        )
        return first == second and new.name in (old.name, self._entries[place].opened_as)

    def _name(self) -> None:
        """Tell the entries apart. What goes by a system's name follows it."""
        results = with_distinct_names([entry.analysis.result for entry in self._entries])
        names = {old.name: result.name for old, result in zip(self.analyses, results, strict=False)}
        self.analyses = [e.analysis.named(each.name) for e, each in zip(self._entries, results, strict=True)]
        self.hidden = {names[name] for name in self.hidden}
        kept = {new: self.strokes[old] for old, new in names.items()}
        self.strokes = strokes_for([each.name for each in self.analyses], kept, self.hidden)
        self.comparison = self.comparison and self.comparison.renamed(names)

    def _compare(self, *, afresh: bool) -> None:
        shown = [each for each in self.analyses if each.name not in self.hidden]
        before = self.comparison
        self.comparison = now = Comparison.of(shown) if shown else None
        if now and before:
            same_systems = {each.name for each in shown} <= {each.name for each in before.analyses}
            options = {name: getattr(before, name) for name in _OPTIONS}
            kept = same_systems and not afresh
            self.comparison = replace(before, analyses=now.analyses) if kept else replace(now, **options)
        self.changed.emit()


class WorkbenchView(QWidget):
    """A part of the page that follows the workbench, and does no work while it is out of sight."""

    options: QWidget | None = None
    """What stands above its figure."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench = bench
        self._stale = True
        bench.changed.connect(self._changed)
        bench.moved.connect(self._follow)

    def rebuild(self, comparison: Comparison) -> None:
        """Show other systems or options. `follow` is called next."""

    def follow(self, comparison: Comparison) -> None:
        """Show the present thresholds."""

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _changed(self) -> None:
        self._stale = True
        self._follow()

    def _follow(self) -> None:
        comparison = self.bench.comparison
        if comparison is not None and self.isVisible():
            if self._stale:
                self._stale = False
                self.rebuild(comparison)
            self.follow(comparison)
