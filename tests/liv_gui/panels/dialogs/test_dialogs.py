from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction

from engine.files.databases import london
from engine.files.databases.shipped import shipped_protocol
from liv_gui.panels.dialogs.london import LondonDialog
from liv_gui.panels.dialogs.weights import WeightsDialog
from tests.file_server import dead_url as dead_url
from tests.file_server import file_server as file_server
from tests.file_server import sha256
from tests.staging import encode_png
from tests.tiny_network import write_network
from tests.tiny_resnet import publish

PATIENCE = 120_000


def from_menu(window, words, kind):
    next(action for action in window.findChildren(QAction) if words in action.text()).trigger()
    return window.findChild(kind)


def run(qtbot, dialog, button):
    with qtbot.waitSignal(dialog.job.ended, timeout=PATIENCE):
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)


def test_the_london_faces_arrive_and_play(file_server, window, qtbot, monkeypatch):
    monkeypatch.setattr(london, "BASE_URL", file_server.url)
    content = encode_png(np.zeros((40, 40, 3), np.uint8))
    few = [replace(original, sha256=sha256(content)) for original in london.originals()[:2]]
    file_server.files = {original.url.removeprefix(file_server.url): content for original in few}
    file_server.files["/data-raw/london_info.csv"] = table = (
        b"face_id,face_age,face_gender,face_eth\n002,31,a,b_c\n"
    )
    monkeypatch.setattr(london, "_TABLE_SHA256", sha256(table))
    monkeypatch.setattr(london, "originals", lambda: few)
    dialog = from_menu(window, "London", LondonDialog)
    assert file_server.asked == [] and not dialog.play_button.isVisible()
    run(qtbot, dialog, dialog.download_button)
    assert dialog.state.text().startswith("2 of 2 pictures") and london.is_downloaded()
    described = {x.subject: x.metadata for x in shipped_protocol("london").groups["eval"].samples}
    assert described["002"] == {"gender": "a", "ethnicity": "b c", "age": "30 and over"}
    qtbot.mouseClick(dialog.play_button, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: window.sources.feed.latest is not None, timeout=PATIENCE)
    assert window.page_key == "live" and not dialog.isVisible()


def test_offline_the_dialog_says_so(dead_url, window, qtbot, monkeypatch):
    monkeypatch.setattr(london, "BASE_URL", dead_url)
    dialog = from_menu(window, "London", LondonDialog)
    run(qtbot, dialog, dialog.download_button)
    assert "offline" in dialog.banner.text and dialog.download_button.isEnabled()


def test_downloaded_weights_make_liv_deep_available(file_server, window, qtbot, monkeypatch, tmp_path):
    publish(monkeypatch, file_server, "sface", "sface.onnx", write_network(tmp_path / "n.onnx").read_bytes())
    dialog = from_menu(window, "Weights", WeightsDialog)
    dialog.network.setCurrentIndex(dialog.network.findData("sface"))
    qtbot.waitUntil(lambda: dialog.name.text() == "No weights yet")
    assert not dialog.use_button.isEnabled() and not dialog.learn_button.isEnabled()
    with qtbot.waitSignal(window.systems.listed, timeout=PATIENCE):
        run(qtbot, dialog, dialog.download_button)
    assert dialog.name.text() == "sface.onnx (sface)" and "Uncalibrated" in dialog.banner.text
    assert dialog.learn_button.isEnabled()
    run(qtbot, dialog, dialog.gallery_button)
    assert "The gallery would serve with 20 people" in dialog.banner.text
    assert [choice.remedy for choice in window.systems.choices if choice.name == "liv-deep"] == [None]
    qtbot.mouseClick(dialog.use_button, Qt.MouseButton.LeftButton)
    assert window.systems.current == "liv-deep"
