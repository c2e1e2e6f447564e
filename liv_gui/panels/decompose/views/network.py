"""BNFace's network beside the face, with features that the user can hide."""

from functools import partial

from PySide6.QtWidgets import QCheckBox

from engine.explain.claim import even_odds
from engine.explain.network import explain_network
from engine.models.ubm.bayesian_network import FEATURES
from liv_gui.panels.decompose.inputs import ViewInputs
from liv_gui.panels.decompose.sheet import Words
from liv_gui.panels.decompose.view import Job, View
from liv_gui.panels.decompose.views.claim import live_verdict, raw_figure
from liv_gui.panels.decompose.views.network_diagram import NetworkDiagram, NetworkDrawing
from liv_gui.widgets.basics import column, label, set_tip
from liv_gui.widgets.control_state import keyed

_NO_CLAIM = Words("No claim yet", "Choose face B: the person whom face A claims to be.")
_RATIO_TIP = (
    "How much likelier face A's blocks are under B's network than under the world's, as a natural logarithm, "
    "averaged over their shifts."
)


class NetworkView(View):
    explanation = (
        "Each feature comes from a hidden type, and the top nodes relate the types. The bars are their "
        "posteriors. Click a feature to hide it: it is marginalised out, and the others say what to expect."
    )
    takes_second = True

    def __init__(self) -> None:
        super().__init__()
        self.diagram = NetworkDiagram()
        self.setLayout(column(self.diagram))
        self.switches = [keyed(QCheckBox(name.capitalize()), name.replace(" ", "_")) for name in FEATURES]
        for switch in self.switches:
            set_tip(switch, "Untick to hide this feature from the network. Left and right are the picture's.")
            switch.setChecked(True)
            switch.toggled.connect(self.changed)
        self.tools += [label("Observe", "muted"), *self.switches]
        self.diagram.feature_clicked.connect(lambda feature: self.switches[feature].toggle())

    def job(self) -> Job[NetworkDrawing]:
        hidden = frozenset(place for place, switch in enumerate(self.switches) if not switch.isChecked())
        return partial(_drawing, hidden)

    def present(self, result: NetworkDrawing) -> None:
        self.diagram.show_drawing(result)


def _drawing(hidden: frozenset[int], inputs: ViewInputs) -> NetworkDrawing:
    system, face = inputs.system, inputs.first[0]
    if not inputs.second:
        return NetworkDrawing(explain_network(inputs.scorer, face, None, hidden), hidden, [_NO_CLAIM])
    client = system.enrol(inputs.b.enrolled(system))
    explained = explain_network(inputs.scorer, face, client.content, hidden)
    person, probe = system.stack([client]), system.with_embedding(explained.features, face)
    raw, even = float(system.score(person, probe).raw_llr[0]), even_odds(system, person, probe)
    text = "" if even is None else f"Even odds lie at {raw_figure(even)}."
    raw_ratio = Words("The network's own log ratio", text, raw_figure(raw), "accent", tip=_RATIO_TIP)
    return NetworkDrawing(explained, hidden, [raw_ratio, live_verdict(inputs, brief=True)[1]], even)
