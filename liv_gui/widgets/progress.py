"""The progress bar of a long job."""

import time

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QWidget

from engine.progress import ProgressStep
from liv_gui.widgets.basics import ElidedLabel, button, column, label, named, row
from liv_gui.workers.jobs import Job

_BAR_STEPS = 1000
_SECONDS_BEFORE_ESTIMATE = 1.0  # an earlier estimate would jump about


def time_left(seconds: float) -> str:
    if seconds < 55:
        return f"{max(round(seconds), 1)} s left"
    minutes = round(seconds / 60)
    return f"{minutes} min left" if minutes < 90 else f"{minutes / 60:.1f} h left"


class JobProgress(QWidget):
    """The stage, a bar, the time left in that stage and a Cancel button. Visible while the job runs."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._job = job
        self._first_step: ProgressStep | None = None
        self._first_time = 0.0
        self.stage = ElidedLabel()
        self.remaining = label(role="muted")
        self.bar = named(QProgressBar(), "Progress")
        self.cancel_button = button("Cancel", self._cancel)
        words = row((self.stage, 1), self.remaining)
        self.setLayout(row((column(words, self.bar, gap=5), 1), self.cancel_button, gap=14))
        self.hide()
        job.started.connect(self._begin)
        job.progressed.connect(self._advance)
        job.ended.connect(self._end)

    def _begin(self) -> None:
        self._first_step = None
        self.stage.setText("Starting…")
        self.remaining.clear()
        self.bar.setRange(0, 0)
        self.cancel_button.setEnabled(True)
        self.show()

    def _advance(self, step: ProgressStep) -> None:
        if not self.cancel_button.isEnabled():
            return
        first = self._first_step
        if first is None or first.stage != step.stage or step.done < first.done:
            first = self._first_step = step
            self._first_time = time.monotonic()
        self.stage.setText(step.stage)
        self.bar.setRange(0, _BAR_STEPS if step.total > 0 else 0)
        self.bar.setValue(_BAR_STEPS * step.done // max(step.total, 1))
        elapsed = time.monotonic() - self._first_time
        can_estimate = first.done < step.done < step.total and elapsed >= _SECONDS_BEFORE_ESTIMATE
        self.remaining.setText(
            time_left(elapsed * (step.total - step.done) / (step.done - first.done)) if can_estimate else ""
        )

    def _cancel(self) -> None:
        self.cancel_button.setEnabled(False)
        self.stage.setText("Cancelling…")
        self.remaining.clear()
        self._job.cancel()

    def _end(self) -> None:
        self.setVisible(self._job.running)
