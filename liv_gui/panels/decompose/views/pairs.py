"""Two faces: under each hypothesis, and each with the other's noise."""

from functools import partial

from engine.explain.decomposition import PART_NAMES, Decomposition, ExplainedPair, compare, transplant
from engine.systems.capabilities import NamesNoise
from liv_gui.panels.decompose.scales import Difference, Diverging, round_limit
from liv_gui.panels.decompose.sheet import Content, Sheet, SheetPicture, Words, picture, scaled
from liv_gui.panels.decompose.view import Job, Scene, SheetView
from liv_gui.panels.decompose.views.claim import even_odds_words, probability
from liv_gui.wording import signed

_EVIDENCE_TIP = "The log-likelihood of both faces under this hypothesis, summed over all possible identities."
_RATIO_TIP = "The model's own log-likelihood ratio: the first log evidence less the second."


class HypothesesView(SheetView):
    explanation = (
        "If they are one person, both faces must share an identity, and noise must cover the differences. "
        "If not, each has its own. The tick follows the calibrated probability, not the raw evidence."
    )
    faces_needed = 2
    span = 64

    def job(self) -> Job[Sheet]:
        return partial(_hypotheses, self.scale)


def _hypotheses(scale: Difference, scene: Scene) -> Sheet:
    pair = compare(scene.scorer, scene.first[0], scene.second[0])
    rows: list[list[Content]] = [
        [
            picture(same.drawn(), f"Face {letter}"),
            picture(same.person, "Shared identity"),
            _noise(same, scale, f"{letter}'s noise"),
            picture(apart.person, f"{letter}'s identity"),
            _noise(apart, scale, f"{letter}'s noise"),
        ]
        for letter, same, apart in zip("AB", pair.same, pair.different, strict=True)
    ]
    system, ratio = scene.system, pair.log_same - pair.log_different
    person, probe = (
        system.stack([system.enrol(system.features(scene.second[0]))]),
        system.features(scene.first[0]),
    )
    llr = float(system.score(person, probe).llr[0])
    raw = even_odds_words(system, person, probe) or "Far too sure, and not what decides."
    verdict = [
        Words("The paper's raw log ratio", raw, signed(ratio), columns=2, tip=_RATIO_TIP),
        probability(system, llr, "Probability of one person", columns=2),
    ]
    banners = [
        _banner("Same person", pair.log_same, llr > 0),
        _banner("Different people", pair.log_different, llr < 0),
        Words("For and against", "region by region", banner=True, columns=2),
    ]
    meaning = (
        "The squares add up to the raw ratio."
        if pair.regions.additive
        else "Each square is judged alone, the rest unseen. The model links squares, so they do not add up."
    )
    return Sheet(
        [None, *banners],
        [*rows[0], _map(pair, meaning)],
        rows[1],
        [None, *verdict, Words(text=meaning, columns=2)],
    )


def _banner(title: str, evidence: float, wins: bool) -> Words:
    text = f"log evidence {evidence:,.1f}".replace("-", "−")
    colour = "accent" if wins else "text"
    return Words(title + " ✓" * wins, text, colour=colour, banner=True, columns=2, tip=_EVIDENCE_TIP)


def _map(pair: ExplainedPair, meaning: str) -> SheetPicture:
    scale = Diverging(round_limit(pair.regions.ratios), "Log ratio: against, for")
    return scaled(pair.regions.by_pixel, scale, over=pair.same[0].face, rows=2, columns=2, tip=meaning)


def _noise(parts: Decomposition, scale: Difference, title: str) -> SheetPicture:
    return scaled(
        parts.noise, scale, title, moves=parts.moves(parts.values.structured + parts.values.residual)
    )


class SwapView(SheetView):
    explanation = (
        "Give one face's identity the other's noise. Where the model has parted them well, "
        "the person stays, and takes on the light, pose and expression of the other picture."
    )
    faces_needed = 2
    span = 64

    def job(self) -> Job[Sheet]:
        return partial(_swap, self.scale)


def _swap(scale: Difference, scene: Scene) -> Sheet:
    faces = {"A": scene.first[0], "B": scene.second[0]}
    rows: list[list[Content | str]] = []
    for own, other in "AB", "BA":
        donor, host = transplant(scene.scorer, faces[own], faces[other])
        place = 1 if host.values.structured.any() else 2
        noise = scaled(
            host.parts[place],
            scale,
            f"{other}'s noise",
            "pose, smile and light" if isinstance(scene.scorer, NamesNoise) else PART_NAMES[place].lower(),
            moves=host.moves(host.values[place + 1]),
        )
        rows.append(
            [
                picture(donor, f"Face {own}"),
                "→",
                picture(host.person, f"{own}'s identity", f"at {other}'s exposure" * (noise.moves is None)),
                "+",
                noise,
                "=",
                picture(host.drawn(place + 1), f"{own} in {other}'s picture", outlined=True),
            ]
        )
    return Sheet(*rows)
