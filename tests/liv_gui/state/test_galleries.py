"""The window beside other programs that use the same gallery."""

import os
import shutil
import sqlite3
import sys
import threading
from contextlib import closing

import pytest

from engine.gallery import Gallery, Sample, default_gallery_path
from liv_gui.cli.main import main
from tests.engine.gallery.generated import noise_samples


def names(gallery):
    return [person.name for person in gallery.people()]


@pytest.fixture
def enrolled(att_face):
    with Gallery(default_gallery_path()) as gallery:
        for name, person in (("Ana", "s7"), ("Ben", "s13")):
            gallery.enrol(name, [Sample(att_face(person, number)) for number in (1, 2, 3)])


def test_every_page_follows_a_rename_and_a_removal(enrolled, window, until, att_faces):
    people, decompose, live = map(window.show_page, ("people", "decompose", "live"))
    errors = []
    window.notices.posted.connect(lambda text, level, _: level == "error" and errors.append(text))
    decompose.first.open_person("Ben")
    window.sources.open(att_faces / "s13" / "5.pgm")
    until(lambda: live.decisions.claim.count() == 2 and decompose.first.selection.name == "Ben")
    live.decisions.claim.setCurrentText("Ben")

    def shown():
        answer = live.decisions.gauge.verification
        listed = [person.name for person in people.listing.people]
        return answer and answer.name, live.decisions.verdict.text, decompose.first.selection.name, listed

    until(lambda: shown() == ("Ben", "Accepted", "Ben", ["Ana", "Ben"]))
    assert main(["people", "rename", "Ben", "Zoë"]) == 0
    live.bench.start_afresh()  # as a frame would that comes before the change is noticed
    until(lambda: shown() == ("Zoë", "Accepted", "Zoë", ["Ana", "Zoë"]))
    assert main(["people", "remove", "Zoë"]) == 0
    until(lambda: shown() == ("Ana", "Rejected", "", ["Ana"]))
    assert main(["people", "remove", "Ana"]) == 0
    until(lambda: shown() == (None, "Type a name and press Enrol", "", []))
    assert errors == []


@pytest.mark.parametrize("restore", [os.replace, shutil.copyfile])
def test_a_gallery_that_is_restored_from_a_copy_is_opened_again(enrolled, window, until, tmp_path, restore):
    if restore is os.replace and sys.platform == "win32":
        pytest.skip("Windows moves nothing over an open file")
    with Gallery(tmp_path / "copy") as copy:
        copy.enrol("Cleo", noise_samples(1))
    claim = window.show_page("live").decisions.claim
    until(lambda: claim.currentText() == "Ana")
    main(["people", "remove", "Ana"])
    until(lambda: claim.currentText() == "Ben")
    before = window.galleries.current
    restore(tmp_path / "copy", default_gallery_path())
    until(lambda: claim.currentText() == "Cleo" and window.galleries.current is not before)


def test_opening_waits_for_a_writer_off_the_gui_thread_and_loses_no_enrolment(window, until, tmp_path):
    path, galleries, stored = tmp_path / "class.livgallery", window.galleries, []
    with Gallery(path) as gallery:
        gallery.enrol("Ana", noise_samples(1))
    galleries.use(Gallery())
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        galleries.open(path)
        galleries.enrol("Ben", lambda: noise_samples(1), False, stored.append, stored.append)
        until(lambda: "Still opening class.livgallery" in window.notice.text)
        assert (galleries.current.path, stored) == (None, [])
    until(lambda: stored)
    assert (galleries.current.path, names(galleries.current)) == (path, ["Ana", "Ben"])


def test_the_last_choice_wins_and_a_borrowed_gallery_stays(window, until, tmp_path):
    galleries, samples = window.galleries, Gallery()
    galleries.open(tmp_path / "first")
    galleries.open(tmp_path / "second")
    galleries.borrow(samples)
    until(lambda: galleries.opening is None)
    assert galleries.current is samples
    galleries.restore()
    assert galleries.current.path == tmp_path / "second"


def test_the_window_s_own_change_is_not_signalled_again_by_the_watch(enrolled, window, until, monkeypatch):
    galleries, looks, signals, label = window.galleries, [], [], Gallery.undo_label

    def looking(gallery):
        looks.append(threading.current_thread().name)
        return label.fget(gallery)

    def let_it_look_twice():
        looks.clear()
        until(lambda: looks.count("liv-watch") >= 2)

    monkeypatch.setattr(Gallery, "undo_label", property(looking))
    let_it_look_twice()
    galleries.change(lambda: galleries.current.remove("Ben"))
    until(lambda: not galleries.busy)
    galleries.changed.connect(lambda: signals.append(names(galleries.current)))
    let_it_look_twice()
    assert signals == []
    assert main(["people", "rename", "Ana", "Zoë"]) == 0
    until(lambda: signals == [["Zoë"]])
