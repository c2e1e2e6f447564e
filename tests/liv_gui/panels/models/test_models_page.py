import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from engine.files.databases.samples import TRAINING_PEOPLE
from engine.files.locations import shipped_model
from engine.files.model_file import read_model
from engine.systems.registry import SCORERS, load_system
from engine.training.catalogue import make_settings, user_model_path, user_models
from engine.training.localiser import PARTS
from engine.vision.localiser import Localiser
from tests.liv_gui.answers import answer
from tests.staging import people_folder

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def page(window):
    return window.show_page("models")


def choose_card(page, title):
    models = page.cards.models
    models.setCurrentItem(models.findItems(title, Qt.MatchFlag.MatchExactly)[0])


def test_a_card_is_read_and_a_damaged_file_is_explained(page, qtbot, until, tmp_path):
    choose_card(page, "liv-pixels")
    until(lambda: page.cards.model)
    assert read_model(shipped_model("liv-pixels")).card.summary in page.cards.view.text
    qtbot.mouseClick(page.cards.train_button, LEFT)
    assert page.training.isVisible()
    assert page.training.settings.values == dict(page.cards.model.settings)
    (tmp_path / "cut.livmodel").write_bytes(shipped_model("liv-pixels").read_bytes()[:999])
    page.open_files([tmp_path / "cut.livmodel"])
    until(lambda: "cut.livmodel is damaged" in page.cards.view.text)
    assert not page.cards.use_button.isEnabled()


def test_an_own_model_is_deleted_only_after_a_second_click(page, window, qtbot, until):
    path = user_model_path("mine")
    read_model(shipped_model("liv-pixels")).save(path)
    page.open_files([path])
    qtbot.mouseClick(page.cards.delete_button, LEFT)
    assert user_models() == [path]
    qtbot.mouseClick(window.notice.action_button, LEFT)
    until(page.cards.delete_button.isHidden)
    assert user_models() == []


def test_the_form_of_every_model_starts_at_its_defaults(page):
    for kind in (*SCORERS, *PARTS):
        page.training.choose(kind, {})
        assert make_settings(kind, page.training.settings.values) == make_settings(kind, {})


def test_training_draws_its_curve_and_the_result_is_used_at_once(page, qtbot, until, att_faces, tmp_path):
    training = page.training
    qtbot.mouseClick(page.tabs.buttons[1], LEFT)
    training.kind.setCurrentText("liv-pixels")
    page.open_files([people_folder(tmp_path, att_faces, {name: name for name in TRAINING_PEOPLE[:8]}, 3)])
    training.data.mode.setCurrentIndex(2)
    training.settings.editors["iterations"].setValue(4)
    qtbot.mouseClick(training.train_button, LEFT)
    until(training.train_button.isEnabled)
    assert "Calibrated on 2 dev people" in training.facts.text()
    shown = [each.text() for each in training.errors.findChildren(QLabel)]
    assert {"Equal error rate", "Yours", "Shipped"} <= set(
        shown
    ) and "eval people" in training.errors.whom.text()
    for lose in (training.train_button.click, page.window().quit):
        lose()
        assert "liv-pixels model that you have trained is not saved" in answer(page.window(), "Cancel")
    curve = training.curve.line.getData()[1]
    assert len(curve) >= 2
    assert (np.diff(curve) >= 0).all()
    qtbot.mouseClick(training.use_button, LEFT)
    until(lambda: page.window().systems.current == str(user_model_path("my-liv-pixels")))
    assert load_system(page.window().systems.current).settings.iterations == 4
    assert not page.unsaved()
    user_model_path("precious").write_text("earlier")
    training.name.setText("precious")
    qtbot.mouseClick(training.save_button, LEFT)
    assert "already have" in training.problem.text
    assert user_model_path("precious").read_text() == "earlier"


def test_training_is_cancelled_and_a_missing_folder_is_asked_for(page, qtbot, until):
    training = page.training
    qtbot.mouseClick(page.tabs.buttons[1], LEFT)
    qtbot.mouseClick(training.train_button, LEFT)
    qtbot.mouseClick(training.progress.cancel_button, LEFT)
    until(training.train_button.isEnabled)
    assert (training.message.title.text(), training.model, user_models()) == (
        "Training was cancelled",
        None,
        [],
    )
    training.kind.setCurrentText("Shape model")
    qtbot.mouseClick(training.train_button, LEFT)
    assert "annotated pictures" in training.problem.text


def test_a_slider_moves_the_shape_along_its_mode(page, qtbot, until):
    modes, space = page.modes, Localiser.shipped().shape_model.space
    qtbot.mouseClick(page.tabs.buttons[2], LEFT)
    until(lambda: modes.sliders)
    qtbot.keyClick(modes.sliders[1], Qt.Key.Key_End)
    expected = np.zeros(space.mode_count)
    expected[1] = space.limit
    assert space.coefficients(modes.view.frame.faces[0].points) == pytest.approx(expected, abs=0.05)
    qtbot.mouseClick(modes.mean_button, LEFT)
    assert space.coefficients(modes.view.frame.faces[0].points) == pytest.approx(0 * expected, abs=0.05)


def test_a_fit_is_replayed_to_its_end(page, qtbot, until, tmp_path):
    replay = page.replay
    qtbot.mouseClick(page.tabs.buttons[3], LEFT)
    until(lambda: replay.replay)
    face = replay.replay.face
    for key, expected in ((Qt.Key.Key_End, face.points), (Qt.Key.Key_Home, face.iterations[0])):
        qtbot.keyClick(replay.slider, key)
        assert np.array_equal(replay.view.frame.faces[0].points, expected)
    assert replay.replay.remaining[0] > replay.replay.remaining[-1] == 0
    page.open_files([tmp_path / "missing.png"])
    until(lambda: "missing.png" in replay.empty.text.text())
