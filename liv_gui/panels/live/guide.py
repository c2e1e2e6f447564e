"""What the guided tour says about the Live page."""

from typing import TYPE_CHECKING

from liv_gui.tour import Stop

if TYPE_CHECKING:
    from liv_gui.panels.live.page import LivePage


def tour_stops(page: "LivePage") -> list[Stop]:
    return [
        Stop(
            page.source_button,
            "Choose a source",
            "A camera, a video, pictures or a folder. Without a camera, choose Sample faces: people are "
            "enrolled for the moment, and make true and false claims.",
        ),
        Stop(
            page.enroller,
            "Enrol a volunteer",
            "Ask for their consent, type their name and press Enrol. It takes about ten seconds. Their "
            "pictures stay on this computer.",
        ),
        Stop(
            page.decisions,
            "Judge a claim",
            "Choose who the face claims to be, and read the probability that it is true. Then let somebody "
            "else try to pass as them. With several faces in view, click the one that makes the claim.",
        ),
        Stop(
            page.modes,
            "Ask other questions",
            "Identify names every face in view. Compare lets several systems judge one claim side by side.",
        ),
        Stop(
            page.details,
            "See why",
            "Evidence traces the probability between the bounds for a verdict. Priors sets those bounds. "
            "Attempts lists the claims: label them true or false, and plot the room's own DET.",
        ),
        Stop(
            page.tools,
            "Show it to a room",
            "Follow the face in close-up, take a snapshot or record the video. F11 fills the screen, with "
            "larger type. Each tooltip names its key.",
        ),
    ]
