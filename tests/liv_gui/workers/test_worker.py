import threading

import pytest
from PySide6.QtCore import QObject

from engine.errors import InputError
from liv_gui.workers.worker import Worker, shut_down


@pytest.fixture
def worker(nothing_left_behind, qapp):
    owner = QObject()
    yield Worker(owner)
    shut_down(owner)


def block(worker, done):
    """Keep the worker busy until the returned event is set."""
    running, release = threading.Event(), threading.Event()
    worker.submit(lambda: running.set() or (release.wait() and "first"), done=done)
    running.wait()
    return release


def test_a_new_request_replaces_the_waiting_one(worker, qtbot):
    results = []
    release = block(worker, results.append)
    for name in ("second", "third"):
        worker.submit(str, name, done=results.append)
    release.set()
    qtbot.waitUntil(lambda: not worker.busy)
    assert results == ["first", "third"]


def test_work_runs_off_the_gui_thread_and_its_result_arrives_on_it(worker, qtbot):
    threads = []
    worker.submit(
        threading.current_thread, done=lambda theirs: threads.extend([theirs, threading.current_thread()])
    )
    qtbot.waitUntil(lambda: not worker.busy)
    assert [thread is threading.main_thread() for thread in threads] == [False, True]


def test_a_discarded_result_never_arrives(worker, qtbot):
    results = []
    release = block(worker, results.append)
    worker.discard()
    worker.submit(str, "later", done=results.append)
    release.set()
    qtbot.waitUntil(lambda: not worker.busy)
    assert results == ["later"]


def test_it_goes_on_after_an_error(worker, qtbot):
    def refuse():
        raise InputError("No.")

    with qtbot.waitSignal(worker.failed) as failure:
        worker.submit(refuse)
    results = []
    worker.submit(str, 1, done=results.append)
    qtbot.waitUntil(lambda: results == ["1"])
    assert str(failure.args[0]) == "No."
