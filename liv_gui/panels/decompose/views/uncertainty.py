"""Draws from the posterior over identity, which settle as pictures are added."""

from engine.explain.exploration import Belief, beliefs
from liv_gui.panels.decompose.inputs import ViewInputs
from liv_gui.panels.decompose.scales import Uncertainty, round_limit
from liv_gui.panels.decompose.sheet import Sheet, picture, scaled
from liv_gui.panels.decompose.view import Job, SheetView
from liv_gui.widgets.basics import switch
from liv_gui.widgets.control_state import keyed
from liv_gui.wording import counted

_FRAMES = 40
_DRAW_TIP = (
    "People who could be behind these pictures, without noise. Every frame is a draw from the posterior."
)
_SPREAD_TIP = "The posterior standard deviation of the person's brightness, and its average over the face."


class UncertaintyView(SheetView):
    explanation = (
        "The model never settles on one identity. Each picture plays the people it still thinks possible: "
        "anybody at first, then fewer with every picture of the person."
    )

    def __init__(self) -> None:
        super().__init__()
        self.playing = switch("Play the draws", self.board.set_playing, checked=True)
        self.tools.append(keyed(self.playing, "playing"))

    def job(self) -> Job[Sheet]:
        return _sheet


def _sheet(inputs: ViewInputs) -> Sheet:
    total = len(inputs.first)
    counts = [count for count in (0, 1, 2, 4) if count < total] + [total]
    track = inputs.identity_of_track(inputs.a)
    stages = beliefs(inputs.scorer, inputs.first, counts, _FRAMES, track)
    hint = "Add pictures of the person from Face A's menu" if total < 4 else ""
    scale = Uncertainty(round_limit(stages[0].spread))
    return Sheet(
        [
            picture(stage.draws, _title(stage), tip=_DRAW_TIP, outlined=stage.pictures == total)
            for stage in stages
        ],
        [
            scaled(stage.spread, scale, "", f"doubt ±{stage.uncertainty:.1f}", tip=_SPREAD_TIP)
            for stage in stages
        ],
        footnote=hint if track is None else "A track's frames are alike, and count as one picture",
    )


def _title(stage: Belief) -> str:
    return f"After {counted(stage.pictures, 'picture')}" if stage.pictures else "Before any picture"
