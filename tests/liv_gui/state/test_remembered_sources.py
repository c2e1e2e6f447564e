"""What the window remembers of the sources that were opened."""

import shutil

from PySide6.QtCore import QSettings

from engine.files.locations import data_folder
from engine.files.media.occasion import Occasion
from engine.gallery import Gallery
from liv_gui.lecture.file import save_lecture
from liv_gui.lecture.steps import Lecture, LectureStep
from liv_gui.state import Notices, Preferences, Sources
from tests.engine.gallery.generated import noise_samples

pytest_plugins = ["tests.file_server"]
SECRET = "rtsp://camera.test/user=admin&password=hunter2"


def stored_text(window):
    window.preferences.save()
    return (data_folder() / "preferences.json").read_text()


def test_guest_mode_remembers_no_path(window, until, att_faces, tmp_path):
    own, guest = (shutil.copy(att_faces / "s3" / "1.pgm", tmp_path / name) for name in ("me.pgm", "Zoe.pgm"))
    page = window.show_page("live")
    window.sources.open(own)
    page.findChild(type(window.show_page("people").gallery_button)).use(None)
    until(lambda: window.galleries.for_guests)
    window.sources.open(guest)
    until(lambda: window.sources.feed.latest)
    assert window.sources.recent == [str(own)] and "Zoe" not in stored_text(window)


def test_qt_lists_no_visited_folders(window):
    settings = QSettings(QSettings.Scope.UserScope, "QtProject")
    assert not settings.isWritable() or not settings.fileName().endswith(".conf")


def test_a_password_is_neither_shown_nor_remembered(window, until, file_server):
    window.show_page("people")
    window.sources.open_stream(f"{file_server.url}/user=admin&password=hunter2")
    until(lambda: "No video answers" in window.notice.text)
    assert "hunter2" not in window.notice.text + window.windowTitle() + stored_text(window)


def test_a_password_that_an_earlier_release_kept_is_not_passed_on(window, tmp_path):
    preferences = Preferences()
    preferences.set("recent sources", [SECRET, "rtsp://camera.test/live"])
    assert Sources(window, preferences, Notices(window)).recent == ["rtsp://camera.test/live"]
    save_lecture(tmp_path / "talk", Lecture("", (LectureStep("", "", "live", {}, {"stream": SECRET}),)))
    with Gallery(tmp_path / "gallery") as gallery:
        gallery.enrol("Ana", noise_samples(1, occasion=Occasion(SECRET)))
    assert [b"hunter2" in path.read_bytes() for path in tmp_path.iterdir()] == [False, False]
