"""What a lecture needs of the window."""

from typing import Any, Protocol

from liv_gui.panels.page import Page
from liv_gui.state import Localisers, Notices, Preferences, Sources, Systems


class Host(Protocol):
    page: Page | None
    page_key: str
    sources: Sources
    systems: Systems
    localisers: Localisers
    notices: Notices
    preferences: Preferences

    def page_of(self, key: str) -> Any: ...

    def show_page(self, key: str) -> Any: ...

    def show_london(self) -> None: ...
