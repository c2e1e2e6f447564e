"""The views of masks, alignment, pose and light, through their real widgets."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from engine.vision.augmentation.occluders import occluder_mask
from liv_gui.panels.decompose.subject import Selection
from liv_gui.panels.decompose.views.masks import CANVAS


@pytest.fixture
def page(window, att_face):
    page = window.show_page("decompose")
    page.first.select(Selection("one", tuple(att_face("s3", number) for number in (1, 3))))
    return page


@pytest.fixture
def shown(page, until):
    """Waits for the page, and gives the first content of each title."""

    def wait(title=None):
        if title:
            page.view_list.choose(title)
        until(lambda: not page.worker.busy and page.view.isVisible())
        return {cell.content.title: cell.content for cell in reversed(page.view.board.sheet.cells)}

    return wait


def test_a_mask_is_painted_erased_and_picked(page, shown, qtbot):
    page.choose_system("liv-plda")
    shown("Behind a cover")
    view = page.view
    view.origin.buttons[1].click()
    assert shown()["How unsure"].values[occluder_mask("sunglasses")].min() > 0
    view.occluder.setCurrentText("Nothing")
    assert not shown()["How unsure"].values.any()
    area = next(area for tile, area in view.board.placed() if tile.title == CANVAS)
    left, right = ((area.topLeft() + QPointF(x, 0.8) * area.width()).toPoint() for x in (0.2, 0.8))
    qtbot.mousePress(view.board, Qt.MouseButton.LeftButton, pos=left)
    qtbot.mouseMove(view.board, right)
    qtbot.mouseRelease(view.board, Qt.MouseButton.LeftButton, pos=right)
    doubt = shown()["How unsure"].values
    assert doubt[56, 14:56].all() and not doubt[:45].any()
    qtbot.mouseClick(view.board, Qt.MouseButton.RightButton, pos=left)
    doubt = shown()["How unsure"].values
    assert doubt[56, 14] == 0 < doubt[56, 50]
    view.own_controls()["hidden_pixels"].write("ff" * 613)
    assert shown()["With the mask left out"].figure == "+0.00"
    view.clear_button.click()
    assert shown()["With the mask left out"].figure == shown()["Trusting every pixel"].figure


@pytest.mark.parametrize("system", ["liv-plda", "liv-plda+mask"])
def test_a_cover_is_found_and_filled_in(page, shown, system):
    page.choose_system(system)
    tiles, lenses = shown("Behind a cover"), occluder_mask("sunglasses")
    assert ("as this model infers" in tiles[CANVAS].note) == ("mask" in system)
    assert (tiles["How unsure"].values[lenses] > 0).mean() > 0.8
    assert tiles["Expected"].values[lenses].mean() > 80
    trusting, masked = (
        float(tiles[title].figure.replace("−", "-"))
        for title in ("Trusting every pixel", "With the mask left out")
    )
    assert masked > trusting


def test_no_cover_is_found_on_a_bare_face(page, shown):
    shown("Behind a cover")
    page.view.occluder.setCurrentText("Nothing")
    assert shown()[CANVAS].note == "no cover found" and not shown()["How unsure"].values.any()


def test_the_posterior_follows_the_slider(page, shown):
    def across():
        return float(page.view.readings[0].text().split()[0].replace("−", "-"))

    shown("Alignment")
    before = across()
    page.view.sliders[0].set_value(page.view.sliders[0].value - 5)
    shown()
    assert across() - before == pytest.approx(-5, abs=0.7)
    assert all(len(plot.listDataItems()) == 2 for plot in page.view.plots)


def test_a_person_is_shown_in_every_pose(page, shown):
    page.choose_system("liv-tied")
    poses = [tile for tile in shown("Change the face").values() if getattr(tile, "share", None) is not None]
    assert len(poses) == 5
    assert sum(tile.share for tile in poses) == pytest.approx(1)
    assert [tile.outlined for tile in poses] == [tile.share > 0.5 for tile in poses]


def test_the_lamp_lights_the_side_that_it_stands_on(page, shown):
    shown("Light")
    for azimuth in (-70, 70):
        page.view.sliders[0].set_value(azimuth)
        relit = shown()["Relit"].values
        assert np.sign(relit[:, 35:].mean() - relit[:, :35].mean()) == np.sign(azimuth)
    face, even = (shown()[title].values.mean() for title in ("Face", "Evenly lit"))
    assert even == pytest.approx(face, rel=0.06)  # taking the light off must not lighten the skin


def test_live_offers_the_options_and_their_combinations(window, until):
    chooser = window.show_page("live").system_chooser
    until(lambda: chooser.findData("liv-plda+mask+registration") >= 0)
    chooser.setCurrentIndex(chooser.findData("liv-plda+mask+registration"))
    assert window.systems.current == "liv-plda+mask+registration"
