"""Asking for the camera, which macOS allows only on the main thread."""

import sys
from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, Signal

from engine.errors import InputError

REFUSED = (
    "macOS does not let LIV Studio use the camera. Allow the program that started it (Terminal, usually) "
    "under System Settings > Privacy & Security > Camera, and start it again."
)
_UNDECIDED, _GRANTED = 0, 3  # AVAuthorizationStatus


class _Answer(QObject):
    given = Signal(bool)


def with_camera_permission(
    parent: QObject, granted: Callable[[], object], refused: Callable[[Exception], object]
) -> None:
    """Call `granted` or `refused`, at once or when the user answers. All calls are on the GUI thread."""
    if sys.platform != "darwin":
        granted()
    else:
        _ask_macos(parent, lambda allowed: granted() if allowed else refused(InputError(REFUSED)))


def _ask_macos(parent: QObject, conclude: Callable[[bool], object]) -> None:
    # Qt's own permission API needs an application bundle, which a Python package is not.
    import AVFoundation

    device, video = AVFoundation.AVCaptureDevice, AVFoundation.AVMediaTypeVideo
    status = device.authorizationStatusForMediaType_(video)
    if status != _UNDECIDED:
        conclude(status == _GRANTED)
        return
    answer = _Answer(parent)
    answer.given.connect(conclude, Qt.ConnectionType.QueuedConnection)
    device.requestAccessForMediaType_completionHandler_(
        video, lambda allowed: answer.given.emit(bool(allowed))
    )
