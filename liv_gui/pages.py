"""The pages of the window, in order. Each is imported and built on its first visit."""

from typing import NamedTuple


class PageEntry(NamedTuple):
    key: str
    """Also its icon, and its package in `liv_gui.panels`, whose `page` module holds the class."""
    title: str
    class_name: str
    purpose: str


PAGES = (
    PageEntry("live", "Live", "LivePage", "Follow faces, enrol people and judge their claims"),
    PageEntry(
        "decompose",
        "Decompose",
        "DecomposePage",
        "Split a face into identity and noise, and explore the model",
    ),
    PageEntry("people", "People", "PeoplePage", "Enrol people, and look after those who are enrolled"),
    PageEntry(
        "evaluate", "Evaluate", "EvaluatePage", "Measure and compare systems on a database or on score files"
    ),
    PageEntry("models", "Models", "ModelsPage", "Read the cards of models, and train your own"),
)
