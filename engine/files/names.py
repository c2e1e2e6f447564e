"""The rule by which all ids and attributes are compared.

Spaces and Unicode normal form are ignored. So are letter case and a final full stop, except with `keep_case`,
which callers use where two such ids may be different people.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.errors import InputError

# Spaces of every width, marks such as the soft hyphen, and the colour codes of a terminal.
_INVISIBLE = r"\x1b\[[\d;]*m|[\p{Z}\p{Cf}\p{Cc}]"


def comparable(names: pa.Array, *, keep_case: bool = False) -> pa.Array:
    """A key for each name, such that names which count as the same have equal keys."""
    content = np.frombuffer(names.buffers()[2] or b"", np.int8)
    if content.min(initial=127) > ord(" "):  # plain ASCII, as most long lists are
        return names if keep_case else pc.ascii_rtrim(pc.ascii_lower(names), ".")
    plain = pc.replace_substring_regex(pc.utf8_normalize(names, "NFKD"), _INVISIBLE, "")
    if keep_case:
        return plain
    return pc.utf8_rtrim(pc.replace_substring(pc.utf8_lower(pc.utf8_upper(plain)), "ß", "ss"), ".")


def name_keys(names: Iterable[str], *, keep_case: bool = False) -> dict[str, str]:
    """Map each name to its `comparable` key."""
    distinct = list(dict.fromkeys(names))
    texts = pa.array([name.encode(errors="backslashreplace") for name in distinct], pa.string())
    return dict(zip(distinct, comparable(texts, keep_case=keep_case).tolist(), strict=True))


def first_spellings(names: Iterable[str], *, keep_case: bool = False) -> dict[str, str]:
    """Map each name to the first spelling in `names` that counts as the same name."""
    firsts: dict[str, str] = {}
    return {name: firsts.setdefault(key, name) for name, key in name_keys(names, keep_case=keep_case).items()}


def case_twins(names: Iterable[str]) -> list[list[str]]:
    """The groups of names that differ only in letter case. Other variants must already be merged."""
    alike: dict[str, list[str]] = {}
    for name, key in name_keys(names).items():
        alike.setdefault(key, []).append(name)
    return [twins for twins in alike.values() if len(twins) > 1]


def unclear_case(source: object, twins: Sequence[str], reason: str) -> InputError:
    """The error for ids that differ only in case, and may be either one person or two."""
    return InputError(
        f"In {source}, {' and '.join(twins)} differ only in letter case, and {reason}. "
        "Spell them alike if they are one person, or else rename one."
    )


def listed_twins(twins: Sequence[Sequence[str]]) -> str:
    """The first three groups of similar ids, in words for the user."""
    return "; ".join(map(" and ".join, twins[:3])) + f"; and {len(twins) - 3} more" * (len(twins) > 3)
