import threading
from dataclasses import replace
from datetime import datetime

import numpy as np

from engine import Localiser, Sample
from engine.files.media.images import write_image
from engine.files.media.occasion import Occasion
from engine.recognition.recogniser import Recogniser
from tests.engine.files.media.test_occasion import CANON, NOON, photo
from tests.staging import scene


def test_the_gallery_is_refitted_behind_a_usable_page(window, until, att_face, monkeypatch):
    face, go_on, original = att_face("s3", 1), threading.Event(), Recogniser.refit

    def held(recogniser, progress):
        original(recogniser, lambda step: (progress(step), go_on.wait(60)))

    monkeypatch.setattr(Recogniser, "refit", held)
    monkeypatch.setattr("liv_gui.panels.people.browser.Browser._start_check", lambda _: None)
    taken = Occasion("Canon <b>5D", datetime(2024, 5, 6, 14, 30).timestamp())
    old = Sample(replace(face, points=face.points + 4), "an older one", occasion=taken)
    page, gallery = window.show_page("people"), window.galleries.current
    window.galleries.change(lambda: gallery.enrol("Ann", [old]))
    editor = page.browser.detail.editor

    def error():
        frame = editor.view.frame
        return np.abs(frame.faces[0].points - face.points).mean() if frame else np.nan

    until(lambda: window.refit.isVisible() and "Fitting" in window.refit.stage.text() and error() > 3)
    assert editor.occasion.text() == "2024-05-06 14:30, Canon <b>5D"
    window.galleries.change(lambda: gallery.rename("Ann", "Anne"))
    until(lambda: page.browser.detail.names == ["Anne"])
    go_on.set()
    until(lambda: not window.refit.isVisible() and error() < 1)
    assert gallery.stale(Localiser.shipped().fingerprint) == [] and gallery.undo_label == "Rename Ann"


def test_the_page_follows_landmarks_that_its_own_check_has_refitted(window, until, att_face, monkeypatch):
    monkeypatch.setattr(Recogniser, "refit", lambda *_: None)
    face, page = att_face("s3", 1), window.show_page("people")
    old = Sample(replace(face, points=face.points + 4), "an older one")
    window.galleries.change(lambda: window.galleries.current.enrol("Ann", [old]))
    view = page.browser.detail.editor.view
    until(lambda: view.frame and np.abs(view.frame.faces[0].points - face.points).mean() < 1)
    assert page.listing.records["Ann"][0].localiser == Localiser.shipped().fingerprint


def test_enrolling_from_the_source_keeps_its_occasion(window, until, att_faces, tmp_path):
    path = photo(tmp_path / "a.png", scene(att_faces / "s3" / "1.pgm"), **CANON)
    page = window.show_page("people")
    page.enrol_from_source()
    window.sources.open(path)
    until(page.guided.start_button.isEnabled)
    page.guided.name.edit.setText("Ann")
    page.guided.start_button.click()
    until(lambda: page.listing.people)
    assert page.listing.records["Ann"][0].occasion == Occasion("Canon EOS 5D, serial 042", NOON)


def test_a_picture_on_its_side_is_shown_upright(window, until, att_faces, tmp_path):
    upright = scene(att_faces / "s3" / "1.pgm")
    write_image(tmp_path / "lying.png", np.rot90(upright).copy())
    window.play([tmp_path / "lying.png"])
    feed = window.sources.feed
    until(lambda: feed.latest is not None and feed.latest.faces)
    assert np.array_equal(feed.latest.image, upright)
    assert window.notice.text == "lying.png was turned 90° clockwise to show a face."


def test_a_picture_opened_behind_the_evaluate_page_is_searched_when_it_is_wanted(
    window, until, att_faces, tmp_path
):
    write_image(tmp_path / "a.png", scene(att_faces / "s3" / "1.pgm"))
    feed = window.sources.feed
    window.show_page("evaluate")
    window.sources.open(tmp_path / "a.png")
    until(lambda: feed.latest is not None and not window.localisers.preparing)
    assert not feed.latest.searched
    window.show_page("live")
    until(lambda: len(feed.latest.faces) == 1)
