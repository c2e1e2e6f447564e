from PySide6.QtCore import Qt

from engine.systems import registry
from liv_gui.state.system_names import plain_words


def click(qtbot, systems, name):
    systems.scrollToItem(row := systems.rows[name])
    qtbot.mouseClick(systems.viewport(), Qt.MouseButton.LeftButton, pos=systems.visualItemRect(row).center())


def test_a_system_is_chosen_by_its_row_and_its_options_by_ticks(window, qtbot, until):
    chooser = window.show_page("live").system_chooser
    until(lambda: window.systems.choices)
    chooser.showPopup()
    systems = chooser.menu.list
    assert all(plain_words(name) for name in registry.names())
    assert systems.rows["bnface"].parent().text(0) == "Heusch and Marcel"
    for option, chosen in (
        ("mask", "liv-plda+mask"),
        ("light", "liv-plda+light+mask"),
        ("mask", "liv-plda+light"),
    ):
        click(qtbot, systems, f"liv-plda+{option}")
        assert window.systems.current == chosen and chooser.menu.isVisible()
    click(qtbot, systems, "bnface")
    assert window.systems.current == "bnface" and not chooser.menu.isVisible()


def test_systems_are_ticked_for_a_comparison_but_the_deciding_one_stays(window, qtbot, until):
    card = window.show_page("live").decisions
    window.page.modes.set_index(2)
    until(lambda: window.systems.choices)
    card.systems_menu.popup(window.pos())
    for name in ("gmm", "bnface", "liv-landmarks"):
        click(qtbot, card.systems_menu.list, name)
    card.systems_menu.close()
    assert card.systems == ["liv-landmarks", "liv-plda", "eigenfaces", "gmm"]
