import re
import tomllib
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QKeySequence, QTextDocument

from engine.files.locations import manual_folder
from liv_gui.panels.dialogs.manual import Manual
from tests.liv_gui.answers import choose


def manual_pages():
    root = manual_folder()
    names = ("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "benchmarks/README.md")
    return [*(root / name for name in names), *root.glob("docs/*.md")]


def test_the_manual_follows_links_to_headings_and_shows_pictures(window, qtbot):
    choose(window, "Manual")
    manual = window.findChild(Manual)
    pages = manual.pages
    assert pages.toPlainText().startswith("LIV Studio")
    pages.setSource(QUrl("docs/live.md#decisions"))
    assert pages.cursorForPosition(pages.rect().topLeft()).block().position() > 1000
    picture = pages.document().resource(QTextDocument.ResourceType.ImageResource, QUrl("images/live.png"))
    assert 400 < picture.width() < pages.width()
    qtbot.keyClicks(manual.search, "claim\r")
    assert pages.textCursor().selectedText().lower() == "claim" and manual.isVisible()
    manual.back_button.click()
    assert pages.source().fileName() == "README.md"


def test_the_list_of_keys_has_every_key(window):
    page = window.show_page("live")
    choose(window, "Keys")
    pages = window.findChild(Manual).pages
    assert pages.source().fragment() == "keys" and pages.verticalScrollBar().value() > 0
    listed = set(re.split(r", |\n|\ufdd0|\ufdd1", pages.toPlainText()))
    keys = [action.shortcut() for action in window.actions()]
    keys += [QKeySequence(Qt.Key(key)) for key in page.presenting_keys()]
    assert {each.toString() for each in keys} - {""} <= listed


def test_the_package_holds_every_page_and_picture_that_the_manual_links_to():
    root = manual_folder()
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))
    packed = project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    assert all(target == f"engine/{source}" for source, target in packed.items())
    for page in manual_pages():
        for link in re.findall(r"\]\(([^)#:]+\.(?:md|png))", page.read_text("utf-8")):
            target = (page.parent / link).resolve().relative_to(root)
            assert (root / target).is_file() and {target, *target.parents} & set(map(Path, packed)), link


def test_every_link_to_a_heading_finds_it():
    for page in manual_pages():
        for name, anchor in re.findall(r"\]\(([^)#:]*)#([^)]+)\)", page.read_text("utf-8")):
            text = (page.parent / (name or page.name)).read_text("utf-8")
            headings = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
            anchors = {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}
            assert anchor in anchors, f"{page.name} links to {name}#{anchor}"
