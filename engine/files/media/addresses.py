"""Removing passwords and tokens from a stream's address, before it is shown or stored."""

import re
from itertools import takewhile

_HOST = re.compile(r"([\w-]+(\.[\w-]+)+|localhost|\[[0-9a-f:.]+\])(:\d+)?", re.IGNORECASE)
_PLAIN_HOST = re.compile(r"[\w.-]+(:\d+)?")
_USUAL_WORDS = (
    "api|av|axis|bin|cam|camera|cgi|ch|channel|channels|feed|h|hls|image|index|jpeg|jpg|live|m|main|media|"
    "mjpeg|mjpg|mp|onvif|playlist|preview|profile|sdp|stream|streaming|sub|ts|u|video"
)
_USUAL_PART = re.compile(rf"(?:(?:{_USUAL_WORDS})(?![a-z])|\d{{1,3}}(?!\d)|[-_.])*", re.IGNORECASE)
_LONE_NAME = re.compile(r"(?!.*(pass|pwd|token|key|secret))[a-z-]{1,16}\d?(\.\w{2,5})?")


def is_address(name: object) -> bool:
    return isinstance(name, str) and re.match(r"[a-z][a-z0-9+]+://", name, re.IGNORECASE) is not None


def without_secrets(address: str) -> str:
    """The address without anything that may be a secret. Text that is not an address is unchanged.

    Cameras take a password before the host, in the query, or anywhere in the path, named or not. So the path
    is kept only if it is one plain name, or as far as it consists of words that are usual in camera
    addresses.
    """
    if not is_address(address):
        return address
    scheme, rest = address.split("://", 1)
    authority, path, query = re.split(r"([/][^?#]*|(?=[?#])|$)", rest, maxsplit=1)
    host = authority.rpartition("@")[2]
    if "@" in path + query:  # a password holds a slash, or stands in the path and holds an @
        candidates = {host, re.split(r"[/?#]", rest.rpartition("@")[2])[0]}
        hosts = [each for each in candidates if _HOST.fullmatch(each)]
        return f"{scheme}://{hosts[0] if len(hosts) == 1 else '…'}"
    if not (_HOST.fullmatch(host) or _PLAIN_HOST.fullmatch(host)):
        return f"{scheme}://…"
    parts = path.split("/")[1:]
    if len(parts) != 1 or not _LONE_NAME.fullmatch(parts[0]):
        parts = list(takewhile(_USUAL_PART.fullmatch, parts))
    return "/".join([f"{scheme}://{host}", *parts])
