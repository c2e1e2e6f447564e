"""A new system is one file and one registry line, and is then in every command and on every page."""

import json
from itertools import chain
from pathlib import Path

import pytest
from PySide6.QtCore import Qt

from engine.files.databases.samples import TRAINING_PEOPLE
from engine.progress import silent
from engine.systems import registry
from liv_gui.cli.main import main
from tests import toy_system
from tests.liv_gui.answers import tick_only
from tests.staging import people_folder, pictures

ANA, BEN = "s7", "s13"


@pytest.fixture
def liv(capsys):
    def run(*arguments):
        assert main([*map(str, arguments), "--json"]) == 0, capsys.readouterr().err
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def database(att_faces, tmp_path):
    return people_folder(tmp_path / "lab", att_faces, {name: name for name in TRAINING_PEOPLE[:12]}, 3)


@pytest.fixture(autouse=True)
def toy(monkeypatch, liv, database, att_faces):
    """Registered and trained, with two people enrolled."""
    monkeypatch.setitem(registry.SCORERS, "toy", "tests.toy_system:ToyScorer")
    liv("train", "toy", database, "--out", toy_system.ToyScorer.model_path("toy"), "--set", "floor=0.1")
    for name, person in (("Ana", ANA), ("Ben", BEN)):
        liv("enroll", name, *pictures(att_faces, person, 1, 2, 3))


def choose(chooser, until):
    until(lambda: chooser.findText("toy") >= 0)
    chooser.setCurrentText("toy")


def run_here(monkeypatch, job):
    """A child process would not see the registry's new line."""
    monkeypatch.setattr(job, "_perform", lambda work: work(progress=silent))


def test_it_is_one_short_file():
    assert len(Path(toy_system.__file__).read_text().splitlines()) < 60


def test_the_commands_have_it(liv, att_faces, database, tmp_path, monkeypatch):
    seen, extract = [], toy_system.ToyScorer.extract
    monkeypatch.setattr(toy_system.ToyScorer, "extract", lambda *both: seen.append(both) or extract(*both))

    def with_toy(*arguments):
        seen.clear()
        result = liv(*arguments, "--system", "toy")
        assert seen
        return result

    assert toy_system.ToyScorer.summary in json.dumps(liv("systems"))
    assert registry.load_system("toy").settings.floor == 0.1
    probe = att_faces / ANA / "4.pgm"
    true, false = (with_toy("verify", name, probe) for name in ("Ana", "Ben"))
    assert true["llr"] > false["llr"]
    assert with_toy("identify", probe)["candidates"][0]["name"] == "Ana"
    photos = [str(path) for person in (ANA, BEN) for path in pictures(att_faces, person, 1, 2)]
    assert sorted(chain(*with_toy("group", *photos)["groups"])) == sorted(photos)
    (result,) = with_toy("evaluate", database, "--train", "--no-report", "--out", tmp_path / "out")["systems"]
    assert result["system"] == "toy" and result["eval"]["eer"] < 0.4


def test_live_judges_a_claim_with_it(window, until, att_faces):
    page = window.show_page("live")
    choose(page.system_chooser, until)
    window.sources.open(att_faces / ANA / "4.pgm")
    llrs = {}
    for name in ("Ana", "Ben"):
        until(lambda: page.decisions.claim.count() == 2)
        page.decisions.claim.setCurrentText(name)
        until(lambda name=name: getattr(page.decisions.gauge.verification, "name", "") == name)
        llrs[name] = page.decisions.gauge.verification.llr
    assert list(page.bench.live_results) == ["toy"] and llrs["Ana"] > llrs["Ben"]


def test_decompose_takes_a_face_apart_with_it(window, until):
    page = window.show_page("decompose")
    choose(page.chooser, until)
    page.first.open_person("Ana")
    until(lambda: page.view.isVisible() and not page.worker.busy)
    notes = {tile.title: tile.note for tile in page.view.board.sheet.tiles}
    assert "of the difference" in notes["Identity signal"]
    assert notes["Structured noise"] == "none in this model"  # liv-plda, the page's first system, has some


def test_people_groups_photos_with_it(window, until, att_faces):
    page = window.show_page("people")
    page.tabs.buttons[1].click()
    choose(page.clustering.system, until)
    window.open_files([*pictures(att_faces, ANA, 1, 2), *pictures(att_faces, BEN, 1, 2)])
    until(lambda: page.clustering.cards)
    assert sum(len(card.samples) for card in page.clustering.cards) == 4
    assert page.clustering.summary.text().endswith("by toy")


def test_evaluate_measures_it(window, until, database, monkeypatch):
    page = window.show_page("evaluate")
    run_here(monkeypatch, page.evaluation)
    window.open_files([database])
    until(page.form.run_button.isEnabled)
    tick_only(page.form.systems, "toy")
    page.form.train.click()
    until(page.form.run_button.isEnabled)
    page.form.run_button.click()
    until(lambda: page.results.isVisible() or page.banner.text)
    assert [each.name for each in page.bench.analyses] == ["toy"], page.banner.text
    assert page.bench.analyses[0].group().eer < 0.4


def test_models_shows_its_card_and_trains_another(window, until, database, monkeypatch):
    page = window.show_page("models")
    cards, training = page.cards, page.training
    run_here(monkeypatch, training.job)
    (item,) = cards.models.findItems("toy", Qt.MatchFlag.MatchExactly)
    cards.models.setCurrentItem(item)
    until(lambda: not cards.reader.busy)
    assert cards.model.kind == "toy"
    cards.train_button.click()
    assert training.settings.editors["floor"].value() == 0.1
    window.open_files([database])
    training.train_button.click()
    until(training.train_button.isEnabled)
    training.use_button.click()
    until(lambda: window.systems.current.endswith("my-toy.livmodel"))
    assert isinstance(registry.load_system(window.systems.current).scorer, toy_system.ToyScorer)
