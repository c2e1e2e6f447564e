"""Fetching a file whose checksum is known. Nothing calls this unless the user asks for a download."""

from collections.abc import Callable
from pathlib import Path

from engine.errors import LivError, StorageError

TIMEOUT_SECONDS = 10.0
_CHUNK_BYTES = 1 << 16


class DownloadError(LivError):
    """The network or the server failed. Files that had arrived whole are kept."""


class _ByteCounter:
    """What pooch takes for a progress bar."""

    def __init__(self, listener: Callable[[int, int], object]) -> None:
        self.total = 0
        self._done = 0
        self._listener = listener

    def update(self, count: int) -> None:
        self._done = min(self._done + count, self.total)
        self._listener(self._done, self.total)

    def reset(self) -> None:
        """pooch calls this at the end, before it reports the total once more."""

    def close(self) -> None:
        """There is nothing to release."""


def fetch(url: str, sha256: str, target: Path, on_bytes: Callable[[int, int], object]) -> None:
    """Leave the file at `target`, whole and checked, or leave nothing. A sound copy is not fetched again.

    `on_bytes(done, total)` cancels the download by raising `Cancelled`.
    """
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    host = url.split("/")[2]
    downloader = pooch.HTTPDownloader(_ByteCounter(on_bytes), _CHUNK_BYTES, timeout=TIMEOUT_SECONDS)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        pooch.retrieve(url, f"sha256:{sha256}", target.name, target.parent, downloader=downloader)
    except requests.HTTPError as error:
        raise DownloadError(f"{host} refused the download ({error}). Try again later.") from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise DownloadError(f"The connection to {host} broke off. Try again.") from error
    except requests.RequestException as error:
        raise DownloadError(
            f"{host} cannot be reached: this computer seems to be offline. Connect it and try again."
        ) from error
    except ValueError as error:
        raise DownloadError(
            f"What arrived from {url} has the wrong checksum and was discarded. Try again; on a public "
            "network, sign in with a browser first."
        ) from error
    except OSError as error:
        raise StorageError(
            f"Cannot write {target}: {error.strerror or error}. Free some space, or set LIV_HOME to a folder "
            "that you may write to."
        ) from error
