"""The Decompose page's views of BNFace and its baselines, with the shipped models."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from engine.files.databases.samples import sample_pictures
from engine.systems.registry import load_system
from liv_gui.panels.decompose.sheet import Words

WAIT = 60_000  # a cold start compiles kernels


@pytest.fixture
def show(qtbot, window, att_faces):
    """Opens a view on one picture of s3, with two others as the claimed person if asked."""
    page, pictures = window.show_page("decompose"), sample_pictures(att_faces, "s3")

    def show(title, system, *, claim):
        page.view_list.choose(title)
        page.choose_system(system)
        for subject, paths in ((page.first, pictures[:1]), (page.second, pictures[1:3]))[: 1 + claim]:
            subject.open_files(paths)
            qtbot.waitUntil(lambda subject=subject: bool(subject.selection), timeout=WAIT)
        settle(qtbot, page)
        return page

    return show


def settle(qtbot, page):
    qtbot.waitUntil(lambda: page.view.isVisible() and not page.worker.busy, timeout=WAIT)
    page.view.grab()  # paints it


def number(figure):
    return float(figure.replace("−", "-").replace(",", ""))


def raw_score(page):
    system = load_system(page.chooser.name)
    probe, gallery = (
        [system.describe(f) for f in side.selection.faces()] for side in (page.first, page.second)
    )
    return float(system.compare(np.array(gallery), np.array(probe)).raw_llr[0])


def words(page):
    return [cell.content for cell in page.view.board.sheet.cells if isinstance(cell.content, Words)]


def titles(page):
    return [tile.title for tile in page.view.board.sheet.tiles]


def test_the_network_needs_no_claim_and_offers_one(show):
    page = show("Bayesian network", "bnface", claim=False)
    drawing, places = page.view.diagram.drawing, page.view.diagram.places()
    assert page.second_bar.isVisible()
    assert drawing.verdict[0].title == "No claim yet"
    assert len(places.nodes) == 7
    assert len(list(places.arrows())) == 12
    assert all(posterior.sum() == pytest.approx(1) for posterior in drawing.explained.posteriors.values())
    assert "node EN in the world's network" in page.view.diagram.tip_at(places.nodes["EN"].center())


def test_clicking_a_feature_marginalises_it_out_and_its_switch_brings_it_back(show, qtbot):
    page = show("Bayesian network", "bnface", claim=True)
    diagram = page.view.diagram
    whole = diagram.drawing
    assert number(whole.verdict[0].figure) == pytest.approx(raw_score(page), abs=0.06)

    qtbot.mouseClick(diagram, Qt.MouseButton.LeftButton, pos=diagram.places().boxes[4].center().toPoint())
    settle(qtbot, page)
    assert diagram.drawing.explained.seen.tolist() == [True, True, True, True, False, True]
    assert diagram.drawing.explained.shares[4] == 0
    assert diagram.drawing.verdict[0].figure != whole.verdict[0].figure
    assert not np.array_equal(diagram.drawing.explained.implied[4], whole.explained.implied[4])

    page.view.switches[4].click()
    settle(qtbot, page)
    assert diagram.drawing.verdict[0].figure == whole.verdict[0].figure

    for switch in page.view.switches:
        switch.click()
    settle(qtbot, page)
    assert diagram.drawing.verdict[0].figure == "+0.00"


@pytest.mark.parametrize(
    ("system", "maps"),
    [
        ("gmm", ["For and against"]),
        ("hmm", ["Best path", "For and against"]),
        ("p2dhmm", ["Best path", "For and against"]),
    ],
)
def test_block_models_show_their_path_and_their_ratios(system, maps, show):
    page = show("Why this verdict", system, claim=True)
    assert titles(page) == ["Enrolled", *maps, "LBP codes"]
    (raw,) = (each for each in words(page) if each.title == "Raw log ratio")
    assert number(raw.figure) == pytest.approx(raw_score(page), abs=0.06)


def test_the_slider_rebuilds_the_face_from_fewer_directions(show, qtbot):
    page = show("Signal and noise", "eigenfaces", claim=False)
    assert page.view.subspace.isVisible() and not page.view.below.isVisible()
    page.view.subspace.start.setValue(8)
    qtbot.keyClick(page.view.subspace.share, Qt.Key.Key_Home)
    settle(qtbot, page)
    tiles = {tile.title: tile for tile in page.view.board.sheet.tiles}
    assert list(tiles)[3:5] == ["Mean", "No. 8"]
    assert np.array_equal(tiles["Reconstruction"].pixels, tiles["Mean"].pixels)
