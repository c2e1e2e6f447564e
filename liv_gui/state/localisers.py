"""The localiser in use, which is loaded and compiled off the GUI thread."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from engine.recognition.presentation import PresentationCheck
from liv_gui.state.notices import Notices
from liv_gui.state.preferences import Preferences
from liv_gui.workers.worker import Worker

if TYPE_CHECKING:
    from engine.vision.localiser import Localiser


class Localisers(QObject):
    changed = Signal(object)
    """Emitted with the localiser once it is ready."""
    preparing_changed = Signal(bool)

    def __init__(
        self, parent: QObject, preferences: Preferences, notices: Notices, then: Callable[["Localiser"], None]
    ) -> None:
        """`then` is called on the worker thread with the loaded localiser, to warm up whatever needs it."""
        super().__init__(parent)
        self._preferences, self._notices, self._then = preferences, notices, then
        self.method = preferences.get("landmark method", "regression")
        self.preparing = self._prepared = False
        self._custom: Localiser | None = None
        self._cached: tuple[object, Localiser] | None = None
        self._loading = threading.Lock()
        self._worker = Worker(self, self._fail)

    def load(self) -> "Localiser":
        """For worker threads: the first call loads the models and compiles their kernels."""
        from engine.vision.localiser import Localiser, Method

        with self._loading:
            wanted = custom, method = self._custom, self.method
            if self._cached is None or self._cached[0] != wanted:
                localiser = custom or Localiser.shipped()
                if localiser.method != method and method in list(Method):
                    localiser = Localiser(localiser.detector, localiser.shape_model, Method(method))
                localiser.warm_up()
                self._cached = wanted, localiser
            return self._cached[1]

    def use(self, localiser: "Localiser") -> None:
        self._custom = localiser
        self.choose_method(str(localiser.method))

    def choose_method(self, method: str) -> None:
        self.method, self._prepared = method, False
        self._preferences.set("landmark method", method)
        self.prepare()

    def prepare(self) -> None:
        if not self._prepared:
            self._prepared = True
            self._set_preparing(True)
            self._worker.discard()
            self._worker.submit(self.load, done=self._announce)

    def _announce(self, localiser: "Localiser") -> None:
        self.changed.emit(localiser)
        self._worker.submit(self._finish, localiser, done=lambda _: self._set_preparing(False))

    def _finish(self, localiser: "Localiser") -> None:
        self._then(localiser)
        PresentationCheck.warm_up(localiser.mean_shape)

    def _fail(self, error: Exception) -> None:
        self._prepared = False
        self._set_preparing(False)
        self._notices.report(error)

    def _set_preparing(self, preparing: bool) -> None:
        self.preparing = preparing
        self.preparing_changed.emit(preparing)
