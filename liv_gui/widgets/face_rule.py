"""The choice of which face is meant in a database's pictures."""

from PySide6.QtWidgets import QComboBox

from liv_gui.widgets.basics import named, set_tip


def face_rule_chooser() -> QComboBox:
    """A combo box whose current data is a value for `Localisation.faces`."""
    chooser = named(QComboBox(), "Which of several faces")
    chooser.addItem("The largest face; in LFW, the central one")
    for rule in ("largest", "central"):
        chooser.addItem(f"Always the {rule} face", rule)
    set_tip(chooser, "Which face is meant where a picture shows several.")
    return chooser
