"""Train, calibrate and measure the shipped models, and write each with its card."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from engine.errors import InputError
from engine.files.atomic import write_bytes
from engine.files.locations import shipped_model
from engine.files.model_file import Card, ModelFile
from engine.progress import Progress, silent
from engine.systems.capabilities import ComparesLikeness
from engine.systems.registry import SCORERS
from engine.systems.system import System
from engine.training import deep
from engine.training.calibration_trials import PanelFeatures, calibrated_on
from engine.training.face_fingerprints import with_fingerprints
from engine.training.localiser import PARTS
from engine.training.recipe import Recipe
from engine.training.sources import (
    CALIBRATION_TERMS,
    LFW_TERMS,
    MUCT_TERMS,
    NEGATIVES_TERMS,
    WILD_TERMS,
    TrainingSources,
)
from engine.vision.augmentation.damage import DAMAGE

MODELS = (*PARTS, *SCORERS)
"""In the order of training: the systems need the detector and the shape model."""
ACROSS_DAYS = {
    **dict.fromkeys(("liv-landmarks", "liv-deep", "liv-appearance"), ("lfw-days", "cfp-days")),
    "fisherfaces": ("lfw-days",),
}
"""The protocols whose training people a system learns from besides MUCT's."""
# Every n-th LFW training picture is taken from the colour copy.
_COLOUR_EVERY = {"liv-deep": 2, "liv-appearance": 1}
_CALIBRATION_FACTS = (
    "Calibrated on the dev people of the London set, Georgia Tech, MUCT, lfw-days and cfp-days, and on the "
    "training people of AT&T: as they are, and with simulated damage to one side of a claim or to both.",
)


@dataclass(frozen=True)
class Rebuild:
    sources: TrainingSources
    figures: Callable[[System, TrainingSources, Progress], dict[str, str]]
    """Measures a system for its card."""
    dlib_weights: Path | None = None
    """dlib's ResNet weights. Without them, `liv-deep` is not rebuilt."""
    progress: Progress = silent

    def run(self, names: Sequence[str], written: Callable[[Path], None]) -> None:
        """Rebuild the named shipped models, or all if none is named, with seed 0."""
        if unknown := set(names).difference(MODELS):
            raise InputError(
                f"No model called {min(unknown)!r} is shipped. Choose from: {', '.join(MODELS)}."
            )
        if deep.SYSTEM in names and self.dlib_weights is None:
            raise InputError(f"{deep.SYSTEM} is trained on dlib's network. Give its weights too.")
        for name in MODELS:
            if (name in names or not names) and (name != deep.SYSTEM or self.dlib_weights):
                written(ship(self._model(name)))

    def _model(self, name: str) -> ModelFile:
        if name in SCORERS:
            return self._system(name).model
        faces, negatives = self.sources.annotated(), self.sources.negatives()
        people = len({face.person for face in faces})
        data = [f"Trained on {len(faces):,} pictures of MUCT's {people} training people."]
        wild = self.sources.annotated_in_the_wild()
        for database, annotated in wild.items():
            faces += annotated
            data.append(f"{len(annotated)} faces of {database}, with iBUG's landmarks carried over to ours.")
        data.append(f"{len(negatives)} pictures without faces.")
        card = Card(data=data, terms=[MUCT_TERMS, *([WILD_TERMS] if wild else []), NEGATIVES_TERMS])
        return PARTS[name].train(faces, negatives, card=card, progress=self.progress)

    def _system(self, name: str) -> System:
        pictures, recipe = list(self.sources.training), Recipe(name)
        terms, protocols = [MUCT_TERMS, LFW_TERMS, *CALIBRATION_TERMS], "muct-light"
        if name == deep.SYSTEM and self.dlib_weights:
            pictures, recipe = deep.a_few_each(pictures), deep.resnet_recipe(self.dlib_weights)
            terms = [deep.RESNET_TERMS, *terms]
        if name in ACROSS_DAYS:
            pictures = [
                *self.sources.across_days(ACROSS_DAYS[name], _COLOUR_EVERY.get(name, 0)),
                *pictures,
            ]
            protocols = f"{', '.join(ACROSS_DAYS[name])} and {protocols}"
        system = recipe.train(pictures, [], progress=self.progress).system
        facts = [*system.card.data, f"They are the training people of {protocols}, with automatic landmarks."]
        return self.calibrated(system.with_card(replace(system.card, data=facts, terms=terms)))

    def calibrated(self, system: System) -> System:
        """Calibrate the system separately for every combination of options, and add the card's figures."""
        panels = list(self.sources.panels.values())
        offered = [option.name for option in system.scorer.offered_options]
        for count in range(len(offered), -1, -1):
            for options in combinations(offered, count):
                system = system.with_options(options)
                system = calibrated_on(
                    system, [*features_of_panels(system, self.sources, self.progress).values()]
                )
        card = with_fingerprints(
            system.card, "calibration", (face for each in panels for face in each.data.faces)
        )
        figures = self.figures(system, self.sources, self.progress)
        return system.with_card(replace(card, data=[*card.data, *_CALIBRATION_FACTS], figures=figures))


def features_of_panels(
    system: System, sources: TrainingSources, progress: Progress = silent
) -> dict[str, PanelFeatures]:
    """The features of every calibration panel.

    A system with cues has more calibration weights to fit, so it gets more damage. Among the others, one
    with options switched on gets the least, because the options search over each face and are slow.
    """
    thorough = isinstance(system.scorer, ComparesLikeness)
    rounds, groups = (len(DAMAGE), None) if thorough else (1, 2) if system.options else (len(DAMAGE) // 2, 4)
    return {
        name: PanelFeatures.of(system, panel, rounds, progress, groups)
        for name, panel in sources.panels.items()
    }


def ship(model: ModelFile) -> Path:
    """Write a model among the shipped ones, with its card beside it in Markdown."""
    path = shipped_model(model.kind)
    model.save(path, private=False)
    sections = {
        "Data": model.card.data,
        "Terms": model.card.terms,
        "Settings": [f"`{name}`: {value}" for name, value in model.settings.items()],
        "Figures": [f"{name}: {value}" for name, value in model.card.figures.items()],
    }
    parts = [f"# {model.kind}", model.card.summary]
    for title, lines in sections.items():
        parts += [f"## {title}", "\n".join(f"- {line}" for line in lines)]
    write_bytes(path.with_suffix(".md"), ("\n\n".join(parts) + "\n").encode())
    return path
