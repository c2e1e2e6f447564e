"""Guided enrolment behaves alike on the two pages that offer it."""

import threading
from types import SimpleNamespace

import pytest

from engine.gallery import Gallery, default_gallery_path
from liv_gui.workers import worker
from tests.staging import pictures, scene, turning, write_clip


class HeldUntilClosing(worker.Background):
    """Keeps the gallery's writer busy until the window tells its threads to stop."""

    def __init__(self, window):
        super().__init__(window)
        self._closing = threading.Event()
        window.galleries.change(self._closing.wait)

    def stop(self):
        self._closing.set()


@pytest.fixture(params=["live", "people"])
def controls(request, window, until, monkeypatch):
    monkeypatch.setattr(worker, "PATIENCE_SECONDS", 120)
    page = window.show_page(request.param)
    if request.param == "live":
        view, enrolment = page.enroller, page.enrolment
        name, start = view.name, view.enrol_button
    else:
        page.camera_button.click()
        view, enrolment = page.guided, page.guided.enrolment
        name, start = view.name.edit, view.start_button

    def begin(source):
        window.sources.open(source)
        feed = window.sources.feed
        until(lambda: not window.localisers.preparing and feed.latest and feed.latest.faces)
        name.setText("Ana")
        start.click()
        until(lambda: enrolment.active)

    return SimpleNamespace(begin=begin, enrolment=enrolment, finish=view.finish_button)


@pytest.fixture
def clip(att_faces, tmp_path):
    return write_clip(tmp_path / "clip.avi", [scene(path) for path in pictures(att_faces, "s7", 1, 2)], 250)


def stored_people():
    with Gallery(default_gallery_path()) as stored:
        return {person.name: person.samples for person in stored.people()}


def test_a_picture_that_waits_to_be_stored_survives_closing(window, controls, att_faces):
    HeldUntilClosing(window)
    controls.begin(att_faces / "s7" / "1.pgm")
    assert window.galleries.current.people() == []
    window.close()
    assert stored_people() == {"Ana": 1}


def test_a_clip_that_was_finished_early_survives_closing(window, controls, clip, until):
    HeldUntilClosing(window)
    kept = []
    controls.enrolment.advised.connect(lambda _, faces: kept.append(len(faces)))
    controls.begin(clip)
    until(lambda: any(kept))
    controls.finish.click()
    assert window.galleries.current.people() == []
    window.close()
    assert stored_people()["Ana"] >= kept[-1]


@pytest.mark.parametrize("leave", ["the source", "the window"])
def test_an_unfinished_enrolment_stores_nothing(window, controls, clip, leave):
    controls.begin(clip)
    if leave == "the source":
        window.sources.feed.close()
        assert "nobody was enrolled" in window.notice.text and not controls.enrolment.active
    window.close()
    assert not default_gallery_path().exists()


def test_a_flat_face_is_enrolled_only_when_the_user_insists(window, controls, att_face, tmp_path, until):
    offers = []
    window.notices.posted.connect(lambda text, _, action: offers.append((text, action)))
    frames = turning(att_face("s3", 1), "flat")
    controls.begin(write_clip(tmp_path / "print.avi", frames + frames[-1:] * 10, 1, 15))
    until(lambda: not controls.enrolment.active)
    text, (title, insist) = offers[-1]
    assert "flat picture" in text and title == "Enrol anyway" and stored_people() == {}
    insist()
    until(lambda: "Ana" in stored_people())
