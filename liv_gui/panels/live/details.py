"""The card under the decision, with tabs for the evidence, the priors, the attempts and the condition."""

from PySide6.QtWidgets import QSizePolicy, QTabWidget

from liv_gui.panels.live.attempts import AttemptsPanel
from liv_gui.panels.live.condition import ConditionPanel
from liv_gui.panels.live.priors import PriorsForm
from liv_gui.state import Galleries, Notices, Preferences
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import CardFrame, named, set_tip
from liv_gui.widgets.control_state import keyed
from liv_gui.widgets.trace import Trace

_LEAST_HEIGHTS = {"Evidence": 150, "Priors": 200, "Attempts": 200, "Room": 228}


class Details(CardFrame):
    """The card is only as tall as its open tab needs, so that the gauge gets the remaining height."""

    def __init__(self, galleries: Galleries, preferences: Preferences, notices: Notices) -> None:
        super().__init__()
        self.trace, self.priors, self.attempts = Trace(), PriorsForm(galleries), AttemptsPanel(notices)
        self.condition_panel = ConditionPanel(preferences)
        set_tip(
            self.trace,
            "The probability since this face came into view, between the bounds for a verdict. Neighbouring "
            "frames are so alike that a whole track counts as one picture: time steadies the evidence, "
            "but does not add to it.",
        )
        self.tabs = QTabWidget()
        keyed(named(self.tabs.tabBar(), "Details"), "details", ("evidence", "priors", "attempts", "room"))
        self.setAccessibleName("Evidence, priors, attempts or room")
        self.tabs.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.tabs.currentChanged.connect(self._fit)
        for title, widget in zip(
            _LEAST_HEIGHTS, (self.trace, self.priors, self.attempts, self.condition_panel), strict=True
        ):
            self.tabs.addTab(widget, title)
        self.body.setContentsMargins(14, 4, 14, 10)
        self.body.addWidget(self.tabs)

    def _fit(self, index: int) -> None:
        zoom.sized(self.tabs.setMinimumHeight, _LEAST_HEIGHTS[self.tabs.tabText(index)])
