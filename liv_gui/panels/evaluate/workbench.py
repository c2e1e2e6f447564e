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
    """Under its preferred name, which another entry may share."""
    opened_as: str


class Workbench(QObject):
    changed = Signal()
    """The systems, the group or an option changed, so curves must be drawn again."""
    moved = Signal()
    """Only thresholds have changed."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._entries: list[_Entry] = []
        self.analyses: list[Analysis] = []
        """The open systems, renamed where needed to make their names distinct."""
        self.hidden: set[str] = set()
        self.strokes: Strokes = {}
        """Each system's colour and line, which stay the same while it is open."""
        self.comparison: Comparison | None = None
        """The comparison of the systems that are not hidden, or None while nothing is open."""

    @property
    def colours(self) -> dict[str, str]:
        return {name: stroke.colour for name, stroke in self.strokes.items()}

    def add(self, added: Sequence[Analysis]) -> None:
        """Open systems. One that is open already is replaced, and those of another protocol are hidden."""
        protocols = {each.result.record["Protocol"] for each in added if "Protocol" in each.result.record}
        for old in self.analyses if protocols else ():
            if old.result.record.get("Protocol") not in {*protocols, None}:
                self.hidden.add(old.name)
        places: list[int] = []
        for new in added:
            place = next(
                (n for n in range(len(self.analyses)) if n not in places and self._is_same_system(n, new)),
                None,
            )
            if place is None:
                self._entries.append(_Entry(new, new.name))
            else:
                entry = self._entries[place]
                self._entries[place] = replace(entry, analysis=new.named(entry.analysis.name))
            places.append(len(self._entries) - 1 if place is None else place)
        self._make_names_distinct()
        self.hidden -= {self.analyses[place].name for place in places}
        self._compare(afresh=True)

    def remove(self, names: Sequence[str]) -> None:
        kept = [place for place, each in enumerate(self.analyses) if each.name not in names]
        self._entries, self.analyses = [self._entries[n] for n in kept], [self.analyses[n] for n in kept]
        remaining = {each.name for each in self.analyses}
        self.hidden = set() if remaining <= self.hidden else self.hidden & remaining
        self._make_names_distinct()
        self._compare(afresh=False)

    def remember(self) -> Callable[[], None]:
        """Return a function that restores the present systems and their comparison."""
        state = [*self._entries], self.analyses, {*self.hidden}, self.strokes, self.comparison

        def restore() -> None:
            self._entries, self.analyses, self.hidden, self.strokes, self.comparison = state
            self.changed.emit()

        return restore

    def restyle(self, names: Mapping[str, str], strokes: Strokes) -> None:
        """Give systems new names and strokes. Both mappings are keyed by the present names."""
        self.strokes = {**self.strokes, **strokes}
        for place, each in enumerate(self.analyses):
            if names.get(each.name, each.name) != each.name:
                self._entries[place] = replace(self._entries[place], analysis=each.named(names[each.name]))
        self._make_names_distinct()
        self._compare(afresh=False)

    def set_shown(self, name: str, shown: bool) -> None:
        """Show or hide a system. The last visible system cannot be hidden."""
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

    def _is_same_system(self, place: int, new: Analysis) -> bool:
        old = self.analyses[place]
        first, second = (
            {heading: text for heading, text in each.result.record.items() if heading not in ("Date", "Sign")}
            for each in (old, new)
        )
        return first == second and new.name in (old.name, self._entries[place].opened_as)

    def _make_names_distinct(self) -> None:
        """Make the systems' names distinct, and carry the new names over to everything keyed by name."""
        results = with_distinct_names([entry.analysis.result for entry in self._entries])
        names = {old.name: result.name for old, result in zip(self.analyses, results, strict=False)}
        self.analyses = [e.analysis.named(each.name) for e, each in zip(self._entries, results, strict=True)]
        self.hidden = {names[name] for name in self.hidden}
        strokes = {new: self.strokes[old] for old, new in names.items()}
        self.strokes = strokes_for([each.name for each in self.analyses], strokes, self.hidden)
        self.comparison = self.comparison and self.comparison.renamed(names)

    def _compare(self, *, afresh: bool) -> None:
        shown = [each for each in self.analyses if each.name not in self.hidden]
        before = self.comparison
        self.comparison = now = Comparison.of(shown) if shown else None
        if now and before:
            same_systems = {each.name for each in shown} <= {each.name for each in before.analyses}
            options = {name: getattr(before, name) for name in _OPTIONS}
            reuse = same_systems and not afresh
            self.comparison = replace(before, analyses=now.analyses) if reuse else replace(now, **options)
        self.changed.emit()


class WorkbenchView(QWidget):
    """A part of the page that follows the workbench, and does no work while it is out of sight."""

    options: QWidget | None = None
    """The explanation and controls above the view's figure."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.bench = bench
        self._stale = True
        bench.changed.connect(self._changed)
        bench.moved.connect(self._follow)

    def rebuild(self, comparison: Comparison) -> None:
        """Redraw after a change of systems or options. `follow` is called next."""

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
