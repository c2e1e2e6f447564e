"""What the guided tour says about the Live page, stop by stop."""

STOPS = {
    "Choose a source": (
        "A camera, a video, pictures or a folder. Without a camera, choose Sample faces: people are "
        "enrolled for the moment, and make true and false claims."
    ),
    "Enrol a volunteer": (
        "Ask for their consent, type their name and press Enrol. It takes about ten seconds. Their "
        "pictures stay on this computer."
    ),
    "Judge a claim": (
        "Choose who the face claims to be, and read the probability that it is true. Then let somebody "
        "else try to pass as them. With several faces in view, click the one that makes the claim."
    ),
    "Ask other questions": (
        "Identify names every face in view. Compare lets several systems judge one claim side by side."
    ),
    "See why": (
        "Evidence traces the probability between the bounds for a verdict. Priors sets those bounds. "
        "Attempts lists the claims: label them true or false, and plot the room's own DET."
    ),
    "Show it to a room": (
        "Follow the face in close-up, take a snapshot or record the video. F11 fills the screen, with "
        "larger type. Help has a list of the keys."
    ),
}
