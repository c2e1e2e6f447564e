"""Wherever liv-deep is chosen without weights, the download is offered and the choice then goes ahead."""

import bz2

import pytest
from PySide6.QtCore import Qt

from engine.training import deep
from liv_gui.panels.dialogs.weights import WeightsDialog
from tests.file_server import file_server as file_server
from tests.staging import pictures
from tests.tiny_network import write_network
from tests.tiny_resnet import publish, tiny_resnet
from tests.tiny_resnet import resnet as resnet

DEEP = "liv-deep"


def pick(chooser, until):
    until(lambda: chooser.findData(DEEP) >= 0)
    assert chooser.itemText(chooser.findData(DEEP)) == "liv-deep (download)"
    chooser.setCurrentIndex(chooser.findData(DEEP))


def offer(window):
    dialog = window.findChild(WeightsDialog)
    assert dialog.isVisible() and "21 MB" in dialog.offer.text() and "public domain" in dialog.offer.text()
    return dialog


def test_one_click_on_live_downloads_the_resnet_and_uses_it(window, until, file_server, monkeypatch, resnet):
    published = publish(monkeypatch, file_server, "dlib", "resnet.dat", resnet.read_bytes())
    chooser, stages = window.show_page("live").system_chooser, set()
    pick(chooser, until)
    dialog = offer(window)
    assert published.sha256 in dialog.checksum.text() and not file_server.asked
    assert chooser.currentData() == window.systems.current != DEEP
    dialog.job.progressed.connect(lambda step: stages.add(step.stage))
    dialog.download_button.click()
    until(lambda: window.systems.current == DEEP)
    assert chooser.currentText() == DEEP and not dialog.isVisible() and "Downloading, kB" in stages


def test_decompose_goes_on_to_the_maps_of_two_systems(window, until, file_server, monkeypatch, att_faces):
    publish(monkeypatch, file_server, "dlib", "net.dat.bz2", bz2.compress(tiny_resnet().content))
    page = window.show_page("decompose")
    page.first.open_files(pictures(att_faces, "s3", 1, 2))
    pick(page.chooser, until)
    offer(window).download_button.click()
    until(lambda: page.entry.title == "Where it looks" and page.view.isVisible() and not page.worker.busy)
    tiles = {tile.title: tile for tile in page.view.board.sheet.tiles}
    assert {DEEP, "liv-landmarks"} <= tiles.keys() and tiles["Compared with"].note == "A's next picture"
    assert abs(tiles[DEEP].values).max() == pytest.approx(100) and window.systems.current != DEEP


def test_a_failed_or_declined_download_changes_nothing(window, until, file_server, monkeypatch, tmp_path):
    publish(monkeypatch, file_server, "dlib", "net.dat", tiny_resnet().content)
    file_server.files["/net.dat"] = b"Sign in to use this network"
    pick(window.show_page("live").system_chooser, until)
    dialog = offer(window)
    dialog.download_button.click()
    until(lambda: not dialog.job.running)
    assert "wrong checksum" in dialog.banner.text and deep.status().chosen is None
    dialog.close_button.click()
    deep.choose_weights(write_network(tmp_path / "net.onnx"))
    window.systems.refresh()
    until(lambda: window.systems.find(DEEP).remedy is None)
    assert window.systems.current != DEEP


def on_people(window, until):
    pick(window.show_page("people").clustering.system, until)


def on_evaluate(window, until):
    systems = window.show_page("evaluate").form.systems
    window.systems.list_once()
    until(lambda: systems.rows)
    systems.rows[DEEP].setCheckState(0, Qt.CheckState.Checked)


def in_a_comparison(window, until):
    menu = window.show_page("live").decisions.systems_button.menu()
    until(lambda: window.systems.choices)
    menu.aboutToShow.emit()
    menu.list.rows[DEEP].setCheckState(0, Qt.CheckState.Checked)


def on_its_card(window, until):
    cards = window.show_page("models").cards
    until(lambda: window.systems.choices)
    cards.models.setCurrentItem(cards.models.findItems(DEEP, Qt.MatchFlag.MatchExactly)[0])
    assert cards.weights_button.isVisible()
    cards.weights_button.click()


def in_training(window, until):
    training = window.show_page("models").training
    until(lambda: window.systems.choices)
    training.choose(DEEP, {})
    training.train_button.click()


@pytest.mark.parametrize("choose", [on_people, on_evaluate, in_a_comparison, on_its_card, in_training])
def test_every_other_place_offers_it_too(window, until, choose):
    choose(window, until)
    assert offer(window).download_button.isEnabled()


def test_an_unclear_range_is_asked_for(window, until, tmp_path):
    window.show_weights()
    dialog = offer(window)
    dialog.choose(write_network(tmp_path / "net.onnx", gain=1e-4))
    until(dialog.question.isVisible)
    assert "does not show which range" in dialog.banner.text and deep.status().chosen is None
    dialog.range_buttons["sface"].click()
    until(lambda: dialog.name.text() == "net.onnx (sface)")
    assert not dialog.question.isVisible() and dialog.learn_button.isVisible()
