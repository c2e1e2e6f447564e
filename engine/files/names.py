"""The one rule by which ids and attributes are compared: spaces and Unicode form mean nothing.

Letter case and a closing full stop mean nothing either, unless two such ids may be two people.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.errors import InputError

# Spaces of every width, marks such as the soft hyphen, and the colour codes of a terminal.
_UNSEEN = r"\x1b\[[\d;]*m|[\p{Z}\p{Cf}\p{Cc}]"


def comparable(names: pa.Array, *, keep_case: bool = False) -> pa.Array:
    """Texts that are equal where the names are."""
    content = np.frombuffer(names.buffers()[2] or b"", np.int8)
    if content.min(initial=127) > ord(" "):  # plain ASCII, as most long lists are
        return names if keep_case else pc.ascii_rtrim(pc.ascii_lower(names), ".")
    plain = pc.replace_substring_regex(pc.utf8_normalize(names, "NFKD"), _UNSEEN, "")
    if keep_case:
        return plain
    return pc.utf8_rtrim(pc.replace_substring(pc.utf8_lower(pc.utf8_upper(plain)), "ß", "ss"), ".")


def name_keys(names: Iterable[str], *, keep_case: bool = False) -> dict[str, str]:
    """`comparable`, by name."""
    distinct = list(dict.fromkeys(names))
    texts = pa.array([name.encode(errors="backslashreplace") for name in distinct], pa.string())
    return dict(zip(distinct, comparable(texts, keep_case=keep_case).tolist(), strict=True))


def first_spellings(names: Iterable[str], *, keep_case: bool = False) -> dict[str, str]:
    """For each name, the first that equals it."""
    firsts: dict[str, str] = {}
    return {name: firsts.setdefault(key, name) for name, key in name_keys(names, keep_case=keep_case).items()}


def case_twins(names: Iterable[str]) -> list[list[str]]:
    """The sets of names that differ in letter case. Other differences must have been removed."""
    alike: dict[str, list[str]] = {}
    for name, key in name_keys(names).items():
        alike.setdefault(key, []).append(name)
    return [twins for twins in alike.values() if len(twins) > 1]


def unclear_case(source: object, twins: Sequence[str], reason: str) -> InputError:
    return InputError(
        f"In {source}, {' and '.join(twins)} differ only in letter case, and {reason}. "
        "Spell them alike if they are one person, or else rename one."
    )


def listed_twins(twins: Sequence[Sequence[str]]) -> str:
    return "; ".join(map(" and ".join, twins[:3])) + f"; and {len(twins) - 3} more" * (len(twins) > 3)
