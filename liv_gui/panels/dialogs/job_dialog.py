"""A small window around one job that the user can watch and cancel."""

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QDialog, QWidget

from liv_gui.state import Notices, explain
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import button, page_layout
from liv_gui.widgets.notices import Banner
from liv_gui.widgets.progress import JobProgress
from liv_gui.workers.jobs import ProcessJob

_WIDTH = 620


class JobDialog(QDialog):
    """Closing the dialog only hides it: the job continues, and the main window reports any failure."""

    def __init__(self, notices: Notices, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self._notices = notices
        self.setWindowTitle(title)
        self.job = ProcessJob(self)
        self.progress = JobProgress(self.job)
        self.banner = Banner()
        self.close_button = button("Close", self.close)
        self.body = page_layout(self)
        self.job.started.connect(self.banner.clear)
        self.job.failed.connect(self.show_failure)
        zoom.sized(self.setFixedWidth, _WIDTH)

    def event(self, event: QEvent) -> bool:
        """Qt does not fit a window's height to wrapped text by itself."""
        handled = super().event(event)
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Show):
            self.setFixedHeight(self.body.totalHeightForWidth(zoom.px(_WIDTH)))
        return handled

    def present(self) -> None:
        self.show()
        self.raise_()
        self.activateWindow()

    def show_failure(self, error: Exception) -> None:
        if self.isVisible():
            self.banner.show_notice(explain(error), "error")
        else:
            self._notices.report(error)
