"""A walk through every page, tab and dialog, filled with people, files and systems whose names are markup."""

import numpy as np
from PySide6.QtWidgets import QDialog

from engine.gallery import Sample
from liv_gui.panels.decompose.registry import VIEWS
from liv_gui.panels.dialogs.job_dialog import JobDialog
from liv_gui.workers.worker import Worker
from tests.staging import people_folder, pictures, write_scene

MARKUP = "&lt;u&gt; <u>Zoë"
"""As rich text it would lose its tags and its entities."""


def screens(window, until, att_faces, att_face, folder):
    """Yields a title, and the window or dialog, whenever another screen is in view."""

    def settle():
        until(lambda: not any(worker.busy for worker in window.findChildren(Worker)))

    window.localisers.prepare()
    until(lambda: window.systems.choices)
    for key in window.page_buttons:
        window.show_page(key)
        settle()
        yield f"{key}, empty", window
    for name, person in ((MARKUP, "s3"), ("王 & Co", "s7")):
        window.galleries.current.enrol(name, [Sample(att_face(person, n), origin=MARKUP) for n in (1, 2, 3)])
    window.galleries.changed.emit()
    window.sources.open(att_faces / "s3" / "5.pgm")
    for walk in (_live, _decompose, _people, _evaluate, _models):
        page = window.show_page(walk.__name__.removeprefix("_"))
        for title in walk(page, until, att_faces, folder):
            settle()
            dialog = next((each for each in page.findChildren(QDialog) if each.isVisible()), None)
            yield f"{window.page_key}, {title}", dialog or window
    for show in (window.show_london, window.show_weights):
        show()
        settle()
        (dialog,) = (each for each in window.findChildren(JobDialog) if each.isVisible())
        yield dialog.windowTitle(), dialog
        dialog.close()


def _live(page, until, att_faces, folder):
    page.decisions.raw_switch.click()
    for index, mode in enumerate(page.modes.buttons):
        mode.click()
        page.details.tabs.setCurrentIndex(index)
        until(lambda: len(page.bench.live_results) == len(page.bench.workers))
        yield mode.text()
    page.modes.set_index(0)
    yield "the raw posterior above the attempts"


def _decompose(page, until, att_faces, folder):
    page.first.open_person(MARKUP)
    page.second.open_files(pictures(att_faces, "s3", 6))
    until(lambda: page.first.selection.stored and page.second.selection)
    for entry in VIEWS:
        page.view_list.choose(entry.title)
        until(page.view.isVisible)
        yield entry.title


def _people(page, until, att_faces, folder):
    detail = page.browser.detail
    until(lambda: detail.names)
    yield "list"
    for ask in (detail.rename_button, detail.merge_button):
        ask.click()
        yield ask.text()
    page.camera_button.click()
    yield "guided"
    page.guided.cancel_button.click()
    pair = write_scene(folder / "pair.png", att_faces / "s4" / "3.pgm", att_faces / "s8" / "1.pgm")
    page.open_files([*pictures(att_faces, "s4", 1, 2), pair])
    until(page.review.isVisible)
    yield "review"
    page.review.cancel_button.click()
    page.open_files([people_folder(folder / "class", att_faces, {"Ana": "s9", "Ben": "s13"})])
    until(page.summary.isVisible)
    yield "folders"
    page.summary.done_button.click()
    page.tabs.buttons[1].click()
    yield "no photos to group"
    page.open_files([*pictures(att_faces, "s3", 7, 8), *pictures(att_faces, "s4", 1, 2)])
    until(lambda: page.clustering.cards)
    yield "groups"


def _evaluate(page, until, att_faces, folder):
    random = np.random.default_rng(0)
    scores = {name: (random.normal(-2, 2, 200), random.normal(2, 2, 50)) for name in (MARKUP, "liv-plda")}
    page.open_labelled(scores, MARKUP)
    until(page.results.isVisible)
    tabs = page.results.tabs
    for index in range(tabs.count()):
        tabs.setCurrentIndex(index)
        yield tabs.tabText(index)
    page.open_labelled({"distances": scores[MARKUP][::-1]}, MARKUP)
    until(page.banner.isVisible)
    tabs.setCurrentIndex(0)
    yield "a warning above the plots"
    (file := folder / "marked.csv").write_text(f"{MARKUP},a,b\n1,0.5,0.3\n0,0.2,0.1\n", encoding="utf-8")
    for show in (page.exports.design_figure, page.fuse, lambda: page.import_scores([file])):
        show()
        (dialog,) = (each for each in page.findChildren(QDialog) if each.isVisible())
        yield dialog.windowTitle()
        dialog.reject()
    page.show_form()
    yield "form"
    page.form.more.click()
    yield "form with all options"


def _models(page, until, att_faces, folder):
    for tab in page.tabs.buttons:
        tab.click()
        yield tab.text()
    page.tabs.set_index(1)
    page.training.kind.setCurrentText("Shape model")
    yield "training the shape model"
