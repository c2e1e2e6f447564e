"""Small windows that open from the menus. None is modal, and each is imported when it is first wanted."""

from PySide6.QtWidgets import QWidget

from liv_gui.studio import Studio


def show_weights(studio: Studio, window: QWidget) -> None:
    from liv_gui.dialogs.weights import WeightsDialog

    (window.findChild(WeightsDialog) or WeightsDialog(studio, window)).present()


def show_london(studio: Studio, window: QWidget) -> None:
    from liv_gui.dialogs.london import LondonDialog

    (window.findChild(LondonDialog) or LondonDialog(studio, window)).present()
