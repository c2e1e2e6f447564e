"""A small window around one job that the user can watch and cancel."""

from PySide6.QtWidgets import QDialog, QWidget

from liv_gui.studio import Studio, explain
from liv_gui.widgets.basics import button, page_layout
from liv_gui.widgets.notices import Banner
from liv_gui.widgets.progress import JobProgress
from liv_gui.workers.jobs import ProcessJob


class JobDialog(QDialog):
    """Closing it only hides it: the job goes on, and the main window tells of a failure."""

    def __init__(self, studio: Studio, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.studio = studio
        self.setWindowTitle(title)
        self.job = ProcessJob(self)
        self.progress = JobProgress(self.job)
        self.banner = Banner()
        self.close_button = button("Close", self.close)
        self.body = page_layout(self)
        self.job.started.connect(self.banner.clear)
        self.job.failed.connect(self.show_failure)
        self.resize(620, 100)

    def present(self) -> None:
        self.show()
        self.raise_()
        self.activateWindow()

    def show_failure(self, error: Exception) -> None:
        if self.isVisible():
            self.banner.show_notice(explain(error), "error")
        else:
            self.studio.report(error)
