"""Fetching a file whose checksum is known. Nothing calls this unless the user asks for a download."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from engine.errors import LivError
from engine.files.atomic import write_bytes

TIMEOUT_SECONDS = 10.0
_CHUNK_BYTES = 1 << 16


class DownloadError(LivError):
    """The network or the server failed. Files that had arrived whole are kept."""


def fetch(url: str, sha256: str, target: Path, on_bytes: Callable[[int, int], object]) -> None:
    """Download a file to `target` if its checksum is right, and otherwise write nothing.

    An intact copy is not fetched again. `on_bytes(done, total)` cancels the download by raising `Cancelled`.
    """
    with suppress(OSError):
        if hashlib.sha256(target.read_bytes()).hexdigest() == sha256:
            return
    content = b"".join(_chunks(url, on_bytes))
    if hashlib.sha256(content).hexdigest() != sha256:
        raise DownloadError(
            f"What arrived from {url} has the wrong checksum and was discarded. Try again; on a public "
            "network, sign in with a browser first."
        )
    write_bytes(target, content)


def _chunks(url: str, on_bytes: Callable[[int, int], object]) -> Iterator[bytes]:
    import requests

    host = url.split("/")[2]
    try:
        with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            for chunk in response.iter_content(_CHUNK_BYTES):
                on_bytes(response.raw.tell(), int(response.headers.get("Content-Length", 0)))
                yield chunk
    except requests.HTTPError as error:
        raise DownloadError(f"{host} refused the download ({error}). Try again later.") from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise DownloadError(f"The connection to {host} broke off. Try again.") from error
    except requests.exceptions.SSLError as error:
        raise DownloadError(
            f"The certificate of {host} is not trusted. Check this computer's clock. If your network "
            "inspects HTTPS, name its certificate in REQUESTS_CA_BUNDLE."
        ) from error
    except requests.exceptions.ProxyError as error:
        raise DownloadError(
            f"The proxy did not connect to {host}. Check HTTPS_PROXY, or this computer's proxy settings."
        ) from error
    except requests.exceptions.ReadTimeout as error:
        raise DownloadError(f"{host} does not answer. Try again later.") from error
    except requests.RequestException as error:
        raise DownloadError(
            f"{host} cannot be reached: this computer seems to be offline. Connect it and try again."
        ) from error
