"""Choosing among galleries, and the guest mode that stores nothing."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QPushButton

from engine.files.privacy import make_folder
from engine.gallery import Gallery, default_gallery_path
from engine.gallery.store import SUFFIX
from liv_gui.state import Galleries, Preferences
from liv_gui.widgets import theme, zoom
from liv_gui.widgets.basics import elided, plain_caption, set_tip
from liv_gui.widgets.file_dialogs import ask_to_open, ask_to_save
from liv_gui.widgets.icons import icon
from liv_gui.widgets.menu_button import add_entry
from liv_gui.widgets.questions import ask_before_losing
from liv_gui.wording import counted

GUEST = "Guests: nothing is stored"
_KIND = f"Galleries (*{SUFFIX})"
_RECENT = "recent galleries"
_MOST_RECENT = 8  # the menu also lists those in the data folder
_GUEST_MODE = "guests"


def wants_guests(preferences: Preferences) -> bool:
    """Guest mode lasts, through restarts, until a gallery is chosen."""
    return preferences.get(_GUEST_MODE, False)


class GalleryButton(QPushButton):
    """Shows the open gallery's name. Its menu lists the others, and `transfers` to import and export."""

    def __init__(
        self, galleries: Galleries, preferences: Preferences, *transfers: tuple[str, Callable[[], object]]
    ) -> None:
        super().__init__()
        self._galleries, self._preferences, self._transfers = galleries, preferences, transfers
        self.unsaved: Callable[[], str] = str
        """Returns a sentence on any unsaved work that a change of gallery would lose."""
        self.setProperty("role", "menu")
        self.setAccessibleName("Gallery")
        self.setIcon(icon("folder"))
        zoom.sized(self.setIconSize, 22, 18)
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self.fill)
        galleries.changed.connect(self._name_gallery)
        theme.signals.changed.connect(self._name_gallery)
        self._name_gallery()

    def fill(self) -> None:
        menu, present = self.menu(), self._galleries.own.path
        menu.clear()
        for path in (*self._known_galleries(), None):
            entry = add_entry(
                menu, GUEST if path is None else elided(self, path.stem, 300), partial(self.use, path)
            )
            if path == present:
                entry.setIcon(icon("check"))
        menu.addSeparator()
        add_entry(menu, "New gallery…", self._ask_for_new)
        add_entry(menu, "Open a gallery…", lambda: ask_to_open(self, "Open a gallery", _KIND, self.use))
        menu.addSeparator()
        for transfer in self._transfers:
            add_entry(menu, *transfer)

    def _known_galleries(self) -> list[Path]:
        default, present = default_gallery_path(), self._galleries.own.path
        elsewhere = [Path(name) for name in self._preferences.names(_RECENT) if Path(name).is_file()]
        paths = [default, *sorted(default.parent.glob(f"[!.]*{SUFFIX}")), *elsewhere]
        return list(dict.fromkeys(paths if present is None else [*paths, present]))

    def _ask_for_new(self) -> None:
        suggestion = default_gallery_path().with_stem("class")
        with suppress(OSError):  # the dialog then starts elsewhere
            make_folder(suggestion.parent)
        # A gallery that exists is opened, never replaced.
        ask_to_save(self, "New gallery", _KIND, suggestion, self.use, replaces=False)

    def use(self, path: Path | None) -> None:
        """Open the gallery at `path`, or guest mode for None. Ask first if guests or edits would be lost."""
        own = self._galleries.own
        if path == own.path and self._galleries.opening is None:
            self._save_choice(path)
            return
        guests = len(own.people()) if own.path is None else 0
        loss = f"This forgets {counted(guests, 'guest')}. To keep them, export them on the People page first."
        losses = " ".join(filter(None, [loss * bool(guests), self.unsaved()]))
        ask_before_losing(self, losses, ("Change the gallery", partial(self._change, path)))

    def _change(self, path: Path | None) -> None:
        if path is None:
            self._galleries.use(Gallery())
            self._save_choice(None)
        else:
            self._galleries.open(path, partial(self._save_choice, path))

    def _save_choice(self, path: Path | None) -> None:
        if path is not None:
            self._preferences.remember(_RECENT, str(path), _MOST_RECENT)
        self._preferences.set(_GUEST_MODE, path is None)
        self._preferences.save()  # at once: a laptop may just be switched off

    def _name_gallery(self) -> None:
        if self._galleries.current is not self._galleries.own:
            self.setText("Temporary: nothing is stored")
            set_tip(self, "These people are forgotten when the source changes, and your gallery returns.")
            return
        path = self._galleries.current.path or self._galleries.opening
        self.setText(
            GUEST if path is None else plain_caption(f"Stored in: {elided(self, path.stem, zoom.px(130))}")
        )
        place = "Guests are forgotten when you leave this gallery." if path is None else str(path)
        set_tip(self, f"{place}\nChoose another gallery, import or export")
