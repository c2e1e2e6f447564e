"""The Live page."""

from liv_gui.panels.page import Page
from liv_gui.studio import Studio
from liv_gui.widgets.basics import page_layout, row
from liv_gui.widgets.frame_view import FrameView
from liv_gui.widgets.source_button import SourceButton


class LivePage(Page):
    def __init__(self, studio: Studio) -> None:
        super().__init__(studio)
        self.view = FrameView()
        layout = page_layout(self)
        layout.addLayout(row(SourceButton(studio), None))
        layout.addWidget(self.view)
        studio.feed.frame_ready.connect(self.view.show_frame)
