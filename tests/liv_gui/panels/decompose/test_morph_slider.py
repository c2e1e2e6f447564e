"""The morph from face A to face B, in the view that swaps their noise."""

import pytest

from engine import load_system
from engine.explain.morphs import located_morph
from liv_gui.panels.decompose.subject import Selection


def test_the_slider_passes_through_a_stretch_where_both_are_accepted(window, until, att_face):
    page = window.show_page("decompose")
    people = [tuple(att_face(person, number) for number in range(1, 6)) for person in ("s3", "s9")]
    page.first.select(Selection("one", people[0]))
    page.second.select(Selection("other", people[1]))
    page.view_list.choose("Swap the noise")
    view, trace = page.view, page.view.trace

    def verdict_at(weight):
        view.weight.set_value(weight)
        until(lambda: not page.worker.busy and trace.isVisible())
        return trace.verdict.text().partition(":")[0]

    view.morph.click()
    assert [verdict_at(0), verdict_at(1)] == ["Passes for A", "Passes for B"]
    start, end = trace.shown.stretch
    assert 0 < start < 0.6 < end < 1 and verdict_at(0.6) == "Passes for both"
    assert list(trace.shown.log_odds) == ["liv-landmarks", "liv-appearance"]
    for name, rows in trace.shown.log_odds.items():
        system, blend = load_system(name), located_morph(people[0][0], people[1][0], 0.6)
        expected = [
            system.compare([*map(system.describe, own[1:])], system.describe(blend)).llr[0] for own in people
        ]
        assert rows[:, 6] == pytest.approx(expected, abs=0.01)

    page.second.select(Selection("other", people[1][:1]))
    verdict_at(0.5)
    assert [tile.note for tile in view.board.sheet.tiles[:2]] == ["", "enrolled itself"]
    view.morph.click()
    until(lambda: not trace.isVisible())
    assert view.board.sheet.tiles[-1].title == "B in A's picture"
