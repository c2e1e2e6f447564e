"""The example's notes make claims about its pictures. These tests hold the pictures to them."""

import math
import shutil

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from engine import load_system
from engine.evaluation.results.saved_runs import read_run
from engine.evaluation.results.shipped_runs import SHIPPED_RUNS, shipped_run
from engine.files.databases import london
from liv_gui.lecture.staging import on_screen
from liv_gui.wording import percent
from tests.liv_gui.answers import choose, judged


def number(text):
    return float(text.strip("= ").replace("−", "-").replace(",", ""))


def said(window):
    """What the step in front shows, for its note to be checked against."""
    page = window.page
    if window.page_key == "live":
        return judged(window), [figure.text() for _, figure in page.condition_panel.rows if figure.text()]
    if window.page_key == "evaluate":
        now = page.bench.comparison
        view = page.results.views[page.results.key]
        if page.results.key == "breakdown":
            return {value: now.divided("gender").rates(each) for value, each in _groups(now)}
        return [tile.verdict for tile in view.tiles] if page.results.key == "errors" else _eers(now)
    if (trace := getattr(getattr(page, "view", None), "trace", None)) and trace.isVisible():
        return trace.shown
    board = getattr(getattr(page, "view", None), "board", None)
    return {cell.content.title: cell.content for cell in board.sheet.cells} if board else None


def _groups(comparison):
    return ((each.name, each) for each in comparison.divided("gender").analyses)


def _eers(comparison):
    return {each.name: comparison.shown(each).eer for each in comparison.analyses}


def own_ratio(cells):
    return number(next(title for title in cells if title.startswith("Own log ratio")).split()[-1])


@pytest.mark.parametrize("faces", ["att", "london"])
def test_it_is_given_with_page_down_alone_and_bears_its_notes_out(window, talk, qtbot, until, request, faces):
    if faces == "london":
        data = request.getfixturevalue("shared_data")
        shutil.copytree(data / "london", london.london_folder())
        shutil.copy(data / "london-people.csv", london.table().path)
    choose(window, "Example lecture")
    until(lambda: talk.step)
    choose(window, "Present")
    until(lambda: window.isActiveWindow() and window.size() == window.screen().size())
    steps, seen = talk.lecture.steps, {}
    assert window.isFullScreen() and not talk.lecture.faces
    assert set().union(*(step.sample_sets for step in steps)) == {faces}
    for place, step in enumerate(steps, 1):
        until(lambda: not talk.staging.busy)
        assert (talk.caption.title.text(), talk.caption.place.text()) == (
            step.title,
            f"{place} of {len(steps)}",
        )
        assert (talk.staging.remarks, window.notice.text, window.page_key) == ([], "", step.page)
        kept = on_screen(window).controls
        plain = {name: value for name, value in step.controls.items() if not isinstance(value, dict)}
        assert {name: kept[name] for name in plain} == plain
        assert step.page != "decompose" or window.page.view.isVisible()
        qtbot.wait(20)
        assert window.page.size() == window.frame.size(), step.title
        assert window.page.height() > 0.75 * window.height()
        assert {key for key, part in window.page.surroundings().items() if part.isVisible()} <= set(
            step.about
        )
        if step.source and step.source.get("playing"):
            _check_the_print(window.page, until)
        else:  # a playing clip has no verdict at the moment when it starts again
            seen[step.title] = said(window)
        qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_PageDown)
    assert window.notice.text == "This is the last step."
    assert window.galleries.own.people() == [] and not window.lectern.unsaved()
    _check_decompositions(seen)
    _check_the_morph(seen["One picture for two people"])
    _check_verdicts(seen, faces == "london")
    _check_errors(seen, faces == "london")


def _check_the_print(page, until):
    until(lambda: page.decisions.verdict.text == "Only a picture")
    assert page.decisions.gauge.verification.probability > 0.99
    until(lambda: page.solidity.inset.isVisible() and page.solidity.inset.image)


def _check_the_morph(shown):
    assert [each.verdict for each in shown.answers.values()] == ["accept", "accept"]
    assert 0 < shown.stretch[0] < shown.weight < shown.stretch[1] < 1


def _check_decompositions(seen):
    assert (
        own_ratio(seen["Two pictures, two explanations"])
        > 0
        > own_ratio(seen["When one identity will not do"])
    )
    bare, trusting, masked = (
        number(x.figure) for x in [*seen["What is hidden is summed over too"].values()][-3:]
    )
    assert masked - trusting > (bare - trusting) / 2 > 0


def _check_verdicts(seen, on_london):
    true, false = seen["Is this who they claim to be?"][0], seen["Somebody else tries"][0]
    assert (true.verdict, false.verdict) == ("accept", "reject")
    raw = seen["The raw posterior is sure, and wrong"][0]
    if on_london:  # a false claim
        assert raw.raw_llr > 7 and raw.verdict == "reject" and raw.llr == pytest.approx(false.llr)
    else:  # a true one
        assert raw.raw_llr < -7 and raw.verdict == "undecided"
    why = [each.figure for each in seen["Why this verdict?"].values() if getattr(each, "figure", "")]
    room, changed = seen["Check it with a calculator"], seen["The prior matters"]
    assert number(why[0]) == pytest.approx(raw.raw_llr, abs=0.06)
    assert why[1:] == [*room[1][:-2], room[1][-1]]
    for answer, (*terms, odds, chance) in (room, changed):
        assert answer.llr == pytest.approx(raw.llr)
        assert sum(map(number, terms)) == pytest.approx(number(odds))
        assert percent(1 / (1 + math.exp(-number(odds)))) == chance == percent(answer.probability)
    assert changed[0].verdict == ("undecided" if on_london else "accept")
    assert seen["Who is this? Perhaps a stranger"][0].unknown > 0.9


def _check_errors(seen, on_london):
    room, days = seen["How often is it wrong? In one room"], seen["And on different days?"]
    assert 0.01 < room["liv-landmarks"] < room["liv-plda"] < room["bnface"] < room["eigenfaces"]
    assert all(days[name] > room[name] for name in room)
    assert all(abs(days[name] - days["eigenfaces"]) < 0.03 for name in ("liv-plda", "bnface"))
    groups = seen["Is it wrong more often for some?"]
    assert (groups["female"].fmr > groups["male"].fmr) == on_london
    assert set(seen["Look at the mistakes"]) == {"Wrongly accepted"}


def test_the_london_faces_are_offered_once(window, talk, until):
    offers = []
    for _ in range(2):
        choose(window, "Example lecture")
        until(lambda: talk.step)
        offers.append(window.notice.action_button.text())
        choose(window, "Close the lecture")
    assert offers == ["Download them…", "Present"]


@pytest.mark.parametrize("name", SHIPPED_RUNS)
def test_the_shipped_scores_are_those_of_the_shipped_models(name):
    for result in read_run(shipped_run(name)):
        model = load_system(result.name).model.fingerprint
        assert result.record["Model"] == f"{result.name}, {model}", "Run benchmarks/ship_runs.py."
        assert result.pictures is None
