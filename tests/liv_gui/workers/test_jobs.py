import os
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QObject, Qt

from liv_gui.widgets.progress import JobProgress, time_left
from liv_gui.workers import jobs
from liv_gui.workers.jobs import ProcessJob, ThreadJob
from liv_gui.workers.worker import shut_down
from tests.liv_gui.workers import sample_work

PATIENCE = 60_000


@pytest.fixture
def owner(nothing_left_behind, qapp):
    owner = QObject()
    yield owner
    shut_down(owner)


@pytest.mark.parametrize("kind", [ThreadJob, ProcessJob])
def test_a_job_reports_its_steps_and_its_result(owner, qtbot, kind):
    job, steps = kind(owner), []
    job.progressed.connect(steps.append)
    with qtbot.waitSignal(job.finished, timeout=PATIENCE) as finished:
        job.start(sample_work.count, 3)
    assert [step.done for step in steps] == [0, 1, 2, 3]
    assert (finished.args[0] == os.getpid()) == (kind is ThreadJob)
    assert not job.running


@pytest.mark.parametrize("kind", [ThreadJob, ProcessJob])
def test_the_cancel_button_ends_a_job(owner, qtbot, kind):
    job = kind(owner)
    progress = JobProgress(job)
    qtbot.addWidget(progress)
    with qtbot.waitSignal(job.progressed, timeout=PATIENCE):
        job.start(sample_work.endless)
    assert (progress.isVisible(), progress.stage.text(), progress.bar.value()) == (True, "Waiting", 500)
    with qtbot.waitSignal(job.cancelled, timeout=PATIENCE):
        qtbot.mouseClick(progress.cancel_button, Qt.MouseButton.LeftButton)
    assert not progress.isVisible()


@pytest.mark.parametrize(
    ("work", "words"),
    [
        (sample_work.refuse, "Too few people."),
        (sample_work.stumble, "KeyError"),
        (sample_work.crash, "abruptly"),
    ],
)
def test_a_failure_in_the_child_is_reported(owner, qtbot, work, words):
    job = ProcessJob(owner)
    with qtbot.waitSignal(job.failed, timeout=PATIENCE) as failure:
        job.start(work)
    assert words in str(failure.args[0])


@pytest.mark.skipif(sys.platform != "linux", reason="looks for the process in /proc")
def test_closing_ends_work_that_does_not_listen_and_what_it_started(owner, qtbot, monkeypatch):
    def is_alive(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False

    monkeypatch.setattr(jobs, "_GRACE_SECONDS", 0.2)
    job = ProcessJob(owner)
    with qtbot.waitSignal(job.progressed, timeout=PATIENCE) as step:
        job.start(sample_work.deaf_with_a_child)
    grandchild = step.args[0].done
    assert is_alive(grandchild)
    shut_down(owner)
    qtbot.waitUntil(lambda: not is_alive(grandchild), timeout=PATIENCE)


def test_the_time_left_is_rounded_to_what_matters():
    assert [time_left(s) for s in (0.2, 42, 200, 7200)] == [
        "1 s left",
        "42 s left",
        "3 min left",
        "2.0 h left",
    ]
