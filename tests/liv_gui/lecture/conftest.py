import pytest

from liv_gui.lecture.steps import Lecture


@pytest.fixture
def talk(window, until):
    window.show_page("live")
    window.localisers.prepare()
    until(lambda: window.systems.choices and not window.localisers.preparing)
    return window.lectern.talk


@pytest.fixture
def show(talk, until):
    """Shows a step, and returns what the window has to say about it."""

    def show(step):
        talk.begin(Lecture("", (step,)))
        until(lambda: not talk.staging.busy)
        return talk.caption.remarks.text

    return show
