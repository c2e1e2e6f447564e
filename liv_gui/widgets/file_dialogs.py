"""Asking for files without a nested event loop, so that the video goes on and the window can be closed."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings, QSize
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QLineEdit, QToolButton, QWidget

from engine.files.guard import note_inputs, note_output
from engine.files.media.containers import VIDEO_SUFFIXES
from engine.files.media.images import PICTURE_SUFFIXES
from liv_gui.widgets import zoom
from liv_gui.widgets.basics import icon_button, show_dialog

Chosen = Callable[[Path], object]
_ANYTHING = "All files (*)"

# Qt's dialog would record visited folders in QtProject.conf, which others can read, even in guest mode.
QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, os.devnull)


def dropped_paths(event: QDropEvent) -> list[Path]:
    return _inputs([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()])


def typed_path(field: QLineEdit) -> Path | None:
    """The path in a field, or None if it is empty. Quotes are removed: Windows adds them to copied paths."""
    text = field.text().strip().strip('"')
    return _inputs([os.path.expanduser(text)])[0] if text else None  # noqa: PTH111 (pathlib raises for an unknown user)


def browse_button(field: QLineEdit, tip: str, kind: str = "") -> QToolButton:
    """A button that browses for the field's path: a file that matches the filter `kind`, or else a folder."""
    mode = QFileDialog.FileMode.ExistingFile if kind else QFileDialog.FileMode.Directory
    ask = partial(_ask, field, tip, mode, lambda paths: field.setText(str(paths[0])), kind)
    return icon_button("file" if kind else "folder", tip, ask)


def ask_to_open(parent: QWidget, title: str, kind: str, chosen: Chosen) -> None:
    """`kind` is a filter such as "Models (*.livmodel)"."""
    _ask(parent, title, QFileDialog.FileMode.ExistingFile, lambda paths: chosen(paths[0]), kind)


def ask_for_directory(parent: QWidget, title: str, chosen: Chosen) -> None:
    _ask(parent, title, QFileDialog.FileMode.Directory, lambda paths: chosen(paths[0]))


def ask_for_media(parent: QWidget, title: str, chosen: Callable[[list[Path]], object]) -> None:
    patterns = " ".join(
        f"*{suffix} *{suffix.upper()}" for suffix in sorted(PICTURE_SUFFIXES | VIDEO_SUFFIXES)
    )
    ask_for_several(parent, title, f"Videos and pictures ({patterns})", chosen)


def ask_for_several(parent: QWidget, title: str, kind: str, chosen: Callable[[list[Path]], object]) -> None:
    _ask(parent, title, QFileDialog.FileMode.ExistingFiles, chosen, kind)


def ask_to_save(
    parent: QWidget, title: str, kind: str, suggestion: Path, chosen: Chosen, *, replaces: bool = True
) -> None:
    """Ask for a path to write. A name without a suffix gets that of `suggestion`.

    If `replaces` is true, the user must confirm the choice of an existing file.
    """
    dialog = QFileDialog(parent, title, str(suggestion), kind)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggestion.suffix)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not replaces)

    def accepted() -> None:
        path = Path(dialog.selectedFiles()[0])
        note_output(path)
        chosen(path)

    _show(dialog, accepted)


def _ask(
    parent: QWidget,
    title: str,
    mode: QFileDialog.FileMode,
    chosen: Callable[[list[Path]], object],
    kind: str = "",
) -> None:
    dialog = QFileDialog(parent, title)
    dialog.setFileMode(mode)
    if kind:
        dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
        dialog.setNameFilters([kind, _ANYTHING])
    _show(dialog, lambda: chosen(_inputs(dialog.selectedFiles())))


def _show(dialog: QFileDialog, accepted: Callable[[], object]) -> None:
    """Resize and open the dialog. Qt's default is too narrow for the columns, and may not fit the screen."""
    dialog.resize(QSize(zoom.px(820), zoom.px(520)).boundedTo(dialog.screen().availableSize() * 0.9))
    show_dialog(dialog, accepted)


def _inputs(names: list[str]) -> list[Path]:
    """The names as paths. They are noted as inputs now, even if they are read later or never."""
    note_inputs(*names)
    return [Path(name) for name in names]
