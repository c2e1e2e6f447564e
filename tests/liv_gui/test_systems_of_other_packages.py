"""The manual's package, and some broken ones, laid out as pip installs them."""

import importlib
import json
import re
import sys
import tomllib
from pathlib import Path

import pytest
from PySide6.QtCore import Qt

from engine.files.locations import data_folder
from engine.systems import plugins, registry
from liv_gui.cli.main import main
from tests.liv_gui.answers import tick_only
from tests.staging import people_folder, pictures

MANUAL = (Path(__file__).parents[2] / "docs" / "training.md").read_text(encoding="utf-8")
FAULTY = """
from engine import Embedder
from tests.toy_system import ToyScorer as Trained

class Half(Embedder):
    pass

class Crashing(Embedder):
    summary = "It fails at work."

    def embed(self, face):
        raise RuntimeError("no GPU")
"""
BROKEN = {
    "absent": ("nowhere:System", "No module named 'nowhere'"),
    "leaving": ("leaving:System", "SystemExit: bye"),
    "half": ("faulty:Half", "lacks embed, summary"),
    "function": ("os:getcwd", "no subclass"),
    "gmm (faulty)": ("faulty:Crashing", "name is taken"),
    "a+b (faulty)": ("faulty:Crashing", "small letters"),
}


def forget():
    importlib.invalidate_caches()
    for cached in (plugins._declared, plugins.plugin_class):
        cached.cache_clear()
    for module in ("my_faces", "faulty"):
        sys.modules.pop(module, None)


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    project, code = (re.search(rf"```{kind}\n(.*?)```", MANUAL, re.DOTALL)[1] for kind in ("toml", "python"))
    ((group, entries),) = tomllib.loads(project)["project"]["entry-points"].items()
    entries |= {name.split()[0]: value for name, (value, _) in BROKEN.items()}
    entries |= {"crashing": "faulty:Crashing", "trained": "faulty:Trained"}
    (about := tmp_path / "site" / "my_faces-1.0.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: my-faces\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("\n".join([f"[{group}]", *map(" = ".join, entries.items())]))
    for name, text in (("my_faces", code), ("faulty", FAULTY), ("leaving", "raise SystemExit('bye')")):
        (about.parent / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(about.parent)
    forget()
    yield about.parent
    forget()


@pytest.fixture
def liv(capsys):
    def run(*arguments, status=0):
        assert main([*map(str, arguments), "--json"]) == status, capsys.readouterr().err
        return capsys.readouterr().err if status else json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def database(att_faces, tmp_path):
    return people_folder(tmp_path / "lab", att_faces, {f"s{n}": f"s{n}" for n in range(1, 13)}, 4)


def test_broken_ones_are_named_and_skipped(liv, att_faces):
    listed = {each["name"]: each for each in liv("systems")}
    assert listed["thumbnails"]["available"] and listed["gmm"]["available"]
    for name, (value, cause) in BROKEN.items():
        assert not listed[name]["available"]
        assert all(words in listed[name]["remedy"] for words in (value, "my-faces", cause))
    assert "liv train trained" in listed["trained"]["remedy"]
    photos = pictures(att_faces, "s3", 1, 2)
    assert "nowhere" in liv("group", *photos, "--system", "absent", status=1)
    assert "Crashing.embed failed: RuntimeError: no GPU" in liv(
        "group", *photos, "--system", "crashing", status=1
    )


def test_the_example_works_at_once_and_can_be_calibrated(liv, att_faces, database, tmp_path):
    for name in ("s3", "s7"):
        liv("enroll", name, *pictures(att_faces, name, 1, 2, 3))
    assert liv("identify", att_faces / "s7/4.pgm", "--system", "thumbnails")["candidates"][0]["name"] == "s7"
    command = ("evaluate", database, "--system", "thumbnails", "--no-report", "--out", tmp_path / "run")
    plain, trained = (liv(*command, *more)["systems"][0] for more in ((), ("--train",)))
    assert (plain["calibrated"], trained["calibrated"]) == (False, True) and plain["eval"]["auc"] > 0.8
    for name in ("thumbnails", "trained"):
        liv("train", name, database, "--out", data_folder() / "systems" / f"{name}.livmodel")
        assert registry.load_system(name).calibrated


def test_editing_the_code_drops_its_cached_vectors(site):
    before = registry.load_system("thumbnails").fingerprint
    (site / "my_faces.py").write_text((site / "my_faces.py").read_text().replace("32", "100"))
    forget()
    assert registry.load_system("thumbnails").fingerprint != before


def test_the_pages_have_it(window, until, database):
    models = window.show_page("models")
    for name in ("absent", "thumbnails"):
        (item,) = models.cards.models.findItems(name, Qt.MatchFlag.MatchExactly)
        models.cards.models.setCurrentItem(item)
        until(lambda: not models.cards.reader.busy)
        models.training.kind.setCurrentText(name)
    assert models.cards.model.card.summary.startswith("The correlation")
    live = window.show_page("live")
    until(lambda: live.system_chooser.findText("thumbnails") >= 0)
    page = window.show_page("evaluate")
    window.open_files([database])
    absent = page.form.systems.rows["absent"]
    assert absent.text(0) == "absent (unavailable)" and "nowhere" in absent.toolTip(0)
    tick_only(page.form.systems, "thumbnails")
    until(page.form.run_button.isEnabled)
    page.form.run_button.click()
    until(lambda: page.results.isVisible() or page.banner.text)
    assert [each.name for each in page.bench.analyses] == ["thumbnails"], page.banner.text
