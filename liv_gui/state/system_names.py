"""The systems in plain words, by the paper that they come from."""

from collections.abc import Iterable

from engine.files.model_file import SUFFIX

_OWN, _OTHERS = "Your own models", "From other packages"
# By group and system: a plain name, and what it is good for.
_PLAIN_WORDS = {
    "Built on Prince et al.": {
        "liv-landmarks": ("Landmark texture", "Deciding: the default, across days and behind covers"),
        "liv-appearance": ("Shape and texture", "Drawing the person and the noise"),
        "liv-deep": ("Deep network", "The fewest errors, with downloaded weights"),
    },
    "Prince et al.": {
        "liv-pixels": ("Independent pixels", "The simplest model of identity"),
        "liv-fa": ("Factor analyser", "Identity that moves many pixels together"),
        "liv-plda": ("PLDA", "Telling identity from light and pose"),
        "liv-mog": ("Patch library", "Identity as a list of choices"),
        "liv-mfa": ("Mixed factor analysers", "Several kinds of face"),
        "liv-mplda": ("Mixed PLDAs", "Several kinds of face, each with its noise"),
        "liv-tied": ("Tied poses", "One identity behind several poses"),
    },
    "Heusch and Marcel": {
        "bnface": ("Bayesian network", "How brows, eyes, nose and mouth go together"),
        "gmm": ("Bag of blocks", "A baseline in which blocks have no order"),
        "hmm": ("Strips in order", "A baseline that reads from top to bottom"),
        "p2dhmm": ("Blocks in order", "A baseline that reads down and across"),
        "eigenfaces": ("Principal components", "The classic baseline, on the whole face"),
        "fisherfaces": ("Linear discriminants", "A baseline that learns what tells people apart"),
    },
}


def plain_words(name: str) -> tuple[str, str] | None:
    """The plain name and the purpose of a shipped system. None for any other."""
    return next((group[name] for group in _PLAIN_WORDS.values() if name in group), None)


def grouped(names: Iterable[str]) -> dict[str, list[str]]:
    """The names under their headings. Empty headings are left out."""
    listed = list(names)
    groups = {heading: [name for name in group if name in listed] for heading, group in _PLAIN_WORDS.items()}
    for name in listed:
        if plain_words(name) is None:
            groups.setdefault(_OWN if name.endswith(SUFFIX) else _OTHERS, []).append(name)
    return {heading: members for heading, members in groups.items() if members}
