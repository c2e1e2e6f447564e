"""Drawing a lecture's steps as the window presents them, in an off-screen window."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QEventLoop, QRect, QSize, Qt, QTimer
from PySide6.QtWidgets import QWidget

from engine.files.media.images import write_image
from liv_gui.lecture.lectern import Lectern
from liv_gui.lecture.steps import Lecture, LectureStep
from liv_gui.panels.decompose.painting import rgb_of
from liv_gui.state import Notices

SCREEN = QSize(1920, 1080)
_STILL_MILLISECONDS = 500  # time for the gauges' animations and the tables' delayed updates


class Slide(NamedTuple):
    step: LectureStep
    picture: Path
    page: QRect
    """The part of the picture below the title and the note."""
    remarks: list[str]
    sample_sets: set[str]


def slides(
    window: QWidget, lectern: Lectern, notices: Notices, lecture: Lecture, folder: Path
) -> Iterator[Slide]:
    """Draw each step into `folder`, and yield its slide. No camera or stream is opened."""
    window.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    window.setFixedSize(SCREEN)
    window.showFullScreen()
    talk, caption, warnings = lectern.talk, lectern.caption, []
    notices.posted.connect(lambda text, level, _: warnings.append(text) if level != "info" else None)
    lectern.projection.start(alone=True)
    talk.staging.devices = False
    talk.lecture = lecture
    digits = max(len(str(len(lecture.steps))), 2)
    for index, step in enumerate(lecture.steps):
        warnings.clear()
        talk.go_to(index)
        _run_while(lambda: talk.staging.busy)
        _run_for(_STILL_MILLISECONDS)
        _run_while(lambda: talk.staging.page_is_busy)
        screen = window.grab().toImage()
        below = round(caption.height() * screen.devicePixelRatio())
        picture = folder / f"step-{index + 1:0{digits}}.png"
        write_image(picture, rgb_of(screen))
        remarks = list(dict.fromkeys([*talk.staging.remarks, *warnings]))
        stand_ins = {"att" for remark in remarks if "sample" in remark}
        yield Slide(
            step, picture, screen.rect().adjusted(0, below, 0, 0), remarks, step.sample_sets | stand_ins
        )


def _run_while(condition: Callable[[], bool]) -> None:
    while condition():
        _run_for(20)


def _run_for(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()
